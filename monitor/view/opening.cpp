#include "monitor/view/opening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/advice/decision.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/ranking.hpp"
#include "monitor/view/remarks.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

constexpr std::size_t most_named = 4;

void say_what(const ViewSource& source, v1::View& view) {
  const Field* key = source.size_key();
  std::set<double> sizes;
  for (const PointSummary& summary : source.summaries) {
    if (summary.runs > 0) {
      sizes.insert(size_at(key, summary));
    }
  }
  if (sizes.empty()) {
    return;
  }
  std::vector<std::string> names;
  std::ranges::transform(source.other_axes(), std::back_inserter(names), &Field::name);
  say(view,
      fmt::format("This campaign measured {} with {} on {}{}.", spelling(source.test),
                  source.sizes_in_words(*sizes.begin(), *sizes.rbegin()), source.campaign.lab(),
                  names.empty() ? "" : ", for each value of " + abridged_list(names, most_named, ", ")));
}

void say_failures(const ViewSource& source, v1::View& view) {
  std::map<std::string, std::vector<const v1::Run*>> by_cause;
  std::size_t failed = 0;
  for (const v1::Run& run : source.runs) {
    if (run.status() == v1::STATUS_INCOMPLETE) {
      by_cause[run.diagnosis().cause()].push_back(&run);
      ++failed;
    }
  }
  if (failed == 0) {
    return;
  }
  const auto& [cause, runs] =
      *std::ranges::max_element(by_cause, {}, [](const auto& one) { return one.second.size(); });
  const v1::Run& run = *runs.front();
  const std::string& evidence = run.diagnosis().evidence();
  say(view,
      fmt::format("{} of {} did not complete. {}{}. At {}: {}.", failed,
                  count_of(std::ranges::count_if(source.runs, is_finding), "run"),
                  runs.size() == failed ? "The cause: " : fmt::format("The cause in {}: ", runs.size()),
                  cause.empty() ? spelling(v1::CAUSE_UNKNOWN) : cause,
                  in_words(source.axes, point_of(source.campaign, run).settings()),
                  evidence.empty() ? run.reason() : evidence),
      source.campaign.has_search() ? Tone::none : Tone::bad);
}

void say_limits(const ViewSource& source, v1::View& view) {
  std::vector<std::string> parts;
  for (const Series& series : series_of(source.campaign)) {
    const Limit limit = find_limit(series, source.runs, source.campaign.search());
    const std::string size =
        limit.holds_up_to ? source.sizes_in_words(limit.holds_up_to->size, limit.holds_up_to->size) : "none";
    if (limit.sizes_tried > 0) {
      parts.push_back((limit.holds_up_to && !(limit.smallest_failing && limit.finished) ? "at least " : "") +
                      size + (series.name.empty() ? "" : " with " + series.name));
    }
  }
  if (!parts.empty()) {
    say(view, fmt::format("What fits within {} s: {}.", format_number(source.campaign.search().budget_s()),
                          abridged_list(parts, most_named, "; ")));
  }
}

void say_unrecovered(const ViewSource& source, v1::View& view) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> runs_of;  // By point and line
  for (const v1::Run& run : source.runs) {
    for (const v1::StepResult& step : run.steps()) {
      if (is_finding(run) && !step.recovered()) {
        ++runs_of[{run.point(), step.line()}];
      }
    }
  }
  std::vector<std::string> parts;
  for (const auto& [place, runs] : runs_of) {
    const v1::Settings& settings = source.campaign.points(static_cast<int>(place.first) - 1).settings();
    parts.push_back(fmt::format("{}, at {}, in {}",
                                describe(settings.steps().at(static_cast<int>(place.second) - 1)),
                                in_words(source.axes, settings), count_of(runs, "run")));
  }
  if (!parts.empty()) {
    say(view, "Did not recover: " + abridged_list(parts, most_named, "; ") + ".", Tone::bad);
  }
}

/// The points that lack runs, though the middleware is not to blame.
void say_unmeasured(const ViewSource& source, v1::View& view) {
  Remarks invalid;
  for (const v1::Run& run : source.runs) {
    if (run.status() == v1::STATUS_INVALID) {
      invalid.add(run.reason(), run.point());
    }
  }
  Remarks skipped;
  for (const PointSummary& summary : source.summaries) {
    if (summary.skipped()) {
      skipped.add(summary.reason, summary.point->id());
    }
  }
  for (const auto& [lead, remarks] :
       {std::pair{"Invalid, and not counted: ", &invalid}, {"Skipped: ", &skipped}}) {
    if (const std::vector<std::string> lines = remarks->lines(SIZE_MAX); !lines.empty()) {
      say(view, lead + abridged_list(lines, most_named, "; ") + ".", Tone::warn);
    }
  }
}

/// A metric's largest value in any run, complete or not.
struct Worst {
  const v1::Settings* settings = nullptr;  // Null if no run has it
  double value = 0;
};

Worst worst_of(const ViewSource& source, const std::string& metric, bool of_power_on = false) {
  Worst worst;
  for (const v1::Run& run : source.runs) {
    const v1::Settings& settings = point_of(source.campaign, run).settings();
    if (const auto found = run.metrics().find(metric);
        is_finding(run) && found != run.metrics().end() && (!of_power_on || settings.power_on() > 0) &&
        (worst.settings == nullptr || found->second.max() > worst.value)) {
      worst = {&settings, found->second.max()};
    }
  }
  return worst;
}

void say_cuts(const ViewSource& source, v1::View& view) {
  const Worst own = worst_of(source, "own_matches_unreachable");
  if (const Worst worst = own.value > 0 ? own : worst_of(source, "matches_unreachable"); worst.value > 0) {
    say(view,
        fmt::format(
            "Not all could meet: at {}, the layout cuts {:.0f} matches of {} own topics, which no time "
            "here includes.",
            in_words(source.axes, *worst.settings), worst.value, own.value > 0 ? "your" : "ROS 2's"),
        Tone::warn);
  }
}

void say_power_on(const ViewSource& source, v1::View& view) {
  const auto words = [&](const Worst& worst) {
    return fmt::format("{}{}, at {}", format_seconds(worst.value), clock_remark(*worst.settings),
                       in_words(source.axes, *worst.settings));
  };
  if (const Worst wait = worst_of(source, "robot_ready_time_s", true); wait.settings != nullptr) {
    say(view, fmt::format("The longest wait of a robot after its power-on was {}.", words(wait)));
  }
  if (const Worst settling = worst_of(source, "settling_time_s", true); settling.settings != nullptr) {
    say(view, fmt::format("The longest time to settle after the last robot was {}.", words(settling)));
  }
}

void say_data(const ViewSource& source, v1::View& view) {
  const Worst lost = worst_of(source, "data_lost_percent");
  const Worst latency = worst_of(source, "data_latency_p99_us");
  // A crash leaves a run's losses unknown.
  const bool knows_losses = std::ranges::all_of(source.runs, [](const v1::Run& run) {
    return !is_finding(run) ||
           run.metrics().contains("data_lost_percent") == run.metrics().contains("data_latency_p99_us");
  });
  if (lost.value > 0) {
    say(view,
        fmt::format("The worst run lost {} of its samples, at {}.",
                    format_figure("data_lost_percent", lost.value), in_words(source.axes, *lost.settings)),
        Tone::warn);
  }
  if (latency.settings != nullptr) {
    say(view,
        fmt::format("{}The slowest topic's 99th percentile was {}, at {}. `export --per topic` has each.",
                    lost.value == 0 && knows_losses ? "No sample was lost. " : "",
                    format_seconds(latency.value / 1e6), in_words(source.axes, *latency.settings)));
  }
}

void say_recovery(const ViewSource& source, v1::View& view) {
  const v1::Run* worst = nullptr;
  const v1::StepResult* slowest = nullptr;
  for (const v1::Run& run : source.runs) {
    for (const v1::StepResult& step : run.steps()) {
      if (is_finding(run) && step.has_recovery_time_s() &&
          (slowest == nullptr || step.recovery_time_s() > slowest->recovery_time_s())) {
        worst = &run;
        slowest = &step;
      }
    }
  }
  if (slowest != nullptr) {
    const v1::Settings& settings = point_of(source.campaign, *worst).settings();
    say(view, fmt::format("Of the steps that recovered, the slowest took {}{}: {}, at {}.",
                          format_seconds(slowest->recovery_time_s()), clock_remark(settings),
                          describe(settings.steps().at(static_cast<int>(slowest->line()) - 1)),
                          in_words(source.axes, settings)));
  }
}

}  // namespace

void add_opening(const ViewSource& source, v1::View& view) {
  if (source.campaign.has_advice()) {
    const Decision decision = decide(source.campaign, source.runs);
    for (const auto& [text, tone] : decision.sentences) {
      say(view, text, tone);
    }
    *view.add_first_answers() = card_of("ranking", ranking_answer(source.campaign, decision));
    *view.add_first_answers() = card_of("cures", costs_answer(source.campaign));
    point_to_warnings(view);
    return;
  }
  const bool any_complete = std::ranges::any_of(source.summaries, &PointSummary::runs_complete);
  if (!any_complete) {
    say_failures(source, view);
  }
  say_what(source, view);
  if (source.campaign.has_search()) {
    say_limits(source, view);
  } else {
    say_rankings(source, view);
  }
  say_cuts(source, view);
  say_power_on(source, view);
  say_data(source, view);
  say_unrecovered(source, view);
  say_recovery(source, view);
  if (any_complete) {
    say_failures(source, view);
  }
  if (const std::vector<Check> checks = check_thresholds(source.campaign, source.runs); !checks.empty()) {
    const auto met = std::ranges::count_if(checks, &Check::met);
    const auto undecided = std::ranges::count_if(checks, &Check::undecided);
    say(view,
        fmt::format("{} of {} passed{}.", met, count_of(checks.size(), "threshold check"),
                    undecided > 0 ? fmt::format(", with {} undecided", undecided) : ""),
        met == std::ssize(checks) ? Tone::good : Tone::bad);
  }
  say_unmeasured(source, view);
  point_to_warnings(view);
}

}  // namespace discobench
