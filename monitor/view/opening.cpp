// The few sentences that a page opens with: what was measured, what won, what failed and why.
#include <fmt/format.h>

#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

constexpr std::size_t most_named = 4;

const Field* size_key_of(const ViewSource& source) {
  const bool robots = std::ranges::all_of(
      source.summaries, [](const PointSummary& one) { return one.point->settings().has_topology(); });
  return find_key(is_exchange(source.test) ? "sample_size" : robots ? "robots" : "participants");
}

double size_at(const Field* key, const PointSummary& summary) {
  const Value size = value_of(summary.point->settings(), key);
  return size == Value{} ? 0 : std::get<double>(size);
}

std::string sizes_in_words(const ViewSource& source, double from, double to) {
  const auto words = [&](double size) {
    return is_exchange(source.test) ? format_bytes(size) : to_text(size);
  };
  const std::string range = from == to ? words(to) : words(from) + " to " + words(to);
  const std::string& noun = size_key_of(source)->name();
  return is_exchange(source.test) ? "samples of " + range
                                  : range + " " + (to == 1 ? noun.substr(0, noun.size() - 1) : noun);
}

std::vector<const Field*> other_axes(const ViewSource& source) {
  std::vector<const Field*> keys = series_axes(source.campaign);
  std::erase_if(keys, is_size_key);
  return keys;
}

void say_what(const ViewSource& source, v1::View& view) {
  const Field* key = size_key_of(source);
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
  std::ranges::transform(other_axes(source), std::back_inserter(names), &Field::name);
  say(view,
      fmt::format("This campaign measured {} with {} on {}{}.", spelling(source.test),
                  sizes_in_words(source, *sizes.begin(), *sizes.rbegin()), source.campaign.lab(),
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
      source.campaign.has_search() ? "" : "bad");
}

/// A point's figure, as a cost, and the least and the most that its runs gave.
struct Standing {
  const PointSummary* summary;
  double figure;
  double least = infinity;
  double most = -infinity;
};

/// The points on this clock at the largest size at which any has a figure, the best first.
std::vector<Standing> standings(const ViewSource& source, const std::string& clock) {
  const Metric& metric = metrics(source.test).front();
  const double sign = metric.options.higher_is_better() ? -1 : 1;
  const Field* key = size_key_of(source);
  std::map<double, std::vector<Standing>> by_size;
  for (const PointSummary& summary : source.summaries) {
    if (const auto found = summary.metrics.find(metric.name);
        found != summary.metrics.end() && clock_of(summary.point->settings()) == clock) {
      by_size[size_at(key, summary)].push_back({&summary, sign * metric.headline(found->second)});
    }
  }
  std::vector<Standing> all = by_size.empty() ? std::vector<Standing>() : by_size.rbegin()->second;
  std::ranges::stable_sort(all, {}, &Standing::figure);
  for (const v1::Run& run : source.runs) {
    const auto own =
        std::ranges::find(all, run.point(), [](const Standing& one) { return one.summary->point->id(); });
    if (const auto found = run.metrics().find(metric.name); own != all.end() && is_finding(run)) {
      const double cost = found == run.metrics().end() ? infinity : sign * metric.headline(found->second);
      own->least = std::min(own->least, cost);
      own->most = std::max(own->most, cost);
    }
  }
  return all;
}

void say_who_won(const ViewSource& source, const std::string& clock, v1::View& view) {
  const std::vector<Standing> all = standings(source, clock);
  if (all.empty()) {
    return;
  }
  const Metric& metric = metrics(source.test).front();
  const auto name = [&](const Standing& one) {
    return in_words(other_axes(source), one.summary->point->settings());
  };
  const auto figure = [&](const Standing& one) {
    return format_figure(metric.options, std::abs(one.figure));
  };
  const double size = size_at(size_key_of(source), *all[0].summary);
  const std::string what = source.test == v1::TEST_DISCOVERY ? "discovery time"
                           : source.test == v1::TEST_LATENCY ? "median latency"
                                                             : "throughput";
  const std::string at =
      "With " + sizes_in_words(source, size, size) + (clock == "real" ? "" : ", on the " + clock + " clock");
  if (all.size() == 1) {
    say(view, fmt::format("{}, the {} was {}{}.", at, what, figure(all[0]),
                          name(all[0]).empty() ? "" : ", for " + name(all[0])));
    return;
  }
  const std::string doubt =
      all[0].summary->runs < 2 || all[1].summary->runs < 2 ? " One run is too few to be sure of the order."
      : all[0].most >= all[1].least
          ? " The runs of the best overlap with those of " + name(all[1]) + ", so their order may be chance."
          : "";
  say(view, fmt::format("{}, the best {} was {}, for {}. The worst was {}, for {}.{}", at, what,
                        figure(all[0]), name(all[0]), figure(all.back()), name(all.back()), doubt));
}

void say_limits(const ViewSource& source, v1::View& view) {
  std::vector<std::string> parts;
  for (const Series& series : series_of(source.campaign)) {
    const Limit limit = find_limit(series, source.runs, source.campaign.search());
    const std::string size =
        limit.holds_up_to ? sizes_in_words(source, limit.holds_up_to->size, limit.holds_up_to->size) : "none";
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

void say(v1::View& view, const std::string& text, const std::string& tone) {
  v1::View::Sentence& sentence = *view.add_opening();
  sentence.set_text(text);
  sentence.set_tone(tone);
}

void point_to_warnings(v1::View& view) {
  if (!view.warnings().empty()) {
    say(view, "Read " + count_of(view.warnings_size(), "warning") + " below before you quote these figures.",
        "warn");
  }
}

void add_opening(const ViewSource& source, v1::View& view) {
  const bool any_complete = std::ranges::any_of(source.summaries, &PointSummary::runs_complete);
  if (!any_complete) {
    say_failures(source, view);
  }
  say_what(source, view);
  if (source.campaign.has_search()) {
    say_limits(source, view);
  } else {
    std::ranges::for_each(clock_names, [&](const char* clock) { say_who_won(source, clock, view); });
  }
  say_recovery(source, view);
  if (any_complete) {
    say_failures(source, view);
  }
  if (const std::vector<Check> checks = check_thresholds(source.campaign, source.runs); !checks.empty()) {
    const auto met = std::ranges::count_if(checks, &Check::met);
    say(view, fmt::format("{} of {} passed.", met, count_of(checks.size(), "threshold check")),
        met == std::ssize(checks) ? "good" : "bad");
  }
  Remarks skipped;
  for (const PointSummary& summary : source.summaries) {
    if (summary.skipped()) {
      skipped.add(summary.reason, summary.point->id());
    }
  }
  if (const std::vector<std::string> lines = skipped.lines(SIZE_MAX); !lines.empty()) {
    say(view, "Skipped: " + abridged_list(lines, most_named, "; ") + ".", "warn");
  }
  point_to_warnings(view);
}

}  // namespace discobench
