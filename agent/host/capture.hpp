// A packet capture of one host, for the length of one run.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "agent/host/own_sockets.hpp"

struct pcap;
struct pcap_dumper;

namespace discobench {

class Capture {
 public:
  /// Keeps what `OwnSockets` does, of any interface.
  explicit Capture(std::filesystem::path file);

  [[nodiscard]] int socket_log_fd() const { return sockets_.log_fd(); }

  /// The participants have been stopped, so their silence from now on means nothing. The first call counts.
  void mark_end();
  /// Ends it, and gives the file piece by piece.
  void deliver(const std::function<void(std::string)>& take);

 private:
  void keep(const std::stop_token& stop);

  std::filesystem::path file_;
  OwnSockets sockets_;
  std::unique_ptr<pcap, void (*)(pcap*)> source_;
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> sink_;
  bool full_ = false;
  std::int64_t ended_us_ = 0;
  std::jthread thread_;
};

}  // namespace discobench
