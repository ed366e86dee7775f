// Which of a host's packets belong to a run, going by what its participants have logged of their sockets.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "common/file.hpp"
#include "common/packet.hpp"
#include "proto/socket_log.hpp"

namespace discobench {

class OwnSockets {
 public:
  /// For the participants to append their records to.
  [[nodiscard]] int log_fd() const { return log_.get(); }
  [[nodiscard]] bool are_known() const { return read_bytes_ > 0; }

  /// Takes the packets in their order, with their instants of CLOCK_REALTIME. Of what the host sent, it keeps
  /// exactly the run's. Of what came from another host, it keeps what is for one of the run's ports, since
  /// only the manager can know who sent that.
  bool keeps(const HostPacket& packet, std::uint64_t at_ns);

 private:
  bool is_logged(const HostPacket& packet, std::uint64_t at_ns);
  void read_log();

  Descriptor log_ = memory_file();
  std::int64_t read_bytes_ = 0;
  std::set<SocketRecord> records_;
  std::multimap<std::pair<std::uint16_t, std::uint16_t>, std::uint64_t> connecting_;  // Instants, by ports
  using Address = decltype(HostPacket::End::address);
  std::map<std::tuple<Address, Address, std::uint32_t>, bool> fragmented_;  // Whether the first was kept
  ConnectionFilter connections_;
};

}  // namespace discobench
