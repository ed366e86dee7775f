#include "agent/run/report.hpp"

#include <algorithm>
#include <set>

namespace discobench {
namespace {

constexpr std::size_t max_stragglers = 5;

/// The most that a participant asked for, and the least that one was given.
void add_buffers(const Counters& counters, v1::HostResult& result) {
  const auto least = [](std::uint64_t so_far, std::uint64_t size) {
    return so_far == 0 ? size : std::min(so_far, size);
  };
  if (const std::uint64_t asked = counters.receive_buffer.asked;
      asked > result.receive_buffer_asked_bytes()) {
    result.set_receive_buffer_asked_bytes(asked);
  }
  if (const std::uint64_t asked = counters.send_buffer.asked; asked > result.send_buffer_asked_bytes()) {
    result.set_send_buffer_asked_bytes(asked);
  }
  if (const std::uint64_t granted = counters.receive_buffer.granted) {
    result.set_receive_buffer_granted_bytes(least(result.receive_buffer_granted_bytes(), granted));
  }
  if (const std::uint64_t granted = counters.send_buffer.granted) {
    result.set_send_buffer_granted_bytes(least(result.send_buffer_granted_bytes(), granted));
  }
}

void add_traffic(const v1::Totals& more, v1::Totals& sum) {
  sum.set_bytes_sent(sum.bytes_sent() + more.bytes_sent());
  sum.set_bytes_received(sum.bytes_received() + more.bytes_received());
  sum.set_packets_sent(sum.packets_sent() + more.packets_sent());
  sum.set_packets_received(sum.packets_received() + more.packets_received());
}

ProbeCounters& probe_of(const RunningProcess& process) {
  return process.members.front().counters.probe;
}

}  // namespace

v1::Progress progress_of(const Processes& processes, const std::set<std::uint32_t>& first,
                         Clock::time_point now) {
  v1::Progress progress;
  std::vector<v1::Progress::Straggler> stragglers;
  for (const RunningProcess& process : processes) {
    progress.set_samples_sent(progress.samples_sent() + process.counters().sender.sent);
    progress.set_samples_received(progress.samples_received() + process.counters().receiver.received);
    if (process.excused) {
      continue;
    }
    const bool living = first.contains(process.index()) || (process.start && *process.start <= now);
    for (const Member& member : process.members) {
      const Counters& counters = member.counters;
      progress.set_matches(progress.matches() + member.matches());
      progress.set_matches_expected(progress.matches_expected() + (process.due ? member.matches_due() : 0));
      const bool server = member.participant.server();
      progress.set_participants(progress.participants() + (living ? 1 : 0));
      progress.set_servers(progress.servers() + (living && server ? 1 : 0));
      if (!living || !process.start) {
        continue;
      }
      const bool started = counters.started_ns != 0;
      const Seconds delay =
          (started ? from_ns(static_cast<std::int64_t>(counters.started_ns)) : now) - *process.start;
      progress.set_started(progress.started() + (started ? 1 : 0));
      progress.set_start_delay_s(std::max(progress.start_delay_s(), delay.count()));
      if (server) {
        continue;
      }
      if (member.reached_ns()) {
        progress.set_complete(progress.complete() + (started ? 1 : 0));
      } else if (member.is_by_wire() || member.matches() != member.matches_due()) {
        v1::Progress::Straggler& straggler = stragglers.emplace_back();
        straggler.set_index(member.participant.index());
        straggler.set_matches(static_cast<std::uint32_t>(member.matches()));
        straggler.set_matches_expected(member.matches_due());
      }
    }
  }
  progress.set_unfinished(static_cast<std::uint32_t>(stragglers.size()));
  std::ranges::sort(stragglers, {},
                    [](const auto& one) { return std::int64_t{one.matches()} - one.matches_expected(); });
  stragglers.resize(std::min(stragglers.size(), max_stragglers));
  progress.mutable_stragglers()->Assign(stragglers.begin(), stragglers.end());
  return progress;
}

std::uint64_t cpu_ns_of(const Processes& processes) {
  std::uint64_t ns = 0;
  for (const RunningProcess& process : processes) {
    ns += process.totals().cpu_ns();
  }
  return ns;
}

PaceMeter::Sample gains_of(const Processes& processes, Clock::time_point now) {
  PaceMeter::Sample sample{now};
  for (const RunningProcess& process : processes) {
    if (process.excused) {
      continue;
    }
    for (const Member& member : process.members) {
      sample.matches += static_cast<std::int64_t>(member.matches());
      sample.peers +=
          static_cast<std::int64_t>(member.counters.peers_found + member.counters.peers_authenticated);
    }
  }
  return sample;
}

v1::Totals traffic_of(const Processes& processes) {
  v1::Totals sum;
  for (const RunningProcess& process : processes) {
    add_traffic(traffic_of(process.counters()), sum);
  }
  return sum;
}

v1::Totals traffic_in(const v1::Snapshot& snapshot) {
  v1::Totals sum;
  for (const auto& entry : snapshot.processes()) {
    add_traffic(entry.second, sum);
  }
  return sum;
}

v1::Timeline::Sample sample_of(const Processes& processes, bool with_memory) {
  const v1::Totals traffic = traffic_of(processes);
  v1::Timeline::Sample sample;
  sample.set_bytes_sent(traffic.bytes_sent());
  sample.set_bytes_received(traffic.bytes_received());
  sample.set_cpu_ns(cpu_ns_of(processes));
  sample.set_matches(gains_of(processes, {}).matches);
  std::uint64_t rss_bytes = 0;
  for (const RunningProcess& process : processes) {
    for (const Member& member : process.members) {
      sample.set_matches_stale(sample.matches_stale() +
                               (process.excused ? 0 : member.counters.matches_stale.load()));
    }
    sample.set_probe_round_trip_ns(sample.probe_round_trip_ns() +
                                   probe_of(process).interval.round_trip_ns.exchange(0));
    rss_bytes +=
        with_memory && process.start && *process.start <= Clock::now() ? process.resident_bytes() : 0;
  }
  if (with_memory) {
    sample.set_rss_bytes(rss_bytes);
  }
  return sample;
}

std::optional<v1::ProbeReading> take_probe_reading(const Processes& processes,
                                                   ProbeWindow ProbeCounters::* which) {
  for (const RunningProcess& process : processes) {
    ProbeCounters& probe = probe_of(process);
    if (const std::uint64_t answered_ns = probe.answered_ns; answered_ns != 0) {
      ProbeWindow& window = probe.*which;
      v1::ProbeReading reading;
      reading.set_median_round_trip_ns(probe.median_round_trip_ns);
      reading.set_longest_round_trip_ns(window.round_trip_ns.exchange(0));
      reading.set_longest_gap_ns(std::max(window.gap_ns.exchange(0), to_ns(Clock::now()) - answered_ns));
      return reading;
    }
  }
  return std::nullopt;
}

std::uint64_t probe_frame_bytes(const Processes& processes) {
  std::uint64_t bytes = 0;
  for (const RunningProcess& process : processes) {
    bytes += probe_of(process).frame_bytes_sent;
  }
  return bytes;
}

void add_freezes(const std::vector<FreezeWatch::Freeze>& freezes, const Processes& processes,
                 v1::Report& report) {
  for (const FreezeWatch::Freeze& seen : freezes) {
    v1::Freeze freeze;
    freeze.set_seconds(Seconds(seen.to - seen.from).count());
    if (const auto process = std::ranges::find(processes, seen.child, &RunningProcess::pid);
        process != processes.end()) {
      freeze.set_index(process->index());
    }
    if (freeze.has_index() || seen.child == 0) {
      *report.add_freezes() = freeze;
    }
  }
}

v1::Snapshot take_snapshot(const Processes& processes, std::int64_t at_ns, Clock::time_point started_by) {
  v1::Snapshot snapshot;
  snapshot.set_at_ns(at_ns == 0 ? to_ns(Clock::now()) : at_ns);
  for (const RunningProcess& process : processes) {
    if (process.start && *process.start < started_by) {
      (*snapshot.mutable_processes())[process.index()] =
          at_ns == 0 ? process.totals(true) : totals_at(process.counters(), at_ns, process.totals());
    }
  }
  return snapshot;
}

v1::Report report_on(const Processes& processes) {
  v1::Report report;
  if (auto probe = take_probe_reading(processes, &ProbeCounters::run)) {
    *report.mutable_probe() = *std::move(probe);
  }
  std::set<std::uint64_t> heard;
  std::uint64_t key_agreements = 0;
  for (const RunningProcess& process : processes) {
    process.add_readings(*report.mutable_readings());
    heard.insert(process.heard().begin(), process.heard().end());
    key_agreements |= process.counters().key_agreements;
  }
  heard.erase(0);
  report.mutable_heard()->Assign(heard.begin(), heard.end());
  for (const v1::KeyAgreement agreement : {v1::KEY_AGREEMENT_DH, v1::KEY_AGREEMENT_ECDH}) {
    if ((key_agreements >> agreement & 1U) != 0) {
      report.add_key_agreements(agreement);
    }
  }
  return report;
}

v1::HostResult sum_up(const Processes& processes) {
  v1::HostResult result;
  const v1::Totals totals = traffic_of(processes);
  result.set_tap_packets_sent(totals.packets_sent());
  result.set_tap_packets_received(totals.packets_received());
  result.set_tap_bytes_sent(totals.bytes_sent());
  result.set_tap_bytes_received(totals.bytes_received());
  for (const RunningProcess& process : processes) {
    add_buffers(process.counters(), result);
  }
  return result;
}

}  // namespace discobench
