#include "monitor/analysis/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

/// Of an old and a new run, for one finding: each takes 8 bytes.
constexpr std::size_t most_pairs = 25'000'000;

bool stalled(const v1::Run* run) {
  return run->status() == v1::STATUS_INCOMPLETE;
}

bool measures(const Side::Member& member, const Metric& metric) {
  return std::ranges::any_of(member.runs,
                             [&](const v1::Run* run) { return run->metrics().contains(metric.name); });
}

/// Whether the points are known to lack the metric, as those without late joiners lack the joiners' time.
bool is_absent(const Pair& pair, const Criterion& criterion) {
  return criterion.metric != nullptr && !measures(*pair.base, *criterion.metric) &&
         !measures(*pair.next, *criterion.metric) && !std::ranges::all_of(pair.base->runs, stalled) &&
         !std::ranges::all_of(pair.next->runs, stalled);
}

/// A run that never got there ranks as infinitely slow. It has no say in bytes and memory, which it
/// would flatter.
std::vector<double> figures_of(const Side::Member& member, const Criterion& criterion) {
  const Metric& metric = *criterion.metric;
  const bool measured = measures(member, metric);
  std::vector<double> figures;
  for (const v1::Run* run : member.runs) {
    const auto found = run->metrics().find(metric.name);
    if (!stalled(run) && found != run->metrics().end()) {
      figures.push_back((found->second.*criterion.statistic)());
      if (figures.back() < 0) {
        throw bad_input(criterion.column + " has negative values, which have no ratio",
                        "compare another metric");
      }
    } else if (metric.options.window() == v1::Metric::TIME && (stalled(run) || measured)) {
      figures.push_back(metric.options.higher_is_better() ? 0 : infinity);
    }
  }
  return figures;
}

/// In a run that completed: a stalled one has its server's figures too.
bool asked_for(const Side::Member& member, const Metric& metric) {
  return std::ranges::any_of(
      member.runs, [&](const v1::Run* run) { return !stalled(run) && run->metrics().contains(metric.name); });
}

class Judge {
 public:
  explicit Judge(std::size_t comparisons)
      : alpha_(comparison_alpha / static_cast<double>(std::max<std::size_t>(comparisons, 1))) {}

  void decide(Finding& finding) {
    if (finding.criterion.metric == nullptr) {
      compare_stalls(finding);
    } else {
      compare_figures(finding);
    }
  }

  [[nodiscard]] std::size_t fewest_runs() const { return runs_needed_; }

 private:
  /// The critical rank. If there is none, the finding's note says why.
  std::size_t rank_for(Finding& finding) {
    const auto [rank, added] = ranks_.try_emplace({finding.base.runs, finding.next.runs});
    if (added) {
      rank->second = critical_rank(finding.base.runs, finding.next.runs, alpha_);
    }
    if (rank->second > 0) {
      return rank->second;
    }
    finding.note = fmt::format("it takes {} runs a side", runs_needed_);
    for (const auto& [name, member, sample] :
         {std::tuple{"base", finding.pair.base, finding.base}, {"new", finding.pair.next, finding.next}}) {
      if (!member->point->skipped().empty()) {
        finding.note = fmt::format("skipped in the {}: {}", name, member->point->skipped());
      } else if (sample.runs == 0) {
        finding.note = fmt::format("no run of the {} has this figure", name);
      }
    }
    return 0;
  }

  void compare_stalls(Finding& finding) {
    const auto share_of = [](const Side::Member& member, Finding::Sample& sample) {
      const Share share{static_cast<std::size_t>(std::ranges::count_if(member.runs, stalled)),
                        member.runs.size()};
      sample = {share.of, share.of == 0 ? std::nullopt : std::optional(100 * share.value())};
      return share;
    };
    const Share base = share_of(*finding.pair.base, finding.base);
    const Share next = share_of(*finding.pair.next, finding.next);
    // Newcombe's interval always exists, but is not to be trusted with fewer runs than an exact one takes.
    const bool enough = rank_for(finding) > 0;
    if (base.of == 0 || next.of == 0) {
      return;
    }
    const Interval change = difference_of(base, next, alpha_);
    const Interval points{100 * change.estimate, enough ? 100 * change.low : -infinity,
                          enough ? 100 * change.high : infinity};
    finding.difference = points;
    if (enough) {
      conclude(finding, points, {-points.estimate, -points.high, -points.low});
      finding.change = base.count + next.count == 0 ? Change::same : finding.change;
    }
  }

  void compare_figures(Finding& finding) {
    const std::vector<double> base = figures_of(*finding.pair.base, finding.criterion);
    const std::vector<double> next = figures_of(*finding.pair.next, finding.criterion);
    if (base.size() * next.size() > most_pairs) {
      throw bad_input(
          fmt::format("{} and {} runs of one point are too many to compare", base.size(), next.size()),
          "use 5000 repetitions at most");
    }
    finding.base = {base.size(), base.empty() ? std::nullopt : std::optional(median(base))};
    finding.next = {next.size(), next.empty() ? std::nullopt : std::optional(median(next))};
    const std::size_t rank = rank_for(finding);
    if (base.empty() || next.empty()) {
      return;
    }
    const bool higher = finding.criterion.metric->options.higher_is_better();
    finding.difference = difference_of(base, next, rank);
    finding.ratio = ratio_of(base, next, rank);
    if (rank == 0) {
      return;
    }
    // A rate is judged by its inverse, the time for a unit of work, which is infinite when it stalls.
    const auto slowness = [&](std::vector<double> figures) {
      for (double& figure : figures) {
        figure = higher ? 1 / figure : figure;
      }
      return figures;
    };
    const Interval cost = ratio_of(slowness(base), slowness(next), rank);
    if (higher) {
      finding.ratio = Interval{1 / cost.estimate, 1 / cost.high, 1 / cost.low};
    }
    // As users count a regression: so much more of a cost, or so much less of a rate.
    const auto percent = [&](double ratio) { return 100 * (higher ? 1 - (1 / ratio) : ratio - 1); };
    conclude(finding, {percent(cost.estimate), percent(cost.low), percent(cost.high)},
             {percent(1 / cost.estimate), percent(1 / cost.high), percent(1 / cost.low)});
    if (finding.change == Change::inconclusive && std::isinf(cost.high)) {
      finding.change = Change::too_few;
      finding.hidden_percent.reset();
      finding.looks_worse = false;
      finding.note = std::ranges::any_of(finding.pair.next->runs, stalled)
                         ? "with these stalls, no regression can be ruled out"
                         : "with these zeros or missing figures, no regression can be ruled out";
    }
  }

  /// The regression in the margin's unit, and the same with the sides swapped.
  static void conclude(Finding& finding, const Interval& regression, const Interval& swapped) {
    const double margin = finding.criterion.margin_percent + 1e-9;  // Logarithms round
    finding.change = regression.low > margin                            ? Change::worse
                     : swapped.low > margin                             ? Change::better
                     : std::max(regression.high, swapped.high) > margin ? Change::inconclusive
                                                                        : Change::same;
    if (finding.change == Change::inconclusive && regression.high > margin) {
      finding.looks_worse = regression.estimate > margin;
      finding.hidden_percent = regression.high;
      finding.note = fmt::format("could be up to {:.0f}{} worse", std::ceil(regression.high),
                                 finding.criterion.metric == nullptr ? " points" : "%");
    }
  }

  double alpha_;
  std::size_t runs_needed_ = runs_needed(alpha_);
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> ranks_;
};

void warn_about_hidden(Comparison& comparison, const std::vector<Criterion>& criteria) {
  std::vector<std::string> parts;
  for (const Criterion& criterion : criteria) {
    const Finding* worst = nullptr;
    for (const Finding& finding : comparison.findings) {
      if (finding.criterion.column == criterion.column && finding.hidden_percent &&
          (worst == nullptr || finding.hidden_percent > worst->hidden_percent)) {
        worst = &finding;
      }
    }
    if (worst != nullptr) {
      parts.push_back(criterion.column + " " + worst->note);
    }
  }
  if (!parts.empty()) {
    comparison.warnings.push_back("these runs could hide a regression, which more repetitions would show: " +
                                  join(parts, "; "));
  }
}

}  // namespace

std::string word_for(Change change) {
  constexpr std::array words{"better", "same", "worse", "inconclusive", "too few"};
  return words.at(static_cast<std::size_t>(change));
}

Tone tone_of(Change change) {
  constexpr std::array tones{Tone::good, Tone::none, Tone::bad, Tone::warn, Tone::warn};
  return tones.at(static_cast<std::size_t>(change));
}

ExitStatus Comparison::status() const {
  if (std::ranges::count(findings, Change::worse, &Finding::change) > 0) {
    return ExitStatus::regression;
  }
  const bool undecided = std::ranges::any_of(findings, [](const Finding& one) {
    return one.looks_worse || (one.change == Change::too_few && !one.criterion.added);
  });
  return findings.empty() || undecided ? ExitStatus::inconclusive : ExitStatus::success;
}

bool Comparison::wants_more_runs() const {
  constexpr double plainly_past_margin = 15;  // In points
  const auto is_open = [](const Finding& one) {
    // Where no run has stalled, ruling out a rare stall would take dozens.
    return one.change == Change::inconclusive &&
           one.hidden_percent > one.criterion.margin_percent + plainly_past_margin;
  };
  return !findings.empty() && status() != ExitStatus::regression &&
         (status() == ExitStatus::inconclusive || std::ranges::any_of(findings, is_open));
}

Finding judge_alone(const Pair& pair, const Criterion& criterion) {
  Finding finding{pair, criterion};
  Judge(1).decide(finding);
  return finding;
}

Comparison compare(const Side& base, const Side& next, const Field* by,
                   const std::vector<Criterion>& criteria) {
  const v1::Test test = test_of(*base.campaign);
  if (test != test_of(*next.campaign)) {
    throw bad_input(fmt::format("the base is a {} test, and the new one a {} test", spelling(test),
                                spelling(test_of(*next.campaign))),
                    "compare two campaigns of one kind");
  }
  Comparison comparison{test, pair_points(base, next, by)};
  comparison.warnings = texts_of(comparison.pairing.warnings);
  for (const Pair& pair : comparison.pairing.pairs) {
    for (const Criterion& criterion : criteria) {
      const int sides = criterion.added ? (asked_for(*pair.base, *criterion.metric) ? 1 : 0) +
                                              (asked_for(*pair.next, *criterion.metric) ? 1 : 0)
                                        : 0;
      const std::string text = criterion.column + " is not compared at points that do not measure it" +
                               (criterion.added ? " on both sides" : "");
      if (criterion.added ? sides == 2 : !is_absent(pair, criterion)) {
        comparison.findings.push_back({pair, criterion});
      } else if ((!criterion.added || sides == 1) && std::ranges::count(comparison.warnings, text) == 0) {
        comparison.warnings.push_back(text);
      }
    }
  }
  for (const bool added : {false, true}) {
    const auto in_family = [&](const Finding& finding) { return finding.criterion.added == added; };
    Judge judge(std::ranges::count_if(comparison.findings, in_family));
    for (Finding& finding : comparison.findings) {
      if (in_family(finding)) {
        judge.decide(finding);
        comparison.runs_needed = std::max(comparison.runs_needed, judge.fewest_runs());
      }
    }
  }
  warn_about_hidden(comparison, criteria);
  return comparison;
}

}  // namespace discobench
