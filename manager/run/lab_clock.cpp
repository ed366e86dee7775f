#include "manager/run/lab_clock.hpp"

#include "common/program/lab_page.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

LabClock::LabClock(const std::string& page) {
  try {
    page_ = open_lab_page(page);
  } catch (const Error& error) {
    throw LabFailure(error.what());
  }
}

// An agent has the page only once it has the plan.
void LabClock::note_command(const v1::Command& command) {
  page_->errands += command.has_prepare() ? 0 : 1;
}

void LabClock::note_event(const v1::Event& event) {
  events_ += event.has_progress() ? 0 : 1;
}

void LabClock::let_run(Clock::time_point until, Clock::duration patience) {
  constexpr int least_looks = 10;  // The manager may have been suspended along with the lab
  page_->until_ns = to_ns(until);
  page_->errands -= std::exchange(events_, 0);
  page_->ring();
  if (std::exchange(rounds_, page_->keeper_rounds.load()) != rounds_) {
    heard_ = Clock::now();
    looks_unanswered_ = 0;
  } else if (++looks_unanswered_ > least_looks && Clock::now() - heard_ > patience) {
    throw LabFailure("discobench-lab has not kept the model's clock for " +
                     format_seconds(Seconds(patience).count()));
  }
}

}  // namespace discobench
