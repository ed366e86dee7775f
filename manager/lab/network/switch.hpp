// Carries the hosts' frames in place of the bridge, as late as the links say. It needs no queueing discipline
// of the kernel's, and no right beyond those in the lab's own namespace.
#pragma once

#include <memory>
#include <vector>
#include "common/file.hpp"
#include "manager/lab/network/charges.hpp"
#include "manager/lab/network/links.hpp"

namespace discobench {

class Switch {
 public:
  /// `ports` has the index of each host's interface in this network namespace.
  Switch(const v1::Network& network, std::vector<int> ports, lab::Page& page);

  /// Readable when frames have come.
  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] Clock::time_point next_event() const { return links_.next_event(); }
  /// Takes those, and delivers all that is due by then. Says whether that may have woken a thread.
  bool advance(Clock::time_point now);

  void set_cut_off(std::uint32_t host, bool cut_off) { links_.set_cut_off(host, cut_off); }
  [[nodiscard]] std::uint64_t drops() const { return links_.drops(); }
  /// Adds the figures so far to a report that has a place for each host.
  void report(v1::NetworkReport& report);

 private:
  /// Says whether it has taken all the frames that have come in.
  bool take_frames(Clock::time_point now);
  void deliver(const Frame& frame, std::uint32_t host, Clock::time_point due);

  std::vector<int> ports_;
  lab::Page& page_;
  Descriptor socket_;
  std::shared_ptr<char> ring_;
  std::size_t next_slot_ = 0;

  Charges charges_{page_};
  LinkModel links_;
  std::uint64_t missed_ = 0;
  std::uint64_t delivered_ = 0;
  Seconds transit_{};
  Seconds lateness_{};
};

}  // namespace discobench
