#include "monitor/view/ranking.hpp"

#include <fmt/format.h>

#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/series.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

using Summaries = std::vector<const PointSummary*>;

constexpr std::size_t most_contests = 4;
constexpr std::size_t most_points_named = 3;

/// Points that were given the same task, and timed in the same way.
struct Contest {
  std::string terms;  // What sets it apart from the others: " and scenario crash, on the slowed clock"
  Summaries points;
};

/// A point's figure, as a cost, and the least and the most that its runs gave.
struct Standing {
  const PointSummary* summary;
  double figure;
  double least = infinity;
  double most = -infinity;
};

/// Whether the key dictates the figure, redefines it, or acts only after it has been taken.
bool sets_the_task(const Field* key) {
  static const std::set<std::string> names{"scenario", "idle",     "late_joiners", "probe_interval",
                                           "stagger",  "slowdown", "completion",   "quiet_time"};
  return names.contains(key->name());
}

bool is_burst_key(const Field* key) {
  return key->name() == "burst" || key->name() == "burst_interval";
}

/// Infinite for a sender that is not paced.
double offered_samples_per_s(const v1::Settings& settings) {
  return settings.burst_interval() > 0 ? settings.burst() / settings.burst_interval() : infinity;
}

/// Its throughput is then the sender's pace, and says nothing of what it could carry.
bool kept_up(const Standing& one) {
  constexpr double nearly_all = 0.9;
  const v1::Settings& settings = one.summary->point->settings();
  return std::abs(one.figure) >=
         nearly_all * offered_samples_per_s(settings) * settings.sample_size() * 8 / 1e6;
}

class Ranker {
 public:
  explicit Ranker(const ViewSource& source) : source_(source) {
    for (const Field* key : source.other_axes()) {
      if (sets_the_task(key)) {
        task_keys_.push_back(key);
      } else {
        naming_keys_.push_back(key);
      }
    }
  }

  /// Those with runs. The ones with a stalled point come first.
  [[nodiscard]] std::vector<Contest> contests() const {
    std::map<std::vector<Value>, double> offers;  // The most that each series is offered, over its bursts
    for (const PointSummary& summary : source_.summaries) {
      double& offer = offers[without_bursts(summary)];
      offer = std::max(offer, offered_samples_per_s(summary.point->settings()));
    }
    std::vector<Contest> all;
    std::map<std::string, std::size_t> places;
    for (const PointSummary& summary : source_.summaries) {
      const std::string task = task_of(*summary.point);
      const std::string clock = clock_of(summary.point->settings());
      const double offer = offers.at(without_bursts(summary));
      const std::string terms =
          (task.empty() ? "" : " and " + task) +
          (std::isinf(offer) ? "" : fmt::format(", offered up to {} samples/s", format_figure("", offer))) +
          (clock == "real" ? "" : ", on the " + clock + " clock");
      const auto [place, added] = places.emplace(terms, all.size());
      (added ? all.emplace_back(Contest{terms}) : all[place->second]).points.push_back(&summary);
    }
    std::erase_if(all,
                  [](const Contest& one) { return std::ranges::none_of(one.points, &PointSummary::runs); });
    std::ranges::stable_partition(
        all, [](const Contest& one) { return std::ranges::any_of(one.points, &PointSummary::stalled); });
    return all;
  }

  void say_outcome(const Contest& contest, v1::View& view) {
    const Metric& metric = deciding_metric(contest);
    std::vector<Standing> ranked = standings(contest, metric);
    const std::string stalled = stalled_in(contest);
    std::vector<std::string> sentences;
    if (!ranked.empty()) {
      const double size = size_at(size_key_, *ranked.front().summary);
      std::string lead = "With " + source_.sizes_in_words(size, size) + contest.terms;
      if (const std::string paced = take_paced(ranked, metric); !paced.empty()) {
        sentences.push_back(
            fmt::format("{}, the sender's pace was the limit, so it ranks nothing: {}.", lead, paced));
        lead = "Of the others";
      }
      if (!ranked.empty()) {
        sentences.push_back(describe_order(lead, ranked, metric, stalled.empty()));
      }
      sentences.push_back(describe_absent(contest, size));
    }
    if (!stalled.empty()) {
      sentences.push_back((sentences.empty() ? "Did not complete: " : "The worst did not complete: ") +
                          stalled + ".");
    }
    if (const auto spread = ranked.empty() ? std::nullopt : ranked.front().summary->time_spread;
        spread && spread->is_wide && metric.name == "discovery_time_s") {
      sentences.push_back(fmt::format("{} time may lie anywhere from {}.",
                                      ranked.size() > 1 ? "The best" : "That", describe(*spread)));
    }
    if (ranked.size() > 1) {
      sentences.push_back(describe_doubt(ranked));
    }
    if (!ranked.empty() && !metric.is_single() && explained_.insert(&metric).second) {
      sentences.push_back(fmt::format("A {} here is that of the {}: the maximum, in the charts and tables.",
                                      lower_case(metric.options.label()),
                                      metric.over == Over::steps ? "slowest step" : "last participant"));
    }
    std::erase(sentences, "");
    if (!sentences.empty()) {
      say(view, join(sentences, " "));
    }
  }

 private:
  [[nodiscard]] std::string task_of(const v1::Point& point) const {
    std::vector<std::string> parts;
    for (const Field* key : task_keys_) {
      if (const std::string words = in_words({key}, values_at(point, {key})); !words.empty()) {
        parts.push_back(key->name() == "scenario" ? "scenario " + point.settings().scenario() : words);
      }
    }
    return join(parts, " · ");
  }

  [[nodiscard]] std::vector<Value> without_bursts(const PointSummary& summary) const {
    std::vector<const Field*> keys = naming_keys_;
    std::erase_if(keys, is_burst_key);
    keys.push_back(size_key_);
    return values_at(*summary.point, keys);
  }

  /// A scenario is about its steps, and not about the cold start before them.
  [[nodiscard]] const Metric& deciding_metric(const Contest& contest) const {
    for (const char* name : {"recovery_time_s", "detection_time_s"}) {
      if (std::ranges::any_of(contest.points,
                              [&](const PointSummary* one) { return one->metrics.contains(name); })) {
        return *find_metric(name);
      }
    }
    return metrics(source_.test).front();
  }

  /// The points of the largest size at which any has a figure, the best first. Of those that differ only in
  /// their bursts, only the best.
  [[nodiscard]] std::vector<Standing> standings(const Contest& contest, const Metric& metric) const {
    const double sign = metric.options.higher_is_better() ? -1 : 1;
    std::map<double, std::vector<Standing>> by_size;
    for (const PointSummary* summary : contest.points) {
      if (const auto found = summary->metrics.find(metric.name); found != summary->metrics.end()) {
        by_size[size_at(size_key_, *summary)].push_back({summary, sign * metric.headline(found->second)});
      }
    }
    if (by_size.empty()) {
      return {};
    }
    std::vector<Standing>& largest = by_size.rbegin()->second;
    std::ranges::stable_sort(largest, {}, &Standing::figure);
    std::vector<Standing> all;
    std::set<std::vector<Value>> seen;
    std::ranges::copy_if(largest, std::back_inserter(all), [&](const Standing& one) {
      return seen.insert(without_bursts(*one.summary)).second;
    });
    for (const v1::Run& run : source_.runs) {
      const auto own =
          std::ranges::find(all, run.point(), [](const Standing& one) { return one.summary->point->id(); });
      if (const auto found = run.metrics().find(metric.name); own != all.end() && is_finding(run)) {
        const bool known = run.status() == v1::STATUS_COMPLETE && found != run.metrics().end();
        const double cost = known ? sign * metric.headline(found->second) : infinity;
        own->least = std::min(own->least, cost);
        own->most = std::max(own->most, cost);
      }
    }
    return all;
  }

  [[nodiscard]] std::string name_of(const Standing& one) const {
    const std::string name = in_words(naming_keys_, one.summary->point->settings());
    return name.empty() && !naming_keys_.empty() ? fmt::format("point {}", one.summary->point->id()) : name;
  }

  [[nodiscard]] static std::string completion_of(const PointSummary& summary) {
    return summary.runs_complete == summary.runs
               ? ""
               : fmt::format(" ({} of {} complete)", summary.runs_complete, count_of(summary.runs, "run"));
  }

  /// "120 ms, for fastdds".
  [[nodiscard]] std::string result_of(const Standing& one, const Metric& metric) const {
    const std::string name = name_of(one);
    const auto cut = [&](const char* column) {
      const auto found = one.summary->metrics.find(column);
      return found == one.summary->metrics.end() ? 0 : found->second.median();
    };
    const double own = cut("own_matches_unreachable");
    const std::string lacks = own > 0 ? fmt::format(" (without {:.0f} matches of your own topics)", own)
                              : cut("matches_unreachable") > 0
                                  ? " (without some matches of ROS 2's own topics)"
                                  : "";
    return format_figure(metric.options, std::abs(one.figure)) + (name.empty() ? "" : ", for " + name) +
           lacks + completion_of(*one.summary);
  }

  /// Takes those that kept up with their sender out of the ranking, and lists them.
  std::string take_paced(std::vector<Standing>& ranked, const Metric& metric) const {
    std::vector<std::string> parts;
    for (const Standing& one : ranked) {
      if (kept_up(one)) {
        parts.push_back(result_of(one, metric));
      }
    }
    std::erase_if(ranked, kept_up);
    return abridged_list(parts, most_points_named, "; ");
  }

  [[nodiscard]] std::string describe_order(const std::string& lead, const std::vector<Standing>& ranked,
                                           const Metric& metric, bool with_worst) const {
    const bool several = ranked.size() > 1;
    return fmt::format("{}, the {}{} was {}.", lead, several ? "best " : "",
                       lower_case(metric.options.label()), result_of(ranked.front(), metric)) +
           (several && with_worst ? " The worst was " + result_of(ranked.back(), metric) + "." : "");
  }

  [[nodiscard]] std::string describe_doubt(const std::vector<Standing>& ranked) const {
    if (ranked[0].summary->runs < 2 || ranked[1].summary->runs < 2) {
      return "One run is too few to be sure of the order.";
    }
    return ranked[0].most < ranked[1].least ? ""
                                            : "The runs of the best overlap with those of " +
                                                  name_of(ranked[1]) + ", so their order may be chance.";
  }

  [[nodiscard]] std::string describe_absent(const Contest& contest, double size) const {
    const auto absent = std::ranges::count_if(contest.points, [&](const PointSummary* one) {
      return one->runs == 0 && size_at(size_key_, *one) == size;
    });
    return absent == 0 ? "" : fmt::format("That leaves out {} without a result.", count_of(absent, "point"));
  }

  /// Of any size, since a series that stalls may never reach the largest. The smallest is the gravest.
  [[nodiscard]] std::string stalled_in(const Contest& contest) const {
    Summaries stalled;
    std::ranges::copy_if(contest.points, std::back_inserter(stalled), &PointSummary::stalled);
    std::ranges::stable_sort(stalled, {}, [&](const PointSummary* one) { return size_at(size_key_, *one); });
    std::vector<std::string> parts;
    for (const PointSummary* one : stalled) {
      const v1::Settings& settings = one->point->settings();
      parts.push_back(in_words(source_.axes, settings) + clock_remark(settings) + completion_of(*one));
    }
    return abridged_list(parts, most_points_named, "; ");
  }

  const ViewSource& source_;
  const Field* size_key_ = source_.size_key();
  std::vector<const Field*> task_keys_;
  std::vector<const Field*> naming_keys_;
  std::set<const Metric*> explained_;
};

}  // namespace

void say_rankings(const ViewSource& source, v1::View& view) {
  Ranker ranker(source);
  const std::vector<Contest> contests = ranker.contests();
  const std::size_t told = std::min(contests.size(), most_contests);
  for (const Contest& contest : std::span(contests).first(told)) {
    ranker.say_outcome(contest, view);
  }
  std::size_t measured = 0;
  std::size_t stalled = 0;
  for (const Contest& contest : std::span(contests).subspan(told)) {
    measured += std::ranges::count_if(contest.points, &PointSummary::runs);
    stalled += std::ranges::count_if(contest.points, &PointSummary::stalled);
  }
  if (measured > 0) {
    say(view, fmt::format("The tables have {} that these do not compare with{}.",
                          count_of(measured, "further point"),
                          stalled == 0 ? "" : fmt::format(", of which {} did not complete", stalled)));
  }
}

}  // namespace discobench
