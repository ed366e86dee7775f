#include "manager/run/scheduler.hpp"

#include <algorithm>

#include "common/schema/notice.hpp"
#include "manager/run/schedule.hpp"
#include "monitor/analysis/search.hpp"

namespace discobench {
namespace {

/// The place of each point's series among `all`, by the point's id.
std::map<std::uint32_t, std::size_t> places_in(const std::vector<Series>& all) {
  std::map<std::uint32_t, std::size_t> places;
  for (std::size_t place = 0; place < all.size(); ++place) {
    for (const v1::Point* point : all[place].points) {
      places[point->id()] = place;
    }
  }
  return places;
}

class Sweep final : public Scheduler {
 public:
  explicit Sweep(const v1::Campaign& campaign) : campaign_(campaign), schedule_(make_schedule(campaign)) {}

  [[nodiscard]] std::map<std::uint32_t, unsigned> pending() const override {
    std::map<std::uint32_t, unsigned> pending;
    for (const v1::Point& point : campaign_.points()) {
      const auto settled = settled_.find(point.id());
      if (point.skipped().empty() && !reason_to_stop(point)) {
        pending[point.id()] =
            point.settings().repetitions() - (settled == settled_.end() ? 0 : settled->second);
      }
    }
    return pending;
  }

 private:
  /// Nothing unless `stop_after` has ended its series.
  [[nodiscard]] std::optional<v1::Notice> reason_to_stop(const v1::Point& point) const {
    const std::uint32_t limit = point.settings().stop_after();
    const auto failed = failures_.find(series_.at(point.id()));
    if (limit == 0 || failed == failures_.end() || failed->second.size() < limit ||
        size_of(point) < size_of(*failed->second[limit - 1])) {
      return std::nullopt;
    }
    const v1::Settings& last = failed->second[limit - 1]->settings();
    return notice("series-stopped", describe(last, {size_key(last)}), limit);
  }

  bool choose(v1::Run& run) const override {
    if (due_ == schedule_.size()) {
      return false;
    }
    run.set_point(schedule_[due_].point());
    run.set_repetition(schedule_[due_].repetition());
    if (const v1::Point& point = point_of(campaign_, run); !point.skipped().empty()) {
      run.set_status(v1::STATUS_SKIPPED);
      run.set_reason(point.skipped());
    } else if (const std::optional<v1::Notice> reason = reason_to_stop(point)) {
      skip(run, *reason);
    }
    return true;
  }

  void settle(const v1::Run& run) override {
    ++settled_[run.point()];
    // Not by the run's id: more repetitions than a resumed campaign had can change the order.
    while (due_ < schedule_.size() && schedule_[due_].repetition() <= settled_[schedule_[due_].point()]) {
      ++due_;
    }
    if (run.status() == v1::STATUS_INCOMPLETE) {
      const v1::Point& point = point_of(campaign_, run);
      failures_[series_.at(point.id())].push_back(&point);
    }
  }

  const v1::Campaign& campaign_;
  std::vector<v1::Run> schedule_;
  std::size_t due_ = 0;
  std::map<std::uint32_t, std::size_t> series_ = places_in(series_of(campaign_));
  std::map<std::uint32_t, unsigned> settled_;
  std::map<std::size_t, std::vector<const v1::Point*>> failures_;  // By series: each incomplete run's point
};

class Search final : public Scheduler {
 public:
  explicit Search(const v1::Campaign& campaign) : search_(campaign.search()) {
    const std::vector<Series> all = series_of(campaign);
    places_ = places_in(all);
    for (const Series& series : all) {
      tracks_.push_back({trials_of(series, {}, search_)});
    }
  }

  /// As if the limit lay halfway between what is known to hold and what is known to fail.
  [[nodiscard]] std::map<std::uint32_t, unsigned> pending() const override {
    std::map<std::uint32_t, unsigned> pending;
    for (const Track& track : tracks_) {
      std::vector<Trial> trials = track.trials;
      const auto failing =
          std::ranges::find_if(trials, [](const Trial& one) { return one.outcome >= Outcome::undecided; });
      const auto after_safe =
          std::ranges::find(std::reverse_iterator(failing), trials.rend(), Outcome::holds, &Trial::outcome)
              .base();
      const auto limit =
          static_cast<std::size_t>(after_safe - trials.begin() + ((failing - after_safe + 1) / 2));
      while (const auto index = next_trial(trials)) {
        Trial& trial = trials[*index];
        const bool is_open = trial.outcome == Outcome::open;
        const unsigned runs =
            is_open && *index >= limit ? 1 : trial.point->settings().repetitions() - trial.runs;
        trial.outcome = !is_open ? trial.outcome : *index < limit ? Outcome::holds : Outcome::fails;
        trial.runs += runs;
        pending[trial.point->id()] += runs;
      }
    }
    return pending;
  }

 private:
  struct Track {
    std::vector<Trial> trials;
    std::size_t runs = 0;
  };

  /// The series take turns, so that drift on a host favours none of them.
  bool choose(v1::Run& run) const override {
    const Track* chosen = nullptr;
    for (const Track& track : tracks_) {
      const auto index =
          chosen == nullptr || track.runs < chosen->runs ? next_trial(track.trials) : std::nullopt;
      if (index) {
        chosen = &track;
        run.set_point(track.trials[*index].point->id());
        run.set_repetition(track.trials[*index].runs + 1);
      }
    }
    return chosen != nullptr;
  }

  void settle(const v1::Run& run) override {
    Track& track = tracks_[places_.at(run.point())];
    ++track.runs;
    for (Trial& trial : track.trials) {
      if (trial.point->id() == run.point()) {
        trial.learn(run, search_);
      }
    }
  }

  v1::Search search_;
  std::map<std::uint32_t, std::size_t> places_;
  std::vector<Track> tracks_;
};

}  // namespace

std::optional<v1::Run> Scheduler::next() const {
  v1::Run run;
  run.set_id(id_);
  run.set_attempt(attempt_);
  return choose(run) ? std::optional(run) : std::nullopt;
}

void Scheduler::learn(const v1::Run& run) {
  const bool again = run.status() == v1::STATUS_INVALID;
  id_ = run.id() + (again ? 0 : 1);
  attempt_ = again ? run.attempt() + 1 : 1;
  if (!again) {
    runs_done_ += run.status() == v1::STATUS_SKIPPED ? 0 : 1;
    settle(run);
  }
}

std::unique_ptr<Scheduler> make_scheduler(const v1::Campaign& campaign) {
  if (campaign.has_search()) {
    return std::make_unique<Search>(campaign);
  }
  return std::make_unique<Sweep>(campaign);
}

}  // namespace discobench
