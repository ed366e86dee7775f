#include "agent/run/change_meter.hpp"

#include <algorithm>

namespace discobench {
namespace {

bool is_present(const RunningProcess& process) {
  return process.start && !process.excused;
}

std::uint64_t growth(std::uint64_t from, std::uint64_t to) {
  return std::max(from, to) - from;
}

}  // namespace

ChangeMeter::ChangeMeter(const v1::Phase& phase, std::uint32_t place, Clock::time_point start,
                         Clock::duration since_run, const Processes& processes)
    : parting_(phase.parting().processes().begin(), phase.parting().processes().end()),
      start_(start),
      before_(losses_of(processes)) {
  if (phase.has_parting() && !phase.parting().for_good()) {
    const std::chrono::nanoseconds back(phase.converged().from_ns());
    const std::chrono::nanoseconds timeout(phase.converged().timeout_ns());
    probe_wait_ = {start + back, start + back + ((timeout - back) / 2)};
  }
  change_.set_phase(place);
  change_.set_at_ns(since_run.count());
  change_.set_matches_lost_before(before_.all);
}

ChangeMeter::Losses ChangeMeter::losses_of(const Processes& processes) const {
  Losses losses;
  for (const RunningProcess& process : processes) {
    for (const Member& member : process.members) {
      if (!process.excused) {
        losses.all += member.counters.matches_lost;
        losses.earlier += member.counters.matches_lost_earlier;
        losses.otherwise +=
            parting_.contains(process.index()) ? 0 : member.counters.matches_lost_otherwise.load();
        losses.unidentified += member.counters.matches_unidentified;
      }
    }
  }
  return losses;
}

void ChangeMeter::begin(const Processes& processes, std::uint64_t network_bytes) {
  change_.set_bytes_sent(traffic_of(processes).bytes_sent());
  change_.set_cpu_ns(cpu_ns_of(processes));
  change_.set_network_bytes(network_bytes);
  take_probe_reading(processes, &ProbeCounters::phase);
  begun_ = true;
}

void ChangeMeter::note_lateness(Clock::duration late) {
  change_.set_lateness_ns(std::max(change_.lateness_ns(), late.count()));
}

void ChangeMeter::acted(Clock::time_point due) {
  note_lateness(Clock::now() - due);
}

void ChangeMeter::reached(std::optional<std::uint64_t> ns) {
  ns ? change_.set_reached_ns(std::max<std::int64_t>(0, static_cast<std::int64_t>(*ns) - to_ns(start_)))
     : change_.clear_reached_ns();
}

std::optional<std::uint64_t> ChangeMeter::probe_resumed_ns(const Processes& processes) {
  if (probe_resumed_ns_ || !probe_wait_) {
    return probe_resumed_ns_.value_or(0);
  }
  std::uint64_t answered_ns = 0;
  for (const RunningProcess& process : processes) {
    answered_ns = std::max(answered_ns, process.members.front().counters.probe.answered_ns.load());
  }
  const auto [back, latest] = *probe_wait_;
  if (answered_ns == 0 || std::cmp_greater_equal(answered_ns, to_ns(back)) || Clock::now() >= latest) {
    probe_resumed_ns_ = answered_ns;
  }
  return probe_resumed_ns_;
}

void ChangeMeter::add_parting(const Processes& processes) {
  for (const RunningProcess& process : processes) {
    for (const Member& member : process.members) {
      const Counters& counters = member.counters;
      if (!is_present(process)) {
        continue;
      }
      change_.set_matches_stale(change_.matches_stale() +
                                growth(counters.matches_stale_earlier, counters.matches_stale));
      change_.set_parting_left(change_.parting_left() + counters.parting_left);
      if (const auto parted_ns = static_cast<std::int64_t>(counters.parted_ns); parted_ns != 0) {
        change_.set_parted_ns(std::max(change_.parted_ns(), parted_ns - to_ns(start_)));
      }
    }
  }
}

void ChangeMeter::add_memory(Processes& processes, Clock::time_point scenario_start) {
  for (RunningProcess& process : processes) {
    if (!is_present(process) || process.has_ended()) {
      continue;
    }
    const auto [now, before] = process.note_memory();
    change_.set_rss_growth_bytes(change_.rss_growth_bytes() +
                                 static_cast<std::int64_t>(now - before.value_or(now)));
    if (process.members.front().participant.server()) {
      change_.set_server_rss_bytes(std::max(change_.server_rss_bytes(), now));
    } else if (*process.start < scenario_start) {
      change_.set_survivors(change_.survivors() + 1);
      change_.set_survivors_rss_bytes(change_.survivors_rss_bytes() + now);
    }
  }
}

v1::Report::Change ChangeMeter::end(Processes& processes, std::uint64_t network_bytes,
                                    Clock::time_point scenario_start) {
  if (!begun_) {
    begin(processes, network_bytes);  // A crash came first
  }
  change_.set_span_ns(std::max(Clock::duration(), Clock::now() - start_).count());
  change_.set_bytes_sent(growth(change_.bytes_sent(), traffic_of(processes).bytes_sent()));
  change_.set_cpu_ns(growth(change_.cpu_ns(), cpu_ns_of(processes)));
  change_.set_network_bytes(growth(change_.network_bytes(), network_bytes));
  const Losses losses = losses_of(processes);
  change_.set_matches_lost(growth(std::max(before_.all, losses.earlier), losses.all));
  change_.set_matches_lost_otherwise(losses.otherwise - before_.otherwise);
  change_.set_matches_unidentified(losses.unidentified - before_.unidentified);
  if (auto probe = take_probe_reading(processes, &ProbeCounters::phase)) {
    *change_.mutable_probe() = *std::move(probe);
  }
  for (const RunningProcess& process : processes) {
    change_.set_still_ending(change_.still_ending() + (process.is_ending() ? 1 : 0));
    if (process.start >= start_ && process.counters().started_ns != 0) {
      note_lateness(from_ns(static_cast<std::int64_t>(process.counters().started_ns)) - *process.start);
    }
  }
  add_parting(processes);
  add_memory(processes, scenario_start);
  return change_;
}

}  // namespace discobench
