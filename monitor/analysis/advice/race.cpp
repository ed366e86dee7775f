#include "monitor/analysis/advice/race.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

Combination parts_of(const v1::Advice::Cure& cure) {
  return cure.parts().empty() ? Combination{cure.name()}
                              : Combination(cure.parts().begin(), cure.parts().end());
}

/// A cure of the user's own has no family, and goes with none.
bool go_together(const v1::Advice::Cure& one, const v1::Advice::Cure& other) {
  return !one.family().empty() && !other.family().empty() &&
         std::ranges::none_of(split(one.family(), ' '), [&](const std::string& family) {
           return std::ranges::count(split(other.family(), ' '), family) > 0;
         });
}

class Race {
 public:
  Race(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const CostOf& cost_of, double left_s)
      : advice_(campaign.advice()),
        entrants_(entrants_of(campaign, runs)),
        cost_of_(cost_of),
        left_s_(left_s) {}

  /// The entrant that may still be the fastest goes on first, so that a slow one stops at a small size.
  [[nodiscard]] std::optional<Heat> climb(double share) const {
    std::vector<const Entrant*> order;
    std::ranges::transform(entrants_, std::back_inserter(order), [](const Entrant& one) { return &one; });
    std::ranges::stable_sort(order, {}, [&](const Entrant* one) { return one->hope_s(target_); });
    for (const Entrant* one : order) {
      if (const std::optional<Heat> heat =
              is_behind(*one) ? second_chance(*one) : step_up(*one, one->rungs.empty() ? 1 : share)) {
        return heat;
      }
    }
    return std::nullopt;
  }

  /// However slow it is, the user wants to know how the system as it is fares.
  [[nodiscard]] std::optional<Heat> follow_today(double share) const { return step_up(today(), share); }

  /// A bound of a few seconds would read as if the system had no problem.
  [[nodiscard]] std::optional<Heat> expose_today() const {
    constexpr double telling_s = 10;
    return today().bound_s() < telling_s ? follow_today(0.4) : std::nullopt;
  }

  /// Of the leaders and those that they are not yet told from, the one whose turn it is, if it has under
  /// `most` runs.
  [[nodiscard]] std::optional<Heat> repeat(std::size_t most, bool only_to_decide) const {
    std::set<const Entrant*> close;
    for (const Entrant& one : entrants_) {
      const Entrant* leader = leader_for(one);
      if (one.at(target_) == nullptr || leader == nullptr || one.cuts == Cuts::own_topics ||
          one.at(target_)->stalled()) {
        continue;
      }
      const Estimate own = one.at(target_)->time();
      const Estimate best = leader->at(target_)->time();
      if (own.low <= best.high && (!only_to_decide || own.figure > least_gain * best.figure)) {
        close.insert({&one, leader});
      }
    }
    // The leader's interval narrows every comparison, and that of the system as it is decides on any change.
    const auto turn_of = [&](const Entrant* one) {
      const int head_start = one == leader_for(*one) || one == &today() ? 2 : 0;
      return std::pair(std::ssize(one->at(target_)->times_s) - head_start, one->at(target_)->time().figure);
    };
    std::erase_if(close, [&](const Entrant* one) {
      return one->at(target_)->times_s.size() >= most || !one->skipped.empty() || !fits(*one, target_, 0.8);
    });
    return close.empty()
               ? std::nullopt
               : std::optional(Heat{(*std::ranges::min_element(close, {}, turn_of))->cure->name(), target_});
  }

  /// A leader, with the cure that helped most of those that it can still take.
  [[nodiscard]] std::optional<Combination> combine() const {
    constexpr std::ptrdiff_t most_combinations = 8;
    constexpr double helpful = 0.85;
    if (left_s_ < 0.3 * advice_.time_s() || std::ranges::count_if(
                                                advice_.cures(),
                                                [](const auto& one) {
                                                  return !one.parts().empty() && one.left_out().empty();
                                                }) >= most_combinations) {
      return std::nullopt;
    }
    std::multimap<double, const Entrant*> helpers;
    for (const Entrant& one : entrants_) {
      if (const double share = share_of_today(one); one.cure->parts().empty() && share < helpful) {
        helpers.emplace(share, &one);
      }
    }
    for (const auto& [share, helper] : helpers) {
      for (const Cuts most : {Cuts::nothing, Cuts::topics_of_ros}) {
        const Entrant* leader = leader_among(entrants_, target_, most);
        if (leader == nullptr || helper->cuts > most ||
            helper->rungs.begin()->second.delay_s > leader->at(target_)->time().figure ||
            !go_together(*leader->cure, *helper->cure)) {
          continue;
        }
        Combination parts = parts_of(*leader->cure);
        parts.push_back(helper->cure->name());
        if (std::ranges::none_of(advice_.cures(), [&](const auto& one) {
              return std::ranges::is_permutation(one.parts(), parts);
            })) {
          return parts;
        }
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] const Entrant& today() const { return entrants_.front(); }

  /// Only one that cuts no more can put it out.
  [[nodiscard]] const Entrant* leader_for(const Entrant& one) const {
    return leader_among(entrants_, target_, one.cuts);
  }

  [[nodiscard]] bool fits(const Entrant& one, std::uint32_t size, double share) const {
    return cost_of_(one.cure->name(), size) <= share * left_s_;
  }

  /// Its small system is already slower than another's whole one.
  [[nodiscard]] bool is_behind(const Entrant& one) const {
    const Entrant* leader = leader_for(one);
    return leader != nullptr && one.hope_s(target_) > least_gain * leader->at(target_)->time().high;
  }

  /// One run may have waited for a timer that the next does not.
  [[nodiscard]] std::optional<Heat> second_chance(const Entrant& one) const {
    const auto& [size, top] = *one.rungs.rbegin();
    const bool may_be_luck =
        top.times_s.size() < 2 &&
        one.hope_s(target_) < leader_for(one)->at(target_)->time().high + longest_timer_s;
    return may_be_luck && !top.stalled() && one.skipped.empty() && fits(one, size, 0.05)
               ? std::optional(Heat{one.cure->name(), size})
               : std::nullopt;
  }

  /// Its next size, if that takes no more than this share of what is left.
  [[nodiscard]] std::optional<Heat> step_up(const Entrant& one, double share) const {
    const auto size =
        std::ranges::upper_bound(advice_.sizes(), one.rungs.empty() ? 0 : one.rungs.rbegin()->first);
    if (size == advice_.sizes().end() || !one.skipped.empty() ||
        (!one.rungs.empty() && one.rungs.rbegin()->second.stalled()) || !fits(one, *size, share)) {
      return std::nullopt;
    }
    return Heat{one.cure->name(), *size, patience_with(one)};
  }

  /// A run that never completes is the dearest of all. Each size may take eight times as long as the last.
  [[nodiscard]] double patience_with(const Entrant& one) const {
    const Entrant& measure = one.rungs.empty() ? today() : one;
    if (measure.rungs.empty()) {
      return infinity;
    }
    const Rung& last = one.rungs.empty() ? measure.rungs.begin()->second : measure.rungs.rbegin()->second;
    return std::max(&one == &today() ? 60.0 : 15.0, std::ceil(8 * (last.times_s.back() - last.delay_s)));
  }

  /// Its time or its traffic, whichever fell more, at the largest size that both have.
  [[nodiscard]] double share_of_today(const Entrant& one) const {
    for (auto rung = one.rungs.rbegin(); rung != one.rungs.rend(); ++rung) {
      const Rung& own = rung->second;
      if (const Rung* before = today().at(rung->first); before != nullptr && !own.stalled()) {
        const bool has_bytes =
            !own.network_bytes.empty() && !before->network_bytes.empty() && median(before->network_bytes) > 0;
        return std::min(own.time().figure / before->time().figure,
                        has_bytes ? median(own.network_bytes) / median(before->network_bytes) : 1);
      }
    }
    return 1;
  }

  const v1::Advice& advice_;
  std::uint32_t target_ = target_of(advice_);
  std::vector<Entrant> entrants_;
  const CostOf& cost_of_;
  double left_s_;
};

}  // namespace

std::vector<std::uint32_t> ladder_to(std::uint32_t target, std::uint32_t smallest) {
  constexpr double step = 1.6;
  std::vector<std::uint32_t> sizes{target};
  for (int steps = 1;; ++steps) {
    const auto next = static_cast<std::uint32_t>(std::lround(target / std::pow(step, steps)));
    if (next < std::max(1U, smallest)) {
      return sizes;
    }
    if (next < sizes.front()) {
      sizes.insert(sizes.begin(), next);
    }
  }
}

std::variant<std::monostate, Heat, Combination> next_move(const v1::Campaign& campaign,
                                                          const std::vector<v1::Run>& runs,
                                                          const CostOf& cost_of, double left_s) {
  const Race race(campaign, runs, cost_of, left_s);
  // What is cheap comes first, and combinations before the dear runs, which a faster leader may make
  // needless.
  constexpr double cheap = 0.02;
  for (const std::optional<Heat>& heat : {race.climb(cheap), race.expose_today()}) {
    if (heat) {
      return *heat;
    }
  }
  if (const std::optional<Combination> parts = race.combine()) {
    return *parts;
  }
  for (const std::optional<Heat>& heat :
       {race.climb(0.25), race.repeat(5, false), race.follow_today(0.7), race.repeat(11, true)}) {
    if (heat) {
      return *heat;
    }
  }
  return {};
}

}  // namespace discobench
