#include "monitor/results/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

bool belongs(const v1::ParticipantResult& participant, const Metric& metric) {
  if (is_sibling(participant) && metric.options.clock() != v1::Metric::DURATION) {
    return false;
  }
  if (metric.options.of_robots() && !participant.has_robot()) {
    return false;
  }
  switch (metric.over) {
    case Over::joiners:
      return participant.role() == v1::ROLE_JOINER && participant.matches_expected() > 0;
    case Over::servers:
      return participant.role() == v1::ROLE_SERVER && !participant.has_started_in_step();
    case Over::group:
      return is_measured(participant) && metric.name == in_group(participant.group(), metric.field->name());
    default:
      return is_measured(participant);
  }
}

std::vector<std::string> names_of_groups(const v1::Settings& settings) {
  std::vector<std::string> names;
  for (std::uint32_t group = 0; !settings.groups().empty() && group < group_count(settings); ++group) {
    names.push_back(group_name(settings, group));
  }
  return names;
}

std::optional<v1::Spread> single(const Value& value) {
  if (value == Value{}) {
    return std::nullopt;
  }
  v1::Spread spread;
  spread.set_min(std::get<double>(value));
  spread.set_median(spread.min());
  spread.set_max(spread.min());
  return spread;
}

/// Each figure of an exchange comes from the side that measures it.
std::optional<v1::Spread> sum_of(const Metric& metric,
                                 const std::vector<v1::ParticipantResult>& participants) {
  std::optional<v1::Spread> spread;
  for (const v1::ParticipantResult& participant : participants) {
    if (const Value value = value_of(participant, metric.field); value != Value{}) {
      spread = single(std::get<double>(value) + (spread ? spread->max() : 0));
    }
  }
  return spread;
}

std::optional<v1::Spread> spread_among(std::vector<double> values) {
  if (values.empty()) {
    return std::nullopt;
  }
  v1::Spread spread;
  spread.set_min(std::ranges::min(values));
  spread.set_max(std::ranges::max(values));
  spread.set_median(median(std::move(values)));
  return spread;
}

/// Nothing unless every member of the group has a value: the rest would be the lucky ones.
std::optional<v1::Spread> spread_of(const Metric& metric,
                                    const std::vector<v1::ParticipantResult>& participants) {
  if (metric.over == Over::exchange) {
    return sum_of(metric, participants);
  }
  std::vector<double> values;
  for (const v1::ParticipantResult& participant : participants) {
    if (belongs(participant, metric)) {
      const Value value = value_of(participant, metric.field);
      if (value == Value{}) {
        return std::nullopt;
      }
      values.push_back(std::get<double>(value));
    }
  }
  return spread_among(std::move(values));
}

/// Over the steps that have it.
std::optional<v1::Spread> spread_over_steps(const Metric& metric, const v1::Run& run) {
  std::vector<double> values;
  for (const v1::StepResult& step : run.steps()) {
    if (const Value value = value_of(step, metric.field); value != Value{}) {
      values.push_back(std::get<double>(value));
    }
  }
  return spread_among(std::move(values));
}

std::optional<v1::Spread> median_over(const Metric& metric, const std::vector<const v1::Run*>& runs) {
  std::vector<double> mins;
  std::vector<double> medians;
  std::vector<double> maxes;
  const auto add = [&](double min, double middle, double max) {
    mins.push_back(min);
    medians.push_back(middle);
    maxes.push_back(max);
  };
  // What a server did until the timeout is all that there is to show when no run has completed.
  const bool with_stalls =
      metric.over == Over::servers && std::ranges::all_of(runs, [](const v1::Run* run) {
        return run->status() == v1::STATUS_INCOMPLETE && run->metrics().contains("server_bytes_sent");
      });
  for (const v1::Run* run : runs) {
    const auto found = run->metrics().find(metric.name);
    if ((run->status() == v1::STATUS_COMPLETE || with_stalls) && found != run->metrics().end()) {
      add(found->second.min(), found->second.median(), found->second.max());
    } else if (metric.options.window() == v1::Metric::TIME) {
      const double worst = metric.options.higher_is_better() ? -infinity : infinity;
      add(worst, worst, worst);
    }
  }
  if (maxes.empty() || std::isinf(median(maxes))) {
    return std::nullopt;
  }
  v1::Spread spread;
  spread.set_min(median(mins));
  spread.set_median(median(medians));
  spread.set_max(median(maxes));
  return spread;
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (!text.empty() && std::ranges::find(texts, text) == texts.end()) {
    texts.push_back(text);
  }
}

PointSummary summarise_point(const v1::Point& point, const std::vector<const v1::Run*>& runs) {
  PointSummary summary;
  summary.point = &point;
  std::vector<std::string> reasons;
  add_once(reasons, point.skipped());
  std::vector<const v1::Run*> findings;
  std::vector<double> times_s;
  for (const v1::Run* run : runs) {
    add_once(reasons, run->reason());
    summary.runs_skipped += run->status() == v1::STATUS_SKIPPED ? 1 : 0;
    summary.runs_invalid += run->status() == v1::STATUS_INVALID ? 1 : 0;
    if (!is_finding(*run)) {
      continue;
    }
    findings.push_back(run);
    add_once(summary.causes, run->diagnosis().cause());
    summary.runs_complete += run->status() == v1::STATUS_COMPLETE ? 1 : 0;
    summary.runs_saturated += run->saturated() ? 1 : 0;
    summary.runs_disturbed += is_disturbed(*run) ? 1 : 0;
    if (run->has_matches_lost()) {
      summary.peers_lost = std::max(summary.peers_lost.value_or(0), run->peers_lost());
      summary.matches_lost = std::max(summary.matches_lost.value_or(0), run->matches_lost());
    }
    for (const int agreement : run->key_agreements()) {
      add_once(summary.key_agreements, spelling(static_cast<v1::KeyAgreement>(agreement)));
    }
    times_s.push_back(time_of(*run));
  }
  summary.runs = static_cast<unsigned>(findings.size());
  summary.warnings = merge_warnings({&summary.point, 1}, findings);
  summary.skips = skips_of(point, runs);
  summary.reason = join(reasons, "; ");
  if (!times_s.empty() && std::isfinite(std::ranges::max(times_s))) {
    summary.worst_time_s = std::ranges::max(times_s);
  }
  summary.time_spread = spread_of_times(point.settings(), times_s);
  for (const Metric* metric : metrics_of(point.settings().test(), names_of_groups(point.settings()))) {
    if (auto spread = median_over(*metric, findings)) {
      summary.metrics[metric->name] = *std::move(spread);
    }
  }
  return summary;
}

}  // namespace

v1::Test test_of(const v1::Campaign& campaign) {
  return campaign.points().empty() ? v1::TEST_DISCOVERY : campaign.points(0).settings().test();
}

std::vector<const Metric*> metrics_of(v1::Test test, const std::vector<std::string>& groups) {
  std::vector<const Metric*> all;
  const auto add = [&](const Metric& metric) { all.push_back(&metric); };
  std::ranges::for_each(metrics(test), add);
  for (const std::string& group : groups) {
    std::ranges::for_each(group_metrics(group), add);
  }
  return all;
}

bool is_among_first(const v1::ParticipantResult& participant) {
  return participant.role() != v1::ROLE_SERVER && participant.role() != v1::ROLE_JOINER &&
         participant.role() != v1::ROLE_NEWCOMER;
}

bool is_measured(const v1::ParticipantResult& participant) {
  return is_among_first(participant) && participant.role() != v1::ROLE_BYSTANDER;
}

double time_of(const v1::Run& run) {
  const auto time = run.metrics().find("discovery_time_s");
  return run.status() == v1::STATUS_COMPLETE && time != run.metrics().end() ? time->second.max() : infinity;
}

std::optional<double> figure_in(const v1::Run& run, const std::string& column) {
  const Metric* metric = find_metric(column);
  const auto found = metric == nullptr ? run.metrics().end() : run.metrics().find(metric->name);
  if (found == run.metrics().end()) {
    return std::nullopt;
  }
  const v1::Spread& spread = found->second;
  return column.ends_with("_min") ? spread.min() : column.ends_with("_max") ? spread.max() : spread.median();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void summarise_run(v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
                   const v1::Settings& settings, const v1::SystemResult& system) {
  run.set_participants_complete(static_cast<std::uint32_t>(std::ranges::count_if(
      participants, [](const auto& one) { return one.complete() && is_among_first(one); })));
  run.clear_metrics();
  for (const Metric* one : metrics_of(settings.test(), names_of_groups(settings))) {
    const Metric& metric = *one;
    const bool meaningful = run.status() == v1::STATUS_COMPLETE ||
                            (run.status() == v1::STATUS_INCOMPLETE &&
                             (metric.options.window() == v1::Metric::RUN || metric.over == Over::servers));
    if (!meaningful) {
      continue;
    }
    if (auto spread = metric.over == Over::system  ? single(value_of(system, metric.field))
                      : metric.over == Over::steps ? spread_over_steps(metric, run)
                                                   : spread_of(metric, participants)) {
      (*run.mutable_metrics())[metric.name] = *std::move(spread);
    }
  }
}

std::vector<PointSummary> summarise_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  std::map<const v1::Point*, std::vector<const v1::Run*>> runs_of;
  for (const v1::Run& run : runs) {
    runs_of[&point_of(campaign, run)].push_back(&run);
  }
  std::vector<PointSummary> summaries;
  for (const v1::Point& point : campaign.points()) {
    if (!campaign.has_search() || runs_of.contains(&point)) {
      summaries.push_back(summarise_point(point, runs_of[&point]));
    }
  }
  return summaries;
}

std::size_t runs_planned(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  std::size_t planned = 0;
  for (const v1::Point& point : campaign.points()) {
    planned += point.skipped().empty() ? point.settings().repetitions() : 0;
  }
  return planned - std::ranges::count_if(runs, [&](const v1::Run& run) {
           return run.status() == v1::STATUS_SKIPPED && point_of(campaign, run).skipped().empty();
         });
}

bool shares_processes(const v1::Settings& settings) {
  const auto shares = [](const v1::Settings& one) { return one.participants_per_process() > 1; };
  return shares(settings) || std::ranges::any_of(settings.groups(), shares);
}

std::string cost_bearer(const v1::Campaign& campaign) {
  return std::ranges::any_of(campaign.points(), shares_processes, &v1::Point::settings) ? "process"
                                                                                        : "participant";
}

std::vector<PointSummary> best_over_bursts(const std::vector<PointSummary>& summaries) {
  const auto rate = [](const PointSummary& summary) {
    const auto found = summary.metrics.find("mbit_per_s");
    return found == summary.metrics.end() ? -infinity : found->second.median();
  };
  std::vector<PointSummary> best;
  std::map<std::string, std::size_t> places;
  for (const PointSummary& summary : summaries) {
    v1::Settings rest = summary.point->settings();
    rest.clear_burst();
    rest.clear_burst_interval();
    const auto [place, added] = places.emplace(rest.SerializeAsString(), best.size());
    if (added) {
      best.push_back(summary);
    } else if (rate(summary) > rate(best[place->second])) {
      best[place->second] = summary;
    }
  }
  return best;
}

std::vector<const Field*> axes_of(const v1::Campaign& campaign) {
  std::vector<const Field*> axes;
  for (const std::string& name : campaign.axes()) {
    if (const Field* key = find_key(name)) {
      axes.push_back(key);
    }
  }
  if (axes.empty()) {
    const bool fleet = !campaign.points().empty() && campaign.points(0).settings().robots() > 0;
    axes.push_back(find_key(is_exchange(test_of(campaign)) ? "sample_size"
                            : fleet                        ? "robots"
                                                           : "participants"));
  }
  return axes;
}

const v1::Point& point_of(const v1::Campaign& campaign, const v1::Run& run) {
  if (run.point() == 0 || run.point() > static_cast<std::uint32_t>(campaign.points_size())) {
    throw bad_input("results.db is damaged: run " + std::to_string(run.id()) + " belongs to no point");
  }
  return campaign.points(static_cast<int>(run.point()) - 1);
}

std::vector<std::string> describe_gaps(const v1::Diagnosis& diagnosis) {
  std::vector<std::string> lines;
  for (const v1::Diagnosis::Gap& gap : diagnosis.gaps()) {
    lines.push_back(fmt::format("{} with {}: {} ({})", gap.host(), gap.peer_host(), gap.matches_missing(),
                                gap.example()));
  }
  return lines;
}

std::vector<std::string> describe_log_groups(const v1::Run& run) {
  std::vector<std::string> lines;
  for (const v1::LogGroup& group : run.log_groups()) {
    lines.push_back(fmt::format("{} from {}: {}", count_of(group.lines(), "line"),
                                count_of(group.participants(), "participant"), group.text()));
  }
  return lines;
}

}  // namespace discobench
