#include "agent/run/sampler.hpp"

#include <algorithm>

#include "agent/run/run_clock.hpp"

namespace discobench {
namespace {

void add_traffic(const v1::Totals& more, v1::Totals& sum) {
  sum.set_bytes_sent(sum.bytes_sent() + more.bytes_sent());
  sum.set_bytes_received(sum.bytes_received() + more.bytes_received());
  sum.set_packets_sent(sum.packets_sent() + more.packets_sent());
  sum.set_packets_received(sum.packets_received() + more.packets_received());
}

void add_matches(const Counters& counters, bool departing, v1::Snapshot::Matches& sum) {
  sum.set_living(sum.living() + living_matches(counters));
  sum.set_stale(sum.stale() + counters.matches_stale);
  sum.set_stale_earlier(sum.stale_earlier() + counters.matches_stale_earlier);
  sum.set_lost(sum.lost() + counters.matches_lost);
  sum.set_lost_earlier(sum.lost_earlier() + counters.matches_lost_earlier);
  sum.set_lost_otherwise(sum.lost_otherwise() + (departing ? 0 : counters.matches_lost_otherwise.load()));
  sum.set_unidentified(sum.unidentified() + counters.matches_unidentified);
  sum.set_peers(sum.peers() + counters.peers_found + counters.peers_authenticated);
  sum.set_departing_left(sum.departing_left() + counters.departing_left);
  sum.set_dropped_ns(std::max(sum.dropped_ns(), static_cast<std::int64_t>(counters.dropped_ns)));
}

}  // namespace

void Sampler::set_cut_off(bool cut_off) {
  if (network_) {
    network_->set_cut_off(cut_off, probe_frame_bytes());
  }
}

v1::Snapshot Sampler::take(Depth depth, Window window) {
  const Clock::time_point now = run_now();
  v1::Snapshot snapshot;
  snapshot.set_at_ns(to_ns(now));
  if (depth >= Depth::network && network_) {
    const NetworkMeter::Sent sent = network_->sent(probe_frame_bytes());
    snapshot.set_network_bytes(sent.bytes);
    snapshot.set_network_packets(sent.packets);
  }
  v1::Totals& totals = *snapshot.mutable_totals();
  for (const RunningProcess& process : processes_) {
    for (const Gauge& gauge : process.gauges) {
      add_traffic(traffic_of(gauge.counters), totals);
    }
    for (const Member& member : process.members) {
      if (!process.removed) {
        add_matches(member.counters, process.departing, *snapshot.mutable_matches());
      }
    }
  }
  if (depth >= Depth::cpu) {
    totals.set_cpu_ns(cpu_ns());
  }
  if (depth >= Depth::memory) {
    totals.set_rss_bytes(0);
    for (const RunningProcess& process : processes_) {
      for (const Gauge& gauge : process.gauges) {
        totals.set_rss_bytes(totals.rss_bytes() +
                             (process.start && *process.start <= now ? gauge.resident_bytes() : 0));
      }
    }
  }
  if (auto probe = window == nullptr ? std::nullopt : read_probe(window)) {
    *snapshot.mutable_probe() = *std::move(probe);
  }
  return snapshot;
}

v1::Snapshot Sampler::take_by_process(Clock::time_point at, Clock::time_point started_by) {
  v1::Snapshot snapshot = take(Depth::network, &ProbeCounters::phase);
  for (const RunningProcess& process : processes_) {
    for (const Gauge& gauge : process.gauges) {
      const v1::Totals now = gauge.totals();
      snapshot.mutable_totals()->set_cpu_ns(snapshot.totals().cpu_ns() + now.cpu_ns());
      if (process.start && *process.start < started_by && !process.removed) {
        (*snapshot.mutable_processes())[gauge.index] = totals_at(gauge.counters, to_ns(at), now);
      }
    }
  }
  return snapshot;
}

void Sampler::add_memory(v1::Snapshot& snapshot) {
  for (RunningProcess& process : processes_) {
    for (Gauge& gauge : process.gauges) {
      if (const auto found = snapshot.mutable_processes()->find(gauge.index);
          found != snapshot.mutable_processes()->end()) {
        found->second.clear_rss_bytes();
        found->second.MergeFrom(gauge.note_memory());
      }
    }
  }
}

std::optional<v1::ProbeReading> Sampler::read_probe(Window window) const {
  for (const RunningProcess& process : processes_) {
    ProbeCounters& probe = process.members.front().counters.probe;
    if (const std::uint64_t answered_ns = probe.answered_ns; answered_ns != 0) {
      v1::ProbeReading reading;
      reading.set_median_round_trip_ns(probe.median_round_trip_ns);
      reading.set_longest_round_trip_ns((probe.*window).round_trip_ns.exchange(0));
      reading.set_longest_gap_ns(
          std::max((probe.*window).gap_ns.exchange(0), to_ns(run_now()) - answered_ns));
      return reading;
    }
  }
  return std::nullopt;
}

std::uint64_t Sampler::cpu_ns() const {
  std::uint64_t ns = 0;
  for (const RunningProcess& process : processes_) {
    for (const Gauge& gauge : process.gauges) {
      ns += gauge.totals().cpu_ns();
    }
  }
  return ns;
}

std::uint64_t Sampler::probe_frame_bytes() const {
  std::uint64_t bytes = 0;
  for (const RunningProcess& process : processes_) {
    bytes += process.counters().probe.frame_bytes_sent;
  }
  return bytes;
}

v1::Totals traffic_in(const v1::Snapshot& snapshot) {
  v1::Totals sum;
  for (const auto& entry : snapshot.processes()) {
    add_traffic(entry.second, sum);
  }
  return sum;
}

}  // namespace discobench
