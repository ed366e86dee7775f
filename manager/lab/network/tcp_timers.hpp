// Slowed clocks do not reach the kernel, whose timers decide when TCP repeats what was lost. This stretches
// those.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "manager/lab/network/fabric.hpp"

namespace discobench {

/// On one host, until it is lifted.
class SlowTcpTimers {
 public:
  SlowTcpTimers(const Fabric& fabric, std::uint32_t host, double slowdown);
  /// Puts the kernel's own timers back.
  void lift() const;

 private:
  void set_routes(const std::string& options) const;
  /// Gives the value that it had; nothing if this kernel has no such setting, or forbids it.
  [[nodiscard]] std::optional<unsigned> set_linear_repeats(unsigned count) const;

  const Fabric& fabric_;
  std::uint32_t host_;
  std::optional<unsigned> linear_repeats_;  // The kernel's own
};

/// For nft: holds each repeat of a SYN back until it is due on the slowed clock. A kernel sends its first
/// `linear_repeats` a second apart, and then doubles the wait. With a value, it has been set to offer one
/// each second. Without, it doubles from the first on, and the offer that is nearest to each due time is
/// taken.
std::string handshake_rules(double slowdown, std::optional<unsigned> linear_repeats);

}  // namespace discobench
