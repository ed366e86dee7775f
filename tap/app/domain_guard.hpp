// Keeps an app's RTPS within the run's domain, whichever domain the app has joined.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "common/rtps/delivery.hpp"

namespace discobench::app {

/// Nobody meets a participant but through its announcement. So that may go only to the domain's own ports,
/// and to those that the domain's members have announced. For any thread.
class DomainGuard {
 public:
  struct Ruling {
    bool passes = true;
    std::string trespass;  // If it is meant for another domain or a server: what to tell the user
  };

  /// `served` if the run has discovery servers, which it must use.
  explicit DomainGuard(std::uint32_t domain, bool served = false) : domain_(domain), served_(served) {}

  /// Whether it is one of the domain's standard ports.
  [[nodiscard]] bool is_well_known(std::uint32_t port) const;
  void received(rtps::Bytes datagram);
  Ruling sending(rtps::Bytes datagram, std::uint32_t port);

 private:
  [[nodiscard]] std::string trespass(const rtps::Submessage& announcement, std::uint32_t port) const;

  std::uint32_t domain_;
  bool served_;
  std::mutex mutex_;
  std::uint64_t announced_ = 0;      // Its own name, once it has announced itself in the domain
  std::set<std::uint64_t> members_;  // Names
  std::set<std::uint32_t> members_ports_;
  rtps::Assembler assembler_;
};

}  // namespace discobench::app
