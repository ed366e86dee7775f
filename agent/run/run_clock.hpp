// The clock of a run's phases and snapshots: CLOCK_MONOTONIC, or the local lab's lockstep clock, which then
// waits for the agent as it does for a participant.
#pragma once

#include <poll.h>

#include <memory>
#include <span>

#include "common/units.hpp"
#include "proto/lab_page.hpp"
#include "proto/participant.pb.h"

namespace discobench {

/// On the calling thread, which is the one that looks after a run.
Clock::time_point run_now();

/// It is that thread's for as long as it lasts.
class RunClock {
 public:
  explicit RunClock(const v1::PlaceInLab& place);
  RunClock(const RunClock&) = delete;
  RunClock& operator=(const RunClock&) = delete;
  ~RunClock();

  [[nodiscard]] bool is_lockstep() const { return own_ != nullptr; }
  /// Null unless modelled links carry this host's frames.
  [[nodiscard]] const lab::Host* linked_host() const;

  /// Until a source is ready, or either instant has come. Gives the real instant by which that was due.
  Clock::time_point wait(std::span<pollfd> sources, Clock::time_point run_due, Clock::time_point real_due);

  // The lockstep clock stands while the manager and an agent have something to say to each other.
  void note_event();
  void note_command_done();
  /// After what may wake any thread of the host: an order, or a signal.
  void note_stirring();

 private:
  std::shared_ptr<lab::Page> page_;
  std::uint32_t host_;
  lab::Thread* own_ = nullptr;
};

}  // namespace discobench
