#include "manager/run/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/text.hpp"
#include "manager/lab/clock_offset.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// For a host to get one more participant ready.
constexpr auto loading_limit = 60s;
constexpr auto tick_period = 100ms;
constexpr auto longer_look = 750ms;
constexpr int clock_probes = 8;

struct LabFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arrival {
  std::size_t host;
  Clock::time_point at;
  v1::Event event;
};

class Inbox {
 public:
  void push(std::size_t host, v1::Event event) {
    const auto now = Clock::now();
    const std::lock_guard lock(mutex_);
    arrivals_.push_back({host, now, std::move(event)});
    filled_.notify_one();
  }

  std::deque<Arrival> take(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    filled_.wait_until(lock, deadline, [&] { return !arrivals_.empty(); });
    return std::exchange(arrivals_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Arrival> arrivals_;
};

class Conductor {
 public:
  Conductor(const Lab& lab, const Course& course, Monitor& monitor, const std::function<void()>& tick)
      : lab_(lab), course_(course), monitor_(monitor), tick_(tick) {}

  v1::Observation run(std::vector<v1::HostPlan> plans) {
    try {
      prepare(std::move(plans));
      if (seen_.crashes().empty()) {
        take_course();
      }
      v1::Command hold;
      hold.mutable_hold()->set_stalled(seen_.crashes().empty());  // Only those that lack matches are asked
      finish(Phase::holding, hold, v1::Event::kReport);
      if (course_.wants_longer_look(seen_)) {
        v1::Command watch;
        watch.mutable_watch()->set_duration_ns(std::chrono::nanoseconds(longer_look).count());
        finish(Phase::holding, watch, v1::Event::kLoad);
      }
      v1::Command stop;
      stop.mutable_stop();
      finish(Phase::stopping, stop, v1::Event::kStopped);
    } catch (const LabFailure& failure) {
      seen_.set_lab_failure(failure.what());
    }
    return std::move(seen_);
  }

 private:
  struct Link {
    std::unique_ptr<RunStream> stream;
    std::uint32_t received = 0;  // A bit for each kind of event
    Clock::time_point heard = Clock::now();
    Clock::time_point advanced = Clock::now();
    std::uint32_t ready = 0;
    Clock::time_point probed;
    ClockOffset offset;
  };

  static std::uint32_t bit(v1::Event::KindCase kind) { return 1U << static_cast<unsigned>(kind); }

  void prepare(std::vector<v1::HostPlan> plans) {
    links_.resize(plans.size());
    for (std::size_t host = 0; host < plans.size(); ++host) {
      seen_.add_hosts();
      most_on_a_host_ = std::max(most_on_a_host_, plans[host].participants_size());
      links_[host].stream =
          lab_.agents[host].open_run([this, host](v1::Event event) { inbox_.push(host, std::move(event)); });
      v1::Command command;
      *command.mutable_prepare() = std::move(plans[host]);
      links_[host].stream->send(std::move(command));
    }
    while (!all_sent(v1::Event::kReady) && seen_.crashes().empty()) {
      listen();
      for (std::size_t host = 0; host < links_.size(); ++host) {
        if ((links_[host].received & bit(v1::Event::kReady)) == 0 &&
            Clock::now() - links_[host].advanced > loading_limit) {
          fail(host, fmt::format("no further participant got ready in {} s", loading_limit.count()));
        }
      }
    }
  }

  /// An agent answers in order, so once it has, all that it saw before has arrived too.
  void probe_all() {
    v1::Command probe;
    probe.mutable_probe();
    for (Link& link : links_) {
      link.received &= ~bit(v1::Event::kClockNs);
      link.probed = Clock::now();
      link.stream->send(probe);
    }
    while (!all_sent(v1::Event::kClockNs)) {
      listen();
    }
  }

  void compare_clocks() {
    for (Link& link : links_) {
      link.offset = {};
    }
    comparing_clocks_ = true;
    for (int round = 0; round < clock_probes; ++round) {
      const auto began = Clock::now();
      probe_all();
      slowest_round_ = std::max(slowest_round_, Clock::now() - began);
    }
    comparing_clocks_ = false;  // Later probes would add the clocks' drift to the bounds
  }

  /// A timeout or a crash ends it early.
  void take_course() {
    compare_clocks();
    const Clock::time_point began = start(&v1::Command::mutable_start);
    if (!measure(began + course_.timeout) || (course_.idle == 0s && !course_.joiners_timeout)) {
      return;
    }
    monitor_.enter(Phase::holding);
    wait(course_.pause + (from_ns(last_completion_ns_) - began));
    if (course_.idle > 0s) {
      v1::Command mark;
      mark.mutable_idle();
      send_all(mark);
      wait(course_.idle);
      send_all(mark);
    }
    if (!course_.joiners_timeout || !seen_.crashes().empty()) {
      return;
    }
    compare_clocks();  // They have drifted
    seen_.set_joined(true);
    measure(start(&v1::Command::mutable_join) + *course_.joiners_timeout);
  }

  Clock::time_point start(v1::Start* (v1::Command::*wave)()) {
    // Time enough for the instant to reach every agent, and from there every participant.
    const auto instant =
        Clock::now() + 50ms + (2 * slowest_round_) + (most_on_a_host_ * links_.size() * 200us);
    for (Link& link : links_) {
      v1::Command command;
      (command.*wave)()->set_at_ns(to_ns(instant) + link.offset.ns());
      link.received &= ~(bit(v1::Event::kMatchedNs) | bit(v1::Event::kSettled));
      link.stream->send(std::move(command));
    }
    monitor_.enter(Phase::measuring, instant);
    return instant;
  }

  /// Whether all completed by the deadline.
  bool measure(Clock::time_point deadline) {
    const auto await = [&](v1::Event::KindCase kind) {
      while (!all_sent(kind) && seen_.crashes().empty() && Clock::now() < deadline) {
        listen(deadline);
      }
      return all_sent(kind);
    };
    if (!await(v1::Event::kMatchedNs) && seen_.crashes().empty()) {
      probe_all();  // Word of a completion just before the deadline is still on its way
    }
    if (!all_sent(v1::Event::kMatchedNs) || from_ns(last_completion_ns_) > deadline) {
      seen_.set_timed_out(seen_.crashes().empty());
      return false;
    }
    for (Link& link : links_) {
      v1::Command command;
      command.mutable_cut()->set_at_ns(last_completion_ns_ + link.offset.ns());
      link.stream->send(std::move(command));
    }
    await(v1::Event::kSettled);
    return true;
  }

  /// A crash ends it early.
  void wait(Clock::duration time) {
    for (const auto end = Clock::now() + time; seen_.crashes().empty() && Clock::now() < end;) {
      listen(end);
    }
  }

  void send_all(const v1::Command& command) {
    for (Link& link : links_) {
      link.stream->send(command);
    }
  }

  /// Nobody goes on to the next step until every host has answered this one.
  void finish(Phase phase, const v1::Command& command, v1::Event::KindCase answer) {
    monitor_.enter(phase);
    send_all(command);
    while (!all_sent(answer)) {
      listen();
    }
  }

  [[nodiscard]] bool all_sent(v1::Event::KindCase kind) const {
    return std::ranges::all_of(links_, [&](const Link& link) { return (link.received & bit(kind)) != 0; });
  }

  [[noreturn]] void fail(std::size_t host, const std::string& cause) const {
    throw LabFailure(lab_.agents[host].name() + ": " + printable(cause));
  }

  void listen(Clock::time_point deadline = Clock::time_point::max()) {
    const auto began = Clock::now();
    for (const Arrival& arrival : inbox_.take(std::min(deadline, began + tick_period))) {
      monitor_.observe(arrival.host, arrival.event);
      absorb(arrival);
    }
    // A manager that was suspended has heard nothing through no fault of the agents.
    const bool was_away = Clock::now() - last_listened_ > course_.host_timeout / 2;
    last_listened_ = Clock::now();
    for (std::size_t host = 0; host < links_.size(); ++host) {
      if (was_away) {
        links_[host].heard = links_[host].advanced = last_listened_;
      } else if (began - links_[host].heard > course_.host_timeout) {
        fail(host, fmt::format("its agent has been silent for {} s",
                               format_number(Seconds(course_.host_timeout).count())));
      }
    }
    tick_();
  }

  void absorb(const Arrival& arrival) {
    const v1::Event& event = arrival.event;
    Link& link = links_[arrival.host];
    v1::Observation::Host& host = *seen_.mutable_hosts(static_cast<int>(arrival.host));
    link.heard = arrival.at;
    link.received |= bit(event.kind_case());
    if (event.has_ready()) {
      *host.mutable_library() = event.ready().library();
    } else if (event.has_clock_ns() && comparing_clocks_) {
      link.offset.add({link.probed, event.clock_ns(), arrival.at});
      host.mutable_result()->set_clock_offset_s(static_cast<double>(link.offset.ns()) / 1e9);
      host.mutable_result()->set_clock_error_s(static_cast<double>(link.offset.error_ns()) / 1e9);
    } else if (event.has_progress() && event.progress().ready() > link.ready) {
      link.ready = event.progress().ready();
      link.advanced = arrival.at;
    } else if (event.matched_ns() != 0) {
      last_completion_ns_ = std::max(last_completion_ns_, event.matched_ns() - link.offset.ns());
    } else if (event.has_crash()) {
      *seen_.add_crashes() = event.crash();
    } else if (event.has_report()) {
      *host.mutable_report() = event.report();
    } else if (event.has_load()) {
      *host.mutable_load_afterwards() = event.load();
    } else if (event.has_stopped()) {
      host.mutable_result()->MergeFrom(event.stopped());
    } else if (event.has_capture() && course_.keep_capture) {
      course_.keep_capture(arrival.host, event.capture());
      seen_.set_captured(true);
    } else if (event.has_failure()) {
      fail(arrival.host, event.failure());
    }
  }

  const Lab& lab_;
  const Course& course_;
  Monitor& monitor_;
  const std::function<void()>& tick_;
  Inbox inbox_;
  std::vector<Link> links_;  // After the inbox, which their streams write to until they are destroyed
  v1::Observation seen_;
  int most_on_a_host_ = 0;
  bool comparing_clocks_ = false;
  Clock::duration slowest_round_{};
  Clock::time_point last_listened_ = Clock::now();
  std::int64_t last_completion_ns_ = 0;
};

}  // namespace

v1::Observation conduct(const Lab& lab, std::vector<v1::HostPlan> plans, const Course& course,
                        Monitor& monitor, const std::function<void()>& tick) {
  return Conductor(lab, course, monitor, tick).run(std::move(plans));
}

}  // namespace discobench
