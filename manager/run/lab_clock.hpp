// The manager's hold on the local lab's lockstep clock, which goes on only while the driver waits for a
// phase.
#pragma once

#include <memory>

#include "common/units.hpp"
#include "proto/agent.pb.h"
#include "proto/lab_page.hpp"

namespace discobench {

class LabClock {
 public:
  explicit LabClock(const std::string& page);

  [[nodiscard]] Clock::time_point now() const { return from_ns(page_->now_ns); }

  void note_command(const v1::Command& command);
  /// The clock stands until the next `let_run`, by when the driver has acted on it.
  void note_event(const v1::Event& event);
  /// Throws a LabFailure if the lab has not looked after the clock for that long.
  void let_run(Clock::time_point until, Clock::duration patience);

 private:
  std::shared_ptr<lab::Page> page_;
  int events_ = 0;
  std::uint64_t rounds_ = 0;
  int looks_unanswered_ = 0;
  Clock::time_point heard_ = Clock::now();
};

}  // namespace discobench
