// Frames from a network interface. Nothing is ever sent.
#pragma once

#include <memory>
#include <string>

#include "common/units.hpp"
#include "monitor/watch/watch.hpp"

struct pcap;

namespace discobench::watch {

class Interface {
 public:
  /// Throws bad input if there is no such interface, or no right to capture. One that is down is waited for.
  explicit Interface(std::string name);

  /// Gives the watch what has come, and the time. It waits for a moment at most.
  void feed(Watch& watch);

 private:
  void open();
  void look_after(Watch& watch);

  std::string name_;
  std::unique_ptr<pcap, void (*)(pcap*)> handle_;
  LinkType link_ = LinkType::none;
  std::int64_t epoch_ns_;  // The system's clock less the steady one, at the start
  Clock::time_point next_look_;
  unsigned dropped_ = 0;  // By this handle's count
};

}  // namespace discobench::watch
