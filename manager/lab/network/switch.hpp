// Carries the hosts' frames in place of the bridge, as late as the links say. It needs no queueing discipline
// of the kernel's, and no right beyond those in the lab's own namespace.
#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>
#include "common/file.hpp"
#include "manager/lab/network/links.hpp"

namespace discobench {

class Switch {
 public:
  /// `ports` has the index of each host's interface in this network namespace. The last byte of a host's
  /// hardware address is its place among them, plus one.
  Switch(const v1::Network& network, std::vector<int> ports);

  void set_cut_off(std::uint32_t host, bool cut_off);
  /// Adds the figures so far to a report that has a place for each host.
  void report(v1::NetworkReport& report);

 private:
  void run(const std::stop_token& stop);
  /// Says whether it has taken all the frames that have come in.
  bool take_frames();
  void deliver(const Frame& frame, std::uint32_t host, Clock::time_point due);

  std::vector<int> ports_;
  Descriptor socket_;
  Pipe alarm_ = make_pipe();
  std::shared_ptr<char> ring_;
  std::size_t next_slot_ = 0;

  std::mutex mutex_;
  LinkModel links_;
  std::uint64_t missed_ = 0;
  std::uint64_t delivered_ = 0;
  Seconds transit_{};
  Seconds lateness_{};
  std::jthread thread_;  // Last: it uses the rest until it is joined
};

}  // namespace discobench
