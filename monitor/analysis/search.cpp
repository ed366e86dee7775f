#include "monitor/analysis/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// Indexes into the trials. One before the first and one past the last stand for "none".
struct Bounds {
  std::ptrdiff_t safe = -1;  // The last that holds before the first that fails or is undecided
  std::ptrdiff_t first_failing = 0;
  std::ptrdiff_t last_holding = -1;
};

Bounds bounds_of(std::span<const Trial> trials) {
  Bounds bounds;
  bounds.first_failing =
      std::ranges::find_if(trials, [](const Trial& one) { return one.outcome >= Outcome::undecided; }) -
      trials.begin();
  for (std::ptrdiff_t i = 0; i < std::ssize(trials); ++i) {
    if (trials[i].outcome == Outcome::holds) {
      bounds.last_holding = i;
      bounds.safe = i < bounds.first_failing ? i : bounds.safe;
    }
  }
  return bounds;
}

bool is_in_modelled_lab(const Trial& trial) {
  return is_modelled(trial.point->settings()) || has_links(trial.point->settings());
}

/// A missing figure meets no limit.
std::string missed_limit(const v1::Run& run, const v1::Search& search) {
  for (const v1::Threshold& limit : search.within()) {
    const std::string& column = limit.column();
    const std::optional<double> figure = figure_in(run, column);
    if (!figure || !is_within(limit, *figure)) {
      return column + " is " + (figure ? format_figure(column, *figure) : "missing");
    }
  }
  return {};
}

std::vector<std::string> remarks_on(const Series& series, const Limit& limit, double budget_s) {
  constexpr double telling_share_of_budget = 0.1;
  std::vector<std::string> remarks;
  const auto skipped = std::ranges::find_if(series.points, [&](const v1::Point* point) {
    return !point->skipped().empty() && (!limit.holds_up_to || size_of(*point) > limit.holds_up_to->size);
  });
  if (!limit.finished) {
    remarks.emplace_back("the search has not ended");
  } else if (!limit.smallest_failing && skipped != series.points.end()) {
    remarks.push_back(fmt::format("{}{} and more were skipped: {}",
                                  limit.holds_up_to ? "no size failed; " : "", size_of(**skipped),
                                  (*skipped)->skipped()));
  } else if (!limit.smallest_failing && limit.undecided.empty()) {
    remarks.emplace_back("no size failed, so the limit lies past the range");
  } else if (!limit.holds_up_to && limit.undecided.empty()) {
    remarks.emplace_back("the smallest size fails");
  }
  for (const Trial& one : limit.undecided) {
    remarks.push_back(fmt::format("{} is undecided: {} of {} within the limits, and its spread is {}",
                                  one.size, one.runs_within, count_of(one.runs, "run"),
                                  describe(spread_of_times(one.point->settings(), one.times_s).value())));
  }
  if (!limit.monotonic()) {
    remarks.push_back(
        fmt::format("not monotonic: {} fails, yet {} holds, so sizes between them may do either",
                    limit.smallest_failing->size, limit.largest_holding->size));
  }
  if (limit.smallest_failing && !limit.smallest_failing->past_limit.empty()) {
    remarks.push_back(
        fmt::format("at {}, {}", limit.smallest_failing->size, limit.smallest_failing->past_limit));
  }
  if (limit.smallest_failing && limit.smallest_failing->saturated) {
    remarks.push_back(fmt::format("a host's CPU was saturated at {}, so the limit is the lab's too",
                                  limit.smallest_failing->size));
  }
  if (limit.smallest_failing && limit.smallest_failing->disturbed) {
    remarks.push_back(
        fmt::format("a CPU quota or other programs slowed a run at {}, so the limit may lie higher",
                    limit.smallest_failing->size));
  }
  if (const double stagger = series.settings().stagger(); stagger > 0 && limit.smallest_failing) {
    const v1::Settings& failing = limit.smallest_failing->point->settings();
    const std::uint32_t later_starts =
        (planned_participants(failing) - 1) / std::max(1U, failing.participants_per_process());
    const double spread = stagger * later_starts;
    if (spread >= telling_share_of_budget * budget_s) {
      remarks.push_back(
          fmt::format("at {}, `stagger` alone takes {} of the budget, so the limit is the stagger's too",
                      limit.smallest_failing->size, format_seconds(spread)));
    }
  }
  if (is_emulated(series.settings())) {
    remarks.emplace_back(is_modelled(series.settings()) ? "the times are modelled"
                                                        : "the times are emulated");
  }
  return remarks;
}

}  // namespace

bool is_within(const v1::Threshold& limit, double figure) {
  return (!limit.has_min() || figure >= limit.min()) && (!limit.has_max() || figure <= limit.max());
}

void Trial::learn(const v1::Run& run, const v1::Search& search) {
  if (!is_finding(run)) {
    return;
  }
  const double time_s = times_s.emplace_back(time_of(run));
  worst_time_s = std::max(worst_time_s, time_s);
  saturated = saturated || run.saturated();
  disturbed = disturbed || is_disturbed(run);
  ++runs;
  const std::string missed = std::isfinite(time_s) ? missed_limit(run, search) : "";
  past_limit = past_limit.empty() ? missed : past_limit;
  runs_within += time_s <= search.budget_s() && missed.empty() ? 1 : 0;
  const std::optional<TimeSpread> spread = spread_of_times(point->settings(), times_s);
  const bool is_last = runs >= point->settings().repetitions();
  if (spread && spread->is_wide && is_in_modelled_lab(*this) &&
      (runs_within == runs ? is_last && spread->high_s > search.budget_s()
                           : runs_within > 0 || (past_limit.empty() && spread->low_s <= search.budget_s()))) {
    outcome = Outcome::undecided;
  } else if (runs_within < runs) {
    outcome = Outcome::fails;
  } else if (is_last) {
    outcome = Outcome::holds;
  }
}

std::vector<Trial> trials_of(const Series& series, const std::vector<v1::Run>& runs,
                             const v1::Search& search) {
  std::vector<Trial> trials;
  std::map<std::uint32_t, std::size_t> places;
  for (const v1::Point* point : series.points) {
    if (point->skipped().empty()) {
      places[point->id()] = trials.size();
      trials.push_back({point, size_of(*point)});
    }
  }
  for (const v1::Run& run : runs) {
    if (const auto place = places.find(run.point()); place != places.end()) {
      trials[place->second].learn(run, search);
    }
  }
  return trials;
}

std::optional<std::size_t> next_trial(std::span<const Trial> trials) {
  const auto count = std::ssize(trials);
  const auto [safe, failing, holding] = bounds_of(trials);
  if (failing - safe > 1) {
    if (safe < 0) {
      return 0;
    }
    if (failing < count) {
      return (safe + failing) / 2;
    }
    const auto doubled = std::ranges::lower_bound(trials, 2 * trials[safe].size, {}, &Trial::size);
    return std::min(doubled - trials.begin(), count - 1);
  }
  // A failure below moves the limit down, and a success above moves the confirmations up.
  const auto is_open = [&](std::ptrdiff_t i) {
    return i >= 0 && i < count && trials[i].outcome == Outcome::open;
  };
  const auto reach = static_cast<std::ptrdiff_t>(confirmations);
  for (std::ptrdiff_t i = safe - 1; i >= safe - reach; --i) {
    if (is_open(i)) {
      return i;
    }
  }
  for (std::ptrdiff_t i = holding + 1; i <= holding + 1 + reach; ++i) {
    if (is_open(i)) {
      return i;
    }
  }
  // One run does not tell a size that always fails from one that sometimes does.
  for (std::ptrdiff_t i = failing; i < count && is_in_modelled_lab(trials[i]); ++i) {
    if (trials[i].runs > 0 && trials[i].runs < trials[i].point->settings().repetitions()) {
      return i;
    }
    if (trials[i].outcome == Outcome::fails) {
      break;
    }
  }
  return std::nullopt;
}

Limit find_limit(const Series& series, const std::vector<v1::Run>& runs, const v1::Search& search) {
  const std::vector<Trial> trials = trials_of(series, runs, search);
  const auto at = [&](std::ptrdiff_t i) {
    return i >= 0 && i < std::ssize(trials) ? std::optional(trials[i]) : std::nullopt;
  };
  const Bounds bounds = bounds_of(trials);
  Limit limit{at(bounds.safe), at(bounds.last_holding),
              at(std::ranges::find(trials, Outcome::fails, &Trial::outcome) - trials.begin())};
  std::ranges::copy_if(trials, std::back_inserter(limit.undecided),
                       [](const Trial& one) { return one.outcome == Outcome::undecided; });
  limit.sizes_tried =
      static_cast<unsigned>(std::ranges::count_if(trials, [](const Trial& trial) { return trial.runs > 0; }));
  limit.finished = !next_trial(trials);
  limit.remarks = remarks_on(series, limit, search.budget_s());
  return limit;
}

}  // namespace discobench
