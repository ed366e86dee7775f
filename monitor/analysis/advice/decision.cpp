#include "monitor/analysis/advice/decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "common/schema/clock.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/table/formats.hpp"

namespace discobench {
namespace {

using Basis = Placing::Basis;

void take_forecasts(Placing& placing, const std::vector<Forecast>& forecasts) {
  for (const Forecast& one : forecasts) {
    if (one.estimate && one.metric->name == "discovery_time_s") {
      placing.basis = Basis::forecast;
      const double delay_s = placing.entrant.rungs.rbegin()->second.delay_s;
      placing.time = {delay_s + one.estimate->figure, delay_s + one.estimate->low,
                      delay_s + one.estimate->high};
    } else if (one.estimate && one.metric->name == "network_bytes" && placing.basis == Basis::forecast) {
      placing.network_bytes = one.estimate->figure;
    }
  }
}

std::vector<Placing> placings_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const std::uint32_t target = target_of(campaign.advice());
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  const std::vector<Series> all = series_of(campaign);
  const std::vector<Check> checks = check_thresholds(campaign, runs);
  std::vector<Placing> placings;
  for (const Entrant& entrant : entrants_of(campaign, runs)) {
    Placing& placing =
        placings.emplace_back(Placing{entrant, Basis::none, {infinity, entrant.bound_s(), infinity}});
    if (entrant.rungs.empty()) {
      continue;
    }
    const auto& [size, top] = *entrant.rungs.rbegin();
    placing.basis = top.stalled() ? Basis::stalled : size < target ? Basis::bound : Basis::run;
    if (placing.basis == Basis::run) {
      placing.time = top.time();
      placing.network_bytes =
          top.network_bytes.empty() ? std::nullopt : std::optional(median(top.network_bytes));
    } else if (placing.basis == Basis::bound &&
               top.point->settings().steps().empty()) {  // Recovery is not forecast
      const auto own = std::ranges::find(all, entrant.cure->name(),
                                         [](const Series& one) { return one.settings().case_(); });
      take_forecasts(placing, own == all.end() ? std::vector<Forecast>()
                                               : forecasts_of(campaign, *own, summaries, runs));
    }
    for (const Check& check : checks) {
      placing.missed = check.point == top.point && !check.met() && !check.undecided ? check.threshold.column()
                                                                                    : placing.missed;
    }
  }
  return placings;
}

std::uint32_t largest_size(const Placing& one) {
  return one.entrant.rungs.empty() ? 0 : one.entrant.rungs.rbegin()->first;
}

/// A run that was cut short gives one too.
bool has_bound(const Placing& one) {
  return one.basis == Basis::bound || (one.basis == Basis::stalled && std::isfinite(one.time.low));
}

const std::string& name_of(const Placing& one) {
  return one.entrant.cure->name();
}

std::string range_of(const Estimate& time) {
  return describe(TimeSpread{time.low, time.high});
}

/// "5 runs", "run only up to 6".
std::string evidence_for(const Placing& one) {
  const auto& rungs = one.entrant.rungs;
  switch (one.basis) {
    case Basis::run:
      return count_of(rungs.rbegin()->second.times_s.size(), "run");
    case Basis::forecast:
      return fmt::format("forecast from {} to {}", rungs.begin()->first, largest_size(one));
    case Basis::bound:
      return fmt::format("run only up to {}", largest_size(one));
    case Basis::stalled: {
      const Rung& top = rungs.rbegin()->second;
      return fmt::format("{} of {} incomplete at {} after {}: {}", std::ranges::count(top.times_s, infinity),
                         count_of(top.times_s.size(), "run"), largest_size(one),
                         format_seconds(own_timeout(top.point->settings()).seconds()), top.cause);
    }
    default:
      return one.entrant.skipped.empty() ? "not run" : "skipped";
  }
}

/// "takes 1.02 s (980 ms to 1.10 s; 5 runs)".
std::string outcome_of(const Placing& one) {
  if (one.has_time()) {
    return fmt::format("takes {} ({}; {})", format_seconds(one.time.figure), range_of(one.time),
                       evidence_for(one));
  }
  return one.basis == Basis::bound
             ? fmt::format("takes at least {} ({})", format_seconds(one.time.low), evidence_for(one))
         : one.basis == Basis::stalled ? fmt::format("does not complete ({})", evidence_for(one))
                                       : "was not run";
}

std::string cuts_of(const Placing& one) {
  const v1::Advice::Cure& cure = *one.entrant.cure;
  return cure.own_matches_cut() > 0 ? fmt::format("{} matches of your own topics", cure.own_matches_cut())
         : cure.matches_cut() > 0   ? fmt::format("{} matches of ROS 2's own topics", cure.matches_cut())
                                    : "";
}

class Judge {
 public:
  Judge(const v1::Campaign& campaign, Decision& decision)
      : decision_(decision),
        target_(target_of(campaign.advice())),
        today_(*std::ranges::find(decision.ranking, campaign.advice().cures(0).name(), name_of)),
        best_(first_where(is_eligible)) {
    const v1::Settings& settings = campaign.points(0).settings();
    size_ = fmt::format("{} {}", target_, size_key(settings)->name());
    say(fmt::format("With {}{}, the system as it is {}.", size_, clock_remark(settings), outcome_of(today_)),
        today_.basis == Basis::stalled ? Tone::bad : Tone::none);
  }

  void conclude() {
    const Placing* chosen = choose();
    if (chosen != nullptr) {
      decision_.recommended = chosen - decision_.ranking.data();
      recommend(*chosen);
    } else if (best_ == nullptr) {
      say(fmt::format("The evidence does not decide: no cure that keeps your topics and meets your "
                      "thresholds has a time for {}.",
                      size_),
          Tone::warn);
    } else if (best_ == &today_) {
      say("The evidence does not decide for any change: no cure that keeps your topics and meets your "
          "thresholds is faster.",
          Tone::warn);
    } else {
      say(fmt::format("The evidence does not decide: {} {}, which is not clearly faster.", name_of(*best_),
                      outcome_of(*best_)),
          Tone::warn);
    }
    const double to_beat = best_ == nullptr ? infinity : best_->time.low;
    if (const Placing* barred = first_where([&](const Placing& one) {
          return one.has_time() && !is_eligible(one) && one.time.figure < to_beat;
        })) {
      say(fmt::format("Faster, but it {}: {}, which {}.",
                      barred->missed.empty() ? "cuts " + cuts_of(*barred)
                                             : "misses your threshold on " + barred->missed,
                      name_of(*barred), outcome_of(*barred)),
          Tone::warn);
    }
    if (const std::string open = names_where([&](const Placing& one) {
          return !one.has_time() && one.entrant.hope_s(target_) < to_beat &&
                 one.entrant.cuts < Cuts::own_topics;
        });
        !open.empty()) {
      say("Not ruled out, for want of time or of room in the lab: " + open +
              ". `advise --resume` with a longer --time goes on.",
          Tone::warn);
    }
  }

 private:
  static bool is_eligible(const Placing& one) {
    return one.has_time() && one.missed.empty() && one.entrant.cuts < Cuts::own_topics;
  }

  void say(std::string text, Tone tone = Tone::none) {
    decision_.sentences.emplace_back(std::move(text), tone);
  }

  [[nodiscard]] const Placing* first_where(const std::function<bool(const Placing&)>& holds) const {
    const auto found = std::ranges::find_if(decision_.ranking, holds);
    return found == decision_.ranking.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::string names_where(const std::function<bool(const Placing&)>& holds) const {
    std::vector<std::string> names;
    for (const Placing& one : decision_.ranking) {
      if (holds(one)) {
        names.push_back(name_of(one));
      }
    }
    return abridged_list(names, 3, "; ");
  }

  [[nodiscard]] bool beats_today(const Placing& one) const {
    return &one != &today_ && (!today_.missed.empty() || (one.time.high < today_.time.low &&
                                                          least_gain * one.time.figure < today_.time.figure));
  }

  /// Of those that beat the system as it is, and that no other clearly beats, the one that gives up and
  /// changes least.
  [[nodiscard]] const Placing* choose() const {
    const auto burden = [](const Placing& one) {
      return std::tuple(one.entrant.cuts, one.basis, one.entrant.cure->parts_size());
    };
    const auto is_beaten = [&](const Placing& one) {
      return one.time.figure > best_->time.high ||
             first_where([&](const Placing& other) {
               return is_eligible(other) && other.time.high < one.time.low;
             }) != nullptr;
    };
    const Placing* chosen = nullptr;
    for (const Placing& one : decision_.ranking) {
      if (is_eligible(one) && !is_beaten(one) && beats_today(one) &&
          (chosen == nullptr || burden(one) < burden(*chosen))) {
        chosen = &one;
      }
    }
    return chosen;
  }

  void recommend(const Placing& chosen) {
    const v1::Advice::Cure& cure = *chosen.entrant.cure;
    say(fmt::format("Recommended: {}. It {}.{}{}{}", cure.name(), outcome_of(chosen),
                    cuts_of(chosen).empty() ? "" : " It cuts " + cuts_of(chosen) + ".",
                    cure.costs().empty() ? "" : " It costs " + cure.costs() + ".",
                    cure.gives_up().empty() ? "" : " It gives up " + cure.gives_up() + "."),
        Tone::good);
    if (const std::string tied = names_where([&](const Placing& one) {
          return &one != &chosen && is_eligible(one) && one.time.low <= chosen.time.high;
        });
        !tied.empty()) {
      say("As fast, within the intervals: " + tied + ".");
    }
    if (const Placing* single = first_where(
            [](const Placing& one) { return is_eligible(one) && one.entrant.cure->parts().empty(); });
        single != nullptr && !cure.parts().empty()) {
      say(fmt::format("The fastest with one change is {}, which {}{}.", name_of(*single), outcome_of(*single),
                      cuts_of(*single).empty() ? "" : ", and cuts " + cuts_of(*single)));
    }
    if (const Placing* whole = first_where(
            [](const Placing& one) { return is_eligible(one) && one.entrant.cuts == Cuts::nothing; });
        whole != nullptr && chosen.entrant.cuts != Cuts::nothing) {
      say(fmt::format("The fastest that cuts no further match is {}, which {}.", name_of(*whole),
                      outcome_of(*whole)));
    }
  }

  Decision& decision_;
  std::uint32_t target_;
  const Placing& today_;
  const Placing* best_;
  std::string size_;
};

}  // namespace

Decision decide(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  Decision decision{placings_of(campaign, runs)};
  // Those without a time go by how far they came.
  std::ranges::stable_sort(decision.ranking, {}, [](const Placing& one) {
    return one.has_time() ? std::tuple(Basis::run, 0.0, one.time.figure)
                          : std::tuple(one.basis, -1.0 * largest_size(one), one.time.low);
  });
  Judge(campaign, decision).conclude();
  return decision;
}

Table cures_table(const v1::Campaign& campaign, const Decision& decision) {
  constexpr std::array bases{"run", "forecast", "bound", "incomplete", "not-run"};
  std::vector<Placing> all = decision.ranking;
  for (const v1::Advice::Cure& cure : campaign.advice().cures()) {
    if (!cure.left_out().empty()) {
      all.push_back({{&cure}});
    }
  }
  Table table;
  for (std::size_t place = 0; place < all.size(); ++place) {
    const Placing& one = all[place];
    const v1::Advice::Cure& cure = *one.entrant.cure;
    const bool is_run = one.basis == Basis::run;
    const bool is_forecast = one.basis == Basis::forecast;
    table.row()
        .add("rank", as::number, only_if(one.basis != Basis::none, place + 1))
        .add("case", as::text, cure.name())
        .add("recommended", as::flag, decision.recommended == place)
        .add(size_key(campaign.points(0).settings())->name(), as::number, target_of(campaign.advice()))
        .add("clock", as::text, clock_of(campaign.points(0).settings()))
        .add("basis", as::text, bases.at(static_cast<std::size_t>(one.basis)))
        .add("time_s", as::seconds, only_if(is_run, one.time.figure))
        .add("time_s_forecast", as::seconds, only_if(is_forecast, one.time.figure))
        .add("time_s_low", as::seconds, only_if(one.has_time() || has_bound(one), one.time.low))
        .add("time_s_high", as::seconds, only_if(one.has_time(), one.time.high))
        .add("network_bytes", as::bytes, only_if(is_run, one.network_bytes))
        .add("largest_run", as::number, only_if(largest_size(one) > 0, largest_size(one)))
        .add("matches_unreachable", as::figure, only_if(cure.left_out().empty(), cure.matches_cut()))
        .add("own_matches_unreachable", as::figure, only_if(cure.left_out().empty(), cure.own_matches_cut()))
        .add("threshold_missed", as::text, one.missed)
        .add("keys", as::text, cure.keys())
        .add("costs", as::prose, cure.costs())
        .add("gives_up", as::prose, cure.gives_up())
        .add("left_out", as::prose, cure.left_out().empty() ? one.entrant.skipped : cure.left_out());
  }
  return table;
}

Table ranking_answer(const v1::Campaign& campaign, const Decision& decision) {
  const v1::Settings& settings = campaign.points(0).settings();
  Table answer{fmt::format("Which cure is best for {} {}{}?", target_of(campaign.advice()),
                           size_key(settings)->name(), clock_remark(settings))};
  for (std::size_t place = 0; place < decision.ranking.size(); ++place) {
    const Placing& one = decision.ranking[place];
    const v1::Advice::Cure& cure = *one.entrant.cure;
    answer.row(cure.own_matches_cut() > 0 ? Tone::bad
               : cure.matches_cut() > 0   ? Tone::warn
                                          : Tone::none)
        .add("cure", as::text, cure.name())
        .add("time", as::seconds,
             one.has_time()   ? Cell(one.time.figure)
             : has_bound(one) ? Cell(one.time.low, "over " + format_seconds(one.time.low))
                              : Cell())
        .add("interval", as::text, one.has_time() ? range_of(one.time) : "")
        .add("basis", as::text,
             one.basis == Basis::stalled
                 ? fmt::format("{} at {}", has_bound(one) ? "stopped" : "incomplete", largest_size(one))
                 : evidence_for(one))
        .add("network", as::bytes, one.network_bytes)
        .add("cuts", as::text,
             cure.own_matches_cut() > 0 ? "your topics"
             : cure.matches_cut() > 0   ? "ROS 2's topics"
                                        : "");
  }
  answer.csv = csv_of(cures_table(campaign, decision));
  return answer;
}

Table costs_answer(const v1::Campaign& campaign) {
  Table answer{"What does each cure take?"};
  for (const v1::Advice::Cure& cure : campaign.advice().cures() | std::views::drop(1)) {
    if (cure.parts().empty()) {
      answer.row()
          .add("cure", as::text, cure.name())
          .add("keys", as::text, cure.keys())
          .add("costs", as::prose, cure.costs())
          .add("gives up", as::prose, cure.gives_up())
          .add("not tried, since", as::prose, cure.left_out());
    }
  }
  return answer;
}

}  // namespace discobench
