#include "common/figures/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "common/figures/numbers.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

/// An agent reads a little after each instant that is due, so a total is taken to grow evenly between
/// readings.
template <typename Readings, typename Instant, typename Total>
double total_at(const Readings& readings, std::int64_t at_ns, Instant instant_of, Total total_of) {
  const auto next =
      static_cast<int>(std::ranges::upper_bound(readings, at_ns, {}, instant_of) - readings.begin());
  if (next == 0 || next == readings.size()) {
    return number(total_of(std::max(0, next - 1)));
  }
  const auto from_ns = std::invoke(instant_of, readings[next - 1]);
  return std::lerp(number(total_of(next - 1)), number(total_of(next)),
                   number(at_ns - from_ns) / number(std::invoke(instant_of, readings[next]) - from_ns));
}

v1::IntervalResult interval_of(const v1::Timeline& timeline, std::int64_t from_ns, std::int64_t to_ns,
                               Slowdown slowdown) {
  const auto& samples = timeline.samples();
  const auto at = [&](std::int64_t ns, std::uint64_t (*total)(const v1::Snapshot&)) {
    return static_cast<std::uint64_t>(std::llround(
        total_at(samples, ns, &v1::Snapshot::at_ns, [&](int place) { return total(samples[place]); })));
  };
  const auto grown = [&](auto total) { return growth(at(from_ns, total), at(to_ns, total)); };
  v1::IntervalResult interval;
  interval.set_matches(at(to_ns, [](const v1::Snapshot& one) { return one.matches().living(); }));
  interval.set_matches_stale(at(to_ns, [](const v1::Snapshot& one) { return one.matches().stale(); }));
  interval.set_bytes_sent(grown([](const v1::Snapshot& one) { return one.totals().bytes_sent(); }));
  interval.set_bytes_received(grown([](const v1::Snapshot& one) { return one.totals().bytes_received(); }));
  interval.set_network_bytes(grown([](const v1::Snapshot& one) { return one.network_bytes(); }));
  interval.set_cpu_s(number(grown([](const v1::Snapshot& one) { return one.totals().cpu_ns(); })) / 1e9);
  const v1::Snapshot& nearest = *std::ranges::min_element(
      samples, {}, [&](const v1::Snapshot& one) { return std::abs(one.at_ns() - to_ns); });
  if (nearest.totals().has_rss_bytes()) {
    interval.set_rss_bytes(nearest.totals().rss_bytes());
  }
  // A sample is a little late for the interval that it ends.
  const std::int64_t slack_ns = timeline.step_ns() / 2;
  for (const v1::Snapshot& one : samples) {
    const std::uint64_t round_trip_ns = one.probe().longest_round_trip_ns();
    if (round_trip_ns > 0 && one.at_ns() > from_ns + slack_ns && one.at_ns() <= to_ns + slack_ns) {
      interval.set_probe_latency_max_us(
          std::max(interval.probe_latency_max_us(), one_way_us(round_trip_ns, slowdown)));
    }
  }
  return interval;
}

bool all_have_one(const std::vector<HostTimeline>& hosts) {
  return !hosts.empty() && std::ranges::none_of(hosts, [](const HostTimeline& one) {
    return one.timeline->samples().empty() || one.timeline->network_bytes().empty();
  });
}

}  // namespace

std::vector<v1::IntervalResult> intervals_of(const std::vector<HostTimeline>& hosts, Slowdown slowdown) {
  std::vector<v1::IntervalResult> intervals;
  if (!all_have_one(hosts)) {
    return intervals;
  }
  std::int64_t step_ns = 1;
  std::int64_t end_ns = 0;
  for (const HostTimeline& one : hosts) {
    step_ns = std::max(step_ns, one.timeline->step_ns());
    end_ns = std::max(end_ns, one.timeline->samples().rbegin()->at_ns());
  }
  for (std::int64_t from_ns = 0; from_ns < end_ns; from_ns += step_ns) {
    const std::int64_t to_ns = std::min(from_ns + step_ns, end_ns);
    for (const HostTimeline& one : hosts) {
      v1::IntervalResult& interval =
          intervals.emplace_back(interval_of(*one.timeline, from_ns, to_ns, slowdown));
      interval.set_time_s(modelled_seconds(to_ns, slowdown));
      interval.set_span_s(modelled_seconds(to_ns - from_ns, slowdown));
      interval.set_host(one.host);
    }
  }
  return intervals;
}

v1::SystemResult network_figures(const std::vector<HostTimeline>& hosts, Slowdown slowdown) {
  v1::SystemResult figures;
  if (!all_have_one(hosts)) {
    return figures;
  }
  std::int64_t end_ns = 0;
  for (const HostTimeline& one : hosts) {
    end_ns = std::max(end_ns, *one.timeline->network_at_ns().rbegin());
  }
  const std::int64_t step_ns = slowdown.real(shortest_interval).count();
  // The total, and the most for each second.
  const auto follow = [&](auto totals_of) {
    double peak = 0;
    double before = 0;
    for (std::int64_t to_ns = step_ns; to_ns - step_ns <= end_ns; to_ns += step_ns) {
      double all = 0;
      for (const HostTimeline& one : hosts) {
        const auto& totals = totals_of(*one.timeline);
        all += totals.empty() ? 0
                              : total_at(one.timeline->network_at_ns(), to_ns, std::identity(),
                                         [&](int place) { return totals[place]; });
      }
      peak = std::max(peak, all - std::exchange(before, all));
    }
    return std::pair(before, std::round(peak / shortest_interval.seconds()));
  };
  const auto [bytes, peak] = follow([](const v1::Timeline& one) -> auto& { return one.network_bytes(); });
  figures.set_network_bytes(bytes);
  figures.set_network_peak_bytes_per_s(peak);
  figures.set_network_peak_packets_per_s(
      follow([](const v1::Timeline& one) -> auto& { return one.network_packets(); }).second);
  return figures;
}

}  // namespace discobench
