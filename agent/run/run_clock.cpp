#include "agent/run/run_clock.hpp"

#include "common/program/lab_page.hpp"

namespace discobench {
namespace {

thread_local const lab::Page* lockstep_page = nullptr;

}  // namespace

Clock::time_point run_now() {
  return lockstep_page != nullptr ? from_ns(lockstep_page->now_ns) : Clock::now();
}

RunClock::RunClock(const v1::PlaceInLab& place) : page_(open_lab_page(place.page())), host_(place.host()) {
  if (page_ == nullptr || !page_->has_clock) {
    return;
  }
  own_ = page_->enrol(gettid(), getpid(), host_, false);
  if (own_ == nullptr) {
    throw failure("the lab's page is full");
  }
  page_->go(*own_);
  lockstep_page = page_.get();
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(lab::clock_signal, &action, nullptr);
}

RunClock::~RunClock() {
  if (own_ != nullptr) {
    page_->set_alarm(*own_, lab::never_ns);
    page_->stop(*own_, lab::Doing::awaiting_time);
    lockstep_page = nullptr;
  }
}

const lab::Host* RunClock::linked_host() const {
  return page_ != nullptr && page_->has_links ? &page_->host(host_) : nullptr;
}

Clock::time_point RunClock::wait(std::span<pollfd> sources, Clock::time_point run_due,
                                 Clock::time_point real_due) {
  const Clock::time_point now = Clock::now();
  const bool sleeps = own_ == nullptr || page_->set_alarm(*own_, to_ns(run_due));
  const Clock::time_point due = own_ == nullptr ? std::min(run_due, real_due) : real_due;
  const auto patience =
      std::chrono::ceil<std::chrono::milliseconds>(sleeps ? std::max(due, now) - now : Clock::duration());
  if (own_ != nullptr && sleeps) {
    page_->stop(*own_, lab::Doing::awaiting_host);
  }
  poll(sources.data(), sources.size(), static_cast<int>(patience.count()));
  if (own_ != nullptr) {
    page_->go(*own_);
    page_->deadline_of(*own_) = 0;
  }
  return now + patience;
}

void RunClock::note_event() {
  if (own_ != nullptr) {
    ++page_->errands;
  }
}

void RunClock::note_command_done() {
  if (own_ != nullptr) {
    note_stirring();
    --page_->errands;
  }
}

void RunClock::note_stirring() {
  if (own_ != nullptr) {
    page_->host(host_).all_stirred = true;
  }
}

}  // namespace discobench
