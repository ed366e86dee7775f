// The keeper's knowledge of a run's threads: whether any can still run, and whose time is up.
#pragma once

#include <span>
#include <vector>

#include "common/file.hpp"
#include "common/units.hpp"
#include "proto/lab_page.hpp"

namespace discobench {

/// For how long a host may work at a stretch. Each turn upsets the order of the kernel's run queue, and costs
/// every parked thread a wake-up. With many of them, each waits longer than that for a core anyway.
std::int64_t turn_ns(std::uint32_t parked, double cores);

class Threads {
 public:
  /// With the agent of each host.
  Threads(lab::Page& page, std::vector<pid_t> agents);

  /// Over TCP, any call may wake a thread of a host that the kernel reaches by itself.
  void expect_streams() { has_streams_ = true; }

  /// Finds the threads and processes that have been started since, which have not enrolled themselves yet.
  void adopt_newcomers();
  /// Whether none can do more at this instant. It asks the kernel about each that may have been woken, so
  /// other load on the machine cannot mislead it. `stood` is the real time for which the clock has stood.
  bool are_still(Clock::duration stood);
  /// Some have used their share of the slice, so the clock must not jump.
  [[nodiscard]] bool want_a_slice();
  [[nodiscard]] std::int64_t next_deadline_ns() const;

  // After the clock has moved.
  void wake_due();
  void wake_parked();

 private:
  struct Watched {
    pid_t id = 0;
    Descriptor status;
    bool may_run = false;
    bool is_adopted = false;
    bool is_stuck = false;  // In the kernel, for longer than any disk takes
    std::int64_t adopted_ns = 0;
  };

  [[nodiscard]] std::span<lab::Thread> all() const;
  void adopt(pid_t id);
  void note_enrolled(std::size_t place);
  void note_stirred();
  void free(std::size_t place);
  [[nodiscard]] char state_of(std::size_t place);
  [[nodiscard]] bool is_overdrawn(std::size_t place) const;
  bool holds_clock(std::size_t place, Clock::duration stood);

  lab::Page& page_;
  std::vector<pid_t> agents_;
  bool has_streams_ = false;
  std::vector<Watched> watched_;  // By their places in the page
  Descriptor load_average_;
  pid_t last_id_;
  std::size_t last_running_ = 0;
  bool presses_ = false;  // A thread computes that cannot be parked, or has missed its signal
};

}  // namespace discobench
