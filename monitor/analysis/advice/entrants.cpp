#include "monitor/analysis/advice/entrants.hpp"

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "common/schema/clock.hpp"
#include "common/units.hpp"
#include "monitor/results/series.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// The longest that anybody waited: for discovery, or to recover from a step.
double wait_in(const v1::Run& run, double delay_s) {
  return std::max(delay_s + time_of(run), figure_in(run, "recovery_time_s_max").value_or(0));
}

void add_finding(Rung& rung, const v1::Run& run, double todays_timeout_s) {
  if (run.status() == v1::STATUS_INCOMPLETE) {
    const bool had_less_time = rung.point->settings().timeout() < todays_timeout_s;
    rung.was_cut_short =
        (had_less_time || run.diagnosis().progressing()) && (rung.was_cut_short || !rung.stalled());
    rung.cause = run.diagnosis().cause();
  } else if (const std::optional<double> bytes = figure_in(run, "network_bytes")) {
    rung.network_bytes.push_back(*bytes);
  }
  const double wait_s = wait_in(run, rung.delay_s);
  rung.times_s.insert(std::ranges::upper_bound(rung.times_s, wait_s), wait_s);
}

}  // namespace

bool Rung::stalled() const {
  return !times_s.empty() && std::isinf(times_s.back());
}

Estimate Rung::time() const {
  Estimate estimate = interval_of(times_s);
  if (const auto spread = spread_of_times(point->settings(), times_s);
      spread && models_handshakes(point->settings())) {
    estimate.low = std::min(estimate.low, spread->low_s);
    estimate.high = std::max(estimate.high, spread->high_s);
  }
  return estimate;
}

const Rung* Entrant::at(std::uint32_t size) const {
  const auto found = rungs.find(size);
  return found == rungs.end() ? nullptr : &found->second;
}

double Entrant::bound_s() const {
  if (rungs.empty()) {
    return 0;
  }
  const Rung& top = rungs.rbegin()->second;
  if (!top.stalled()) {
    return top.times_s.front();
  }
  return top.was_cut_short ? own_timeout(top.point->settings()).seconds() : infinity;
}

double Entrant::hope_s(std::uint32_t size) const {
  if (rungs.size() < 2 || bound_s() < longest_timer_s) {
    return bound_s();
  }
  const auto& [last_size, last] = *rungs.rbegin();
  const auto& [size_before, before] = *std::next(rungs.rbegin());
  const bool has_bytes =
      !before.network_bytes.empty() && !last.network_bytes.empty() && median(before.network_bytes) > 0;
  // A time that grew without the traffic may have met one more timer.
  const double growth = std::min(bound_s() / before.times_s.back(),
                                 has_bytes        ? median(last.network_bytes) / median(before.network_bytes)
                                 : last.stalled() ? infinity
                                                  : 1);
  const double exponent =
      std::log(std::max(1.0, growth)) / std::log(static_cast<double>(last_size) / size_before);
  return bound_s() * std::pow(static_cast<double>(size) / last_size, exponent / 2);
}

std::vector<Entrant> entrants_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  std::vector<Entrant> entrants;
  std::map<std::string, std::size_t> places;
  for (const v1::Advice::Cure& cure : campaign.advice().cures()) {
    if (const v1::Advice::Cure& today = campaign.advice().cures(0); cure.left_out().empty()) {
      places[cure.name()] = entrants.size();
      entrants.push_back({&cure, cure.own_matches_cut() > today.own_matches_cut() ? Cuts::own_topics
                                 : cure.matches_cut() > today.matches_cut()       ? Cuts::topics_of_ros
                                                                                  : Cuts::nothing});
    }
  }
  const auto entrant_of = [&](const v1::Point& point) -> Entrant& {
    if (!places.contains(point.settings().case_())) {
      throw bad_input("results.db is damaged: point " + std::to_string(point.id()) + " belongs to no cure");
    }
    return entrants[places[point.settings().case_()]];
  };
  for (const v1::Run& run : runs) {
    const v1::Point& point = point_of(campaign, run);
    if (std::ranges::any_of(campaign.advice().cures(), [&](const v1::Advice::Cure& cure) {
          return cure.name() == point.settings().case_() && !cure.left_out().empty();
        })) {
      continue;  // It was ruled out after its runs
    }
    if (is_finding(run)) {
      Rung& rung = entrant_of(point).rungs[size_of(point)];
      rung.point = &point;
      rung.delay_s = std::max(0.0, point.settings().power_on() - campaign.points(0).settings().power_on());
      add_finding(rung, run, campaign.points(0).settings().timeout());
    } else if (run.status() == v1::STATUS_SKIPPED) {
      entrant_of(point).skipped = run.reason();
    }
  }
  return entrants;
}

Estimate interval_of(std::span<const double> ascending_s) {
  constexpr double missed = 0.1;
  constexpr std::size_t enough = 5;
  const std::size_t count = ascending_s.size();
  // The true median lies below the k-th smallest if fewer than k of the runs do, each with a chance of a
  // half.
  std::size_t left_off = 0;
  double ways = 1;
  for (double tail = 1;; ++left_off) {
    ways *= static_cast<double>(count - left_off) / static_cast<double>(left_off + 1);
    tail += ways;
    if (2 * std::ldexp(tail, -static_cast<int>(count)) > missed) {
      break;
    }
  }
  const double wider = count < enough ? 1 + (1.0 / static_cast<double>(count * count)) : 1;
  return {median({ascending_s.begin(), ascending_s.end()}), ascending_s[left_off] / wider,
          std::isinf(ascending_s.back()) ? infinity : ascending_s[count - 1 - left_off] * wider};
}

const Entrant* leader_among(std::span<const Entrant> entrants, std::uint32_t size, Cuts most) {
  const Entrant* leader = nullptr;
  for (const Entrant& one : entrants) {
    const Rung* rung = one.at(size);
    if (rung != nullptr && !rung->stalled() && one.cuts <= most &&
        (leader == nullptr || rung->time().figure < leader->at(size)->time().figure)) {
      leader = &one;
    }
  }
  return leader;
}

}  // namespace discobench
