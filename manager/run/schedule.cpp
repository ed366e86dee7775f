#include "manager/run/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "monitor/results/series.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {

namespace {

/// A series that may stop early takes its places in the schedule by ascending size.
void order_for_stopping(std::vector<v1::Run>& schedule, const v1::Campaign& campaign) {
  std::map<std::uint32_t, std::vector<std::size_t>> places_of;
  for (std::size_t place = 0; place < schedule.size(); ++place) {
    places_of[schedule[place].point()].push_back(place);
  }
  for (const Series& series : series_of(campaign)) {
    if (std::ranges::none_of(series.points,
                             [](const v1::Point* point) { return point->settings().stop_after() > 0; })) {
      continue;
    }
    std::set<std::size_t> places;
    for (const v1::Point* point : series.points) {
      places.insert(places_of[point->id()].begin(), places_of[point->id()].end());
    }
    auto place = places.begin();
    for (const v1::Point* point : series.points) {
      for (std::uint32_t repetition = 1; repetition <= places_of[point->id()].size(); ++repetition, ++place) {
        schedule[*place].set_point(point->id());
        schedule[*place].set_repetition(repetition);
      }
    }
  }
}

}  // namespace

std::vector<v1::Run> make_schedule(const v1::Campaign& campaign) {
  std::vector<const v1::Point*> round;
  for (const v1::Point& point : campaign.points()) {
    round.push_back(&point);
  }
  std::vector<v1::Run> schedule;
  std::mt19937 random(round.empty() ? 0 : round.front()->settings().seed());
  for (std::uint32_t repetition = 1; !round.empty(); ++repetition) {
    // Not std::shuffle, whose order differs between standard libraries.
    for (std::size_t i = round.size(); i > 1; --i) {
      std::swap(round[i - 1], round[random() % i]);
    }
    for (const v1::Point* point : round) {
      v1::Run& run = schedule.emplace_back();
      run.set_id(static_cast<std::uint32_t>(schedule.size()));
      run.set_point(point->id());
      run.set_repetition(repetition);
      run.set_attempt(1);
    }
    std::erase_if(round,
                  [&](const v1::Point* point) { return point->settings().repetitions() <= repetition; });
  }
  order_for_stopping(schedule, campaign);
  return schedule;
}

}  // namespace discobench
