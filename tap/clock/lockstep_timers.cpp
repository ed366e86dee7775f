#include "tap/clock/lockstep_timers.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "tap/clock/background.hpp"
#include "tap/clock/lockstep.hpp"
#include "tap/clock/slowdown.hpp"

namespace discobench::lockstep {
namespace {

class Timers {
 public:
  /// Never deleted, since its thread outlasts the destructors. The child of a fork begins without timers.
  static Timers& of_process() {
    static std::atomic<Timers*> made = nullptr;
    Timers* known = made;
    if (known == nullptr || known->process_ != getpid()) {
      auto fresh = std::make_unique<Timers>();
      known = made.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known;
    }
    return *known;
  }

  void set(TimerName name, std::int64_t due_ns, std::int64_t period_ns, std::function<void()> set_off) {
    const std::lock_guard lock(mutex_);
    timers_[name] = {due_ns, period_ns, std::move(set_off)};
    if (!std::exchange(has_thread_, true)) {
      start_in_background([this] { attend(); });
    }
    changed_.notify_one();
  }

  void cancel(TimerName name) {
    const std::lock_guard lock(mutex_);
    timers_.erase(name);
  }

  itimerspec left(TimerName name) {
    const std::lock_guard lock(mutex_);
    const auto found = timers_.find(name);
    return found == timers_.end()
               ? itimerspec{}
               : itimerspec{timespec_of(found->second.period_ns),
                            timespec_of(std::max<std::int64_t>(1, found->second.due_ns - now_ns()))};
  }

 private:
  struct Timer {
    std::int64_t due_ns;
    std::int64_t period_ns;
    std::function<void()> set_off;
  };

  [[noreturn]] void attend() {
    for (std::unique_lock lock(mutex_);;) {
      const auto next =
          std::ranges::min_element(timers_, {}, [](const auto& one) { return one.second.due_ns; });
      if (next == timers_.end()) {
        changed_.wait(lock);
      } else if (Timer& timer = next->second; timer.due_ns > now_ns()) {
        changed_.wait_until(lock,
                            std::chrono::steady_clock::time_point(std::chrono::nanoseconds(timer.due_ns)));
      } else {
        timer.set_off();
        if (timer.period_ns == 0) {
          timers_.erase(next);
        } else {
          timer.due_ns += timer.period_ns * (1 + ((now_ns() - timer.due_ns) / timer.period_ns));
        }
      }
    }
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<TimerName, Timer> timers_;
  bool has_thread_ = false;
};

}  // namespace

void set_timer(TimerName name, const itimerspec& timer, bool absolute, std::function<void()> set_off) {
  if (ns_of(timer.it_value) == 0) {
    Timers::of_process().cancel(name);
    return;
  }
  Timers::of_process().set(
      name, absolute ? lockstep_deadline_ns(&timer.it_value) : lockstep_timeout_ns(&timer.it_value),
      ns_of(timer.it_interval), std::move(set_off));
}

itimerspec time_left(TimerName name) {
  return Timers::of_process().left(name);
}

}  // namespace discobench::lockstep
