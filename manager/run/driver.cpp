#include "manager/run/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/living.hpp"
#include "common/text.hpp"
#include "manager/lab/clock_offset.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// For a host to get one more participant ready.
constexpr auto loading_limit = 60s;
constexpr auto tick_period = 100ms;
constexpr auto longer_look = 750ms;
constexpr int clock_readings = 8;

struct HostFailed : std::exception {
  v1::LabFault fault;
};

class Driver {
 public:
  Driver(Surroundings& around, std::span<const v1::Host> hosts, Clock::duration host_timeout)
      : around_(around), hosts_(hosts), host_timeout_(host_timeout) {}

  v1::Observation run(std::span<const v1::Phase> phases, std::span<const v1::HostPlan> plans) {
    try {
      prepare(plans, around_.open_lab());
      around_.network().lay();
      around_.apply_model();
      for (const v1::Phase& phase : phases) {
        if (!seen_.crashes().empty() || seen_.timed_out()) {
          break;
        }
        carry_out(phase);
        const v1::NetworkReport& network = *seen_.add_network() = around_.network().read();
        if (std::ranges::any_of(phase.hosts_to_reach(), [&](std::uint32_t host) {
              return network.hosts(static_cast<int>(host)).unreached();
            })) {
          seen_.set_timed_out(seen_.crashes().empty());
        }
      }
      if (seen_.phases_begun() > 0) {
        drain(std::chrono::nanoseconds(phases[seen_.phases_begun() - 1].drain_ns()));
      }
      if (v1::ModelReport model = around_.lift_model(); !model.hosts().empty()) {
        *seen_.mutable_model() = std::move(model);
      }
      v1::Command hold;
      hold.mutable_hold()->set_stalled(seen_.crashes().empty());  // Only those that lack matches are asked
      finish(v1::STAGE_HOLDING, hold, v1::Event::kReport);
      if (around_.wants_longer_look(seen_)) {
        v1::Command watch;
        watch.mutable_watch()->set_duration_ns(std::chrono::nanoseconds(longer_look).count());
        finish(v1::STAGE_HOLDING, watch, v1::Event::kLoad);
      }
      v1::Command stop;
      stop.mutable_stop();
      finish(v1::STAGE_STOPPING, stop, v1::Event::kStopped);
    } catch (const HostFailed& failed) {
      *seen_.mutable_lab_fault() = failed.fault;
    } catch (const LabFailure& failed) {
      seen_.mutable_lab_fault()->set_cause(failed.what());
    }
    return std::move(seen_);
  }

 private:
  struct Link {
    std::uint32_t received = 0;  // A bit for each kind of event
    Clock::time_point heard;
    Clock::time_point advanced;
    std::uint32_t ready = 0;
    Clock::time_point asked;
    ClockOffset offset;
    v1::Living living;
  };

  Clock::time_point run_time() { return around_.lab_time().value_or(around_.now()); }

  /// All hosts read the lockstep clock alike.
  std::int64_t offset_ns(const Link& link) { return around_.lab_time() ? 0 : link.offset.ns(); }

  static std::uint32_t bit(v1::Event::KindCase kind) { return 1U << static_cast<unsigned>(kind); }

  void prepare(std::span<const v1::HostPlan> plans, const std::string& page) {
    for (const v1::HostPlan& plan : plans) {
      seen_.add_hosts();
      most_on_a_host_ = std::max(most_on_a_host_, plan.processes_size());
      v1::Command command;
      *command.mutable_prepare() = plan;
      if (!page.empty()) {
        command.mutable_prepare()->mutable_lab()->set_page(page);
        command.mutable_prepare()->mutable_lab()->set_host(static_cast<std::uint32_t>(links_.size()));
      }
      around_.send(links_.size(), std::move(command));
      links_.push_back({.heard = around_.now(), .advanced = around_.now()});
    }
    while (!all_sent(v1::Event::kReady) && seen_.crashes().empty()) {
      listen();
      for (std::size_t host = 0; host < links_.size(); ++host) {
        if ((links_[host].received & bit(v1::Event::kReady)) == 0 &&
            around_.now() - links_[host].advanced > loading_limit) {
          fail(host, fmt::format("no further participant got ready in {} s", loading_limit.count()));
        }
      }
    }
  }

  /// An agent answers in order, so once it has, all that it saw before has arrived too.
  void read_clocks() {
    v1::Command read;
    read.mutable_read_clock();
    for (std::size_t host = 0; host < links_.size(); ++host) {
      links_[host].received &= ~bit(v1::Event::kClockNs);
      links_[host].asked = around_.now();
      around_.send(host, read);
    }
    while (!all_sent(v1::Event::kClockNs)) {
      listen();
    }
  }

  void compare_clocks() {
    if (seen_.phases_begun() > 0) {
      read_clocks();  // An agent may still be busy with the last snapshot
    }
    if (around_.lab_time()) {
      return;
    }
    for (Link& link : links_) {
      link.offset = {};
    }
    comparing_clocks_ = true;
    for (int round = 0; round < clock_readings; ++round) {
      const auto began = around_.now();
      read_clocks();
      slowest_round_ = std::max(slowest_round_, around_.now() - began);
    }
    comparing_clocks_ = false;  // Later readings would add the clocks' drift to the bounds
  }

  void begin_phase(Clock::time_point at, Clock::duration longer) {
    for (std::size_t host = 0; host < links_.size(); ++host) {
      v1::Command command;
      command.mutable_begin()->set_phase(seen_.phases_begun());
      command.mutable_begin()->set_at_ns(to_ns(at) + offset_ns(links_[host]));
      command.mutable_begin()->set_longer_ns(longer.count());
      command.mutable_begin()->mutable_departing()->Assign(departing_.begin(), departing_.end());
      links_[host].received &= ~(bit(v1::Event::kMatchedNs) | bit(v1::Event::kSettled));
      around_.send(host, std::move(command));
    }
    seen_.set_phases_begun(seen_.phases_begun() + 1);
    departing_.clear();
  }

  void end_phase(Clock::time_point at) {
    for (std::size_t host = 0; host < links_.size(); ++host) {
      v1::Command command;
      command.mutable_end()->set_at_ns(to_ns(at) + offset_ns(links_[host]));
      around_.send(host, std::move(command));
    }
  }

  /// Until every host has sent that, a crash, or the deadline.
  bool await(v1::Event::KindCase kind, Clock::time_point deadline) {
    while (!all_sent(kind) && seen_.crashes().empty() && run_time() < deadline) {
      listen(deadline);
    }
    return all_sent(kind);
  }

  /// Only a running participant knows its name.
  void identify(const v1::Phase::Departure& departing) {
    v1::Command command;
    *command.mutable_identify()->mutable_processes() = departing.processes();
    ask_all(command, v1::Event::kNames);
  }

  void carry_out(const v1::Phase& phase) {
    if (phase.has_departing()) {
      identify(phase.departing());
    }
    if (phase.starts_loss()) {
      around_.network().start_loss();
    }
    compare_clocks();  // Each time, as they drift
    // Time enough for the instant to reach every agent, and from there every participant.
    const Clock::time_point began =
        run_time() + 50ms + (2 * slowest_round_) + (most_on_a_host_ * links_.size() * 200us);
    const Clock::duration longer = phase.plus_last_phase() ? last_phase_ : 0ns;
    const Clock::time_point deadline = began + std::chrono::nanoseconds(phase.timeout_ns()) + longer;
    const Clock::time_point timed = began + std::chrono::nanoseconds(phase.from_ns());
    converged_ = began;
    begin_phase(began, longer);
    if (!phase.faults().empty()) {
      around_.network().schedule(phase.faults(), began);
    }
    show(phase, began, timed, deadline);
    if (!await(v1::Event::kMatchedNs, deadline) && seen_.crashes().empty()) {
      read_clocks();  // Word of a completion just before the deadline is still on its way
    }
    const bool in_time = all_sent(v1::Event::kMatchedNs) && converged_ <= deadline;
    if (!in_time) {
      seen_.set_timed_out(seen_.crashes().empty());
      return;
    }
    last_phase_ = converged_ - began;
    end_phase(converged_);
    await(v1::Event::kSettled, deadline);
  }

  /// The samples that are under way would otherwise pass for lost.
  void drain(Clock::duration span) {
    if (span == 0ns || !seen_.crashes().empty()) {
      return;
    }
    v1::Command command;
    command.mutable_end_data();
    for (std::size_t host = 0; host < links_.size(); ++host) {
      around_.send(host, command);
    }
    around_.enter(v1::STAGE_HOLDING, run_time());
    await(v1::Event::kStopped, run_time() + span);  // Which none sends yet
    seen_.set_drained(seen_.crashes().empty());
  }

  void show(const v1::Phase& phase, Clock::time_point began, Clock::time_point timed,
            Clock::time_point deadline) {
    if (phase.figures() != v1::Phase::FIGURES_TIMES) {
      around_.enter(v1::STAGE_HOLDING, run_time());
      return;
    }
    around_.enter(v1::STAGE_MEASURING, began);
    around_.expect_by(deadline);
    if (!phase.label().empty()) {
      around_.mark(phase.label(), began, timed);
    }
  }

  /// Nobody goes on to the next stage until every host has answered this one.
  void finish(v1::Stage stage, const v1::Command& command, v1::Event::KindCase answer) {
    around_.enter(stage, run_time());
    ask_all(command, answer);
  }

  void ask_all(const v1::Command& command, v1::Event::KindCase answer) {
    for (std::size_t host = 0; host < links_.size(); ++host) {
      links_[host].received &= ~bit(answer);
      around_.send(host, command);
    }
    while (!all_sent(answer)) {
      listen();
    }
  }

  [[nodiscard]] bool all_sent(v1::Event::KindCase kind) const {
    return std::ranges::all_of(links_, [&](const Link& link) { return (link.received & bit(kind)) != 0; });
  }

  [[noreturn]] void fail(std::size_t host, const std::string& cause) {
    HostFailed failed;
    failed.fault.set_host(hosts_[host].name());
    failed.fault.set_cause(printable(cause));
    throw std::move(failed);
  }

  /// The lockstep clock goes on only towards a deadline.
  void listen(std::optional<Clock::time_point> deadline = std::nullopt) {
    const auto began = around_.now();
    around_.let_run(deadline.value_or(Clock::time_point()));
    const bool is_real = deadline && !around_.lab_time();
    for (const Arrival& arrival :
         around_.receive(is_real ? std::min(*deadline, began + tick_period) : began + tick_period)) {
      absorb(arrival);
    }
    // A manager that was suspended has heard nothing through no fault of the agents.
    const bool was_away = around_.now() - last_listened_ > host_timeout_ / 2;
    last_listened_ = around_.now();
    for (std::size_t host = 0; host < links_.size(); ++host) {
      if (was_away) {
        links_[host].heard = links_[host].advanced = last_listened_;
      } else if (began - links_[host].heard > host_timeout_) {
        fail(host, fmt::format("its agent has been silent for {} s",
                               format_number(Seconds(host_timeout_).count())));
      }
    }
  }

  void tell_of_living() {
    v1::Command command;
    v1::Living& all = *command.mutable_living();
    for (const Link& link : links_) {
      for (const auto& [key, own] : link.living.parts()) {
        v1::Living::Part& part = part_of(all, own.domain(), own.reach());
        part.set_participants(part.participants() + own.participants());
        part.set_with_graph(part.with_graph() + own.with_graph());
      }
    }
    for (std::size_t host = 0; host < links_.size(); ++host) {
      around_.send(host, command);
    }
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
      link.offset.add({link.asked, event.clock_ns(), arrival.at});
      host.mutable_result()->set_clock_offset_s(static_cast<double>(link.offset.ns()) / 1e9);
      host.mutable_result()->set_clock_error_s(static_cast<double>(link.offset.error_ns()) / 1e9);
    } else if (event.has_progress() && event.progress().ready() > link.ready) {
      link.ready = event.progress().ready();
      link.advanced = arrival.at;
    } else if (event.matched_ns() != 0) {
      converged_ = std::max(converged_, from_ns(event.matched_ns() - offset_ns(link)));
    } else if (event.has_unmatched()) {
      link.received &= ~bit(v1::Event::kMatchedNs);
    } else if (event.has_living()) {
      link.living = event.living();
      tell_of_living();
    } else if (event.has_names()) {
      departing_.insert(departing_.end(), event.names().names().begin(), event.names().names().end());
    } else if (event.has_crash()) {
      *seen_.add_crashes() = event.crash();
    } else if (event.has_report()) {
      *host.mutable_report() = event.report();
    } else if (event.has_load()) {
      *host.mutable_load_afterwards() = event.load();
    } else if (event.has_stopped()) {
      host.mutable_result()->MergeFrom(event.stopped());
    } else if (event.has_capture()) {
      seen_.set_captured(true);
    } else if (event.has_failure()) {
      fail(arrival.host, event.failure());
    }
  }

  Surroundings& around_;
  std::span<const v1::Host> hosts_;
  Clock::duration host_timeout_;
  std::vector<Link> links_;
  v1::Observation seen_;
  int most_on_a_host_ = 0;
  bool comparing_clocks_ = false;
  Clock::duration slowest_round_{};
  Clock::time_point last_listened_ = around_.now();
  Clock::time_point converged_;  // The latest that a host has told of, in the present phase
  Clock::duration last_phase_{};
  std::vector<std::uint64_t> departing_;  // The names for the next phase
};

}  // namespace

v1::Observation drive(Surroundings& around, std::span<const v1::Phase> phases,
                      std::span<const v1::HostPlan> plans, std::span<const v1::Host> hosts,
                      Clock::duration host_timeout) {
  return Driver(around, hosts, host_timeout).run(phases, plans);
}

}  // namespace discobench
