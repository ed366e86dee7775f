// Reads pcapng (draft-ietf-opsawg-pcapng), since libpcap refuses a file whose interfaces are of different
// kinds.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "common/rtps/rtps.hpp"
#include "monitor/captures/frames/frame.hpp"

namespace discobench::captures {

class PcapngReader {
 public:
  /// That of the format's first block. No pcap file begins so.
  static constexpr int first_byte = 0x0a;

  /// Fills in the next frame, whose bytes last until the next call. False at the end, or at a `fault`.
  bool next(FILE* stream, Frame& frame);

  std::string fault;
  bool has_begun = false;           // It has read a section's header
  std::uint64_t frames_unread = 0;  // For their link type
  int unread_link_type = 0;

 private:
  struct Interface {
    int link_type = 0;
    long double tick_s = 1e-6L;
    std::int64_t offset_s = 0;
  };

  bool read_block(FILE* stream);
  void add_interface(const rtps::Fields& body);

  std::vector<std::uint8_t> block_;
  bool little_endian_ = true;
  std::vector<Interface> interfaces_;  // Of this section
};

}  // namespace discobench::captures
