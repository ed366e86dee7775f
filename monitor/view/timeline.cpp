#include "monitor/view/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

/// The sums over the hosts at one time.
struct Moment {
  double time_s = 0;
  double matches = 0;
  double network_bytes_per_s = 0;
  double bytes_sent_per_s = 0;
  double cpu_percent = 0;
  double rss_bytes = 0;
  double matches_stale = 0;
  double probe_latency_us = std::nan("");
};

std::vector<Moment> moments_of(const std::vector<v1::IntervalResult>& intervals) {
  std::vector<Moment> moments;
  for (const v1::IntervalResult& one : intervals) {
    if (moments.empty() || moments.back().time_s != one.time_s()) {
      moments.push_back({one.time_s()});
    }
    Moment& moment = moments.back();
    moment.matches += static_cast<double>(one.matches());
    moment.network_bytes_per_s += static_cast<double>(one.network_bytes()) / one.span_s();
    moment.bytes_sent_per_s += static_cast<double>(one.bytes_sent()) / one.span_s();
    moment.cpu_percent += 100 * one.cpu_s() / one.span_s();
    moment.matches_stale += static_cast<double>(one.matches_stale());
    moment.probe_latency_us =
        one.has_probe_latency_max_us() ? one.probe_latency_max_us() : moment.probe_latency_us;
    moment.rss_bytes += one.has_rss_bytes() ? static_cast<double>(one.rss_bytes()) : std::nan("");
  }
  return moments;
}

}  // namespace

v1::RunTimeline::Line line_of(const std::string& label, const std::vector<double>& values,
                              const ColumnType& type) {
  v1::RunTimeline::Line line;
  line.set_label(label);
  for (const v1::View::Unit& unit : units_of(type)) {
    if (!line.has_unit() || std::ranges::any_of(values, [&](double value) { return value >= unit.size(); })) {
      *line.mutable_unit() = unit;
    }
  }
  std::ranges::for_each(values, [&](double value) { line.add_values(std::round(value)); });
  return line;
}

std::optional<v1::RunTimeline> timeline_of(const Store& store, const v1::Run& run) {
  const std::vector<Moment> moments = moments_of(store.intervals(run));
  if (moments.empty()) {
    return std::nullopt;
  }
  v1::RunTimeline timeline;
  for (const Moment& moment : moments) {
    timeline.add_times_s(as_exported(moment.time_s));
  }
  const auto add = [&](const char* label, double Moment::* figure, const ColumnType& type) {
    std::vector<double> values;
    std::ranges::transform(moments, std::back_inserter(values), figure);
    *timeline.add_lines() = line_of(label, values, type);
  };
  add("Matches", &Moment::matches, as::figure);
  if (!run.steps().empty()) {
    add("Stale matches", &Moment::matches_stale, as::figure);
  }
  if (run.metrics().contains("probe_gap_s")) {
    add("Longest latency of the probe", &Moment::probe_latency_us, as::microseconds);
    timeline.mutable_lines()->rbegin()->set_has_gaps(true);
  }
  add("On the network", &Moment::network_bytes_per_s, as::bytes_per_second);
  add("Payload sent", &Moment::bytes_sent_per_s, as::bytes_per_second);
  add("CPU use, of one core", &Moment::cpu_percent, as::percent);
  add("Resident memory", &Moment::rss_bytes, as::bytes);
  for (const v1::StepResult& step : run.steps()) {
    v1::RunTimeline::Band& band = *timeline.add_bands();
    band.set_label(std::string(trim(spelling(step.action()) + " " + step.target())));
    band.set_from_s(step.time_s());
    band.set_return_s(step.time_s() +
                      (step.action() == v1::STEP_ACTION_WAIT ? 0 : std::min(step.for_s(), step.span_s())));
    band.set_to_s(step.time_s() + step.span_s());
    band.set_failed(!step.recovered());
  }
  return timeline;
}

}  // namespace discobench
