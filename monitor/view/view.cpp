#include "monitor/view/view.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/advice/decision.hpp"
#include "monitor/analysis/answers.hpp"
#include "monitor/results/series.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/charts.hpp"
#include "monitor/view/digest.hpp"
#include "monitor/view/environment.hpp"
#include "monitor/view/method.hpp"
#include "monitor/view/opening.hpp"
#include "monitor/view/point_tables.hpp"
#include "monitor/view/remarks.hpp"
#include "monitor/view/runs.hpp"
#include "monitor/view/timeline.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

/// Between the two nearest values, so that a half gives `median`.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + ((above - sorted[below]) * (place - static_cast<double>(below)));
}

/// A chart leaves the page without the warnings, and a series that cuts matches would look the best.
std::string cuts_in(const v1::Campaign& campaign) {
  std::vector<std::string> names;
  const std::vector<Series> all = series_of(campaign);
  for (const Series& series : all) {
    if (std::ranges::any_of(series.points, [](const v1::Point* point) {
          return std::ranges::count(point->notices(), "matches-cut", &v1::Notice::code) > 0;
        })) {
      names.push_back(series.name);
    }
  }
  return names.empty()     ? ""
         : all.size() == 1 ? "The layout cuts matches. "
                           : "These cut matches: " + abridged_list(names, 6, "; ") + ". ";
}

void add_heading(const ViewSource& source, v1::View& view) {
  const v1::Campaign& campaign = source.campaign;
  view.set_name(campaign.name() + (campaign.label().empty() ? "" : " · " + campaign.label()));
  view.set_identity(to_text(campaign.started_unix_s()));
  view.set_test(spelling(source.test));
  view.set_about(fmt::format("{} test · {} ({}) · {:%Y-%m-%d %H:%M} UTC", view.test(),
                             count_of(campaign.hosts_size(), "host"), campaign.lab(),
                             fmt::gmtime(static_cast<std::time_t>(campaign.started_unix_s()))));
  std::vector<const Field*> fixed;
  for (const char* name : {"middleware", "discovery", "transport", "security", "ros_distro", "host_cores",
                           "wifi", "link_rate"}) {
    // One that is no axis can still differ, as the transport does with the library.
    const Field* key = find_key(name);
    std::set<Value> values;
    for (const v1::Point& point : campaign.points()) {
      for (std::uint32_t group = 0; group < group_count(point.settings()); ++group) {
        values.insert(value_of(settings_of_group(point.settings(), group), key));
      }
    }
    if (values.size() == 1) {
      fixed.push_back(key);
    }
  }
  view.set_caption(fmt::format("{}, on {}. {}{}discobench {}.", view.name(), campaign.lab(),
                               fixed.empty() ? "" : in_words(fixed, campaign.points(0).settings()) + ". ",
                               cuts_in(campaign), campaign.version()));
  std::set<std::string> machines;
  view.set_hosts_share_machines(!std::ranges::all_of(
      campaign.hosts(), [&](const v1::Host& host) { return machines.insert(host.machine()).second; }));
  std::ranges::copy(units_of(as::bytes), RepeatedFieldBackInserter(view.mutable_byte_units()));
}

void add_counts(const ViewSource& source, v1::View& view) {
  const auto add = [&](const char* label, std::ptrdiff_t number) {
    v1::View::Count* count = view.add_counts();
    count->set_label(label);
    count->set_count(static_cast<std::uint32_t>(number));
    return count;
  };
  const auto with = [&](v1::Status status) {
    return std::ranges::count(source.runs, status, &v1::Run::status);
  };
  add("Points measured", std::ranges::count_if(source.summaries, &PointSummary::runs))
      ->set_of(static_cast<std::uint32_t>(source.summaries.size()));
  add("Runs complete", with(v1::STATUS_COMPLETE))
      ->set_of(static_cast<std::uint32_t>(with(v1::STATUS_COMPLETE) + with(v1::STATUS_INCOMPLETE)));
  add("Runs on a saturated host", std::ranges::count_if(source.runs, &v1::Run::saturated));
  add("Runs skipped", with(v1::STATUS_SKIPPED));
  add("Runs invalid", with(v1::STATUS_INVALID));
  const auto planned = static_cast<std::ptrdiff_t>(runs_planned(source.campaign, source.runs));
  if (const auto missing = planned - std::ranges::count_if(source.runs, is_finding);
      missing > 0 && !source.campaign.has_search()) {
    view.set_unfinished(fmt::format("{} of {} had no result when this report was written.",
                                    count_of(missing, "run"), planned));
  }
}

void add_warnings(const ViewSource& source, v1::View& view) {
  Remarks warnings;
  for (const PointSummary& summary : source.summaries) {
    std::ranges::for_each(texts_of(summary.warnings),
                          [&](const std::string& text) { warnings.add(text, summary.point->id()); });
  }
  std::ranges::copy(texts_of(warnings_of(source.campaign)),
                    RepeatedFieldBackInserter(view.mutable_warnings()));
  std::ranges::copy(warnings.lines(source.summaries.size()),
                    RepeatedFieldBackInserter(view.mutable_warnings()));
}

std::vector<std::string> reasons_in(const ViewSource& source) {
  Remarks reasons;
  for (const PointSummary& summary : source.summaries) {
    if (!summary.reason.empty()) {
      reasons.add((summary.skipped() ? "skipped: " : "not complete: ") + summary.reason, summary.point->id());
    }
  }
  return reasons.lines(source.summaries.size());
}

}  // namespace

std::vector<v1::HostShare> distribution_of(const Store& store, const v1::Run& run) {
  std::vector<v1::HostShare> shares;
  std::map<std::string, std::size_t> places;
  for (const v1::ParticipantResult& one : store.participants(run, {"host", "role", "discovery_time_s"})) {
    if (is_measured(one)) {
      const auto [place, added] = places.try_emplace(one.host(), shares.size());
      v1::HostShare& share = added ? shares.emplace_back() : shares[place->second];
      share.set_host(one.host());
      one.has_discovery_time_s() ? share.add_quartiles(one.discovery_time_s())
                                 : share.set_incomplete(share.incomplete() + 1);
    }
  }
  for (v1::HostShare& share : shares) {
    std::vector times(share.quartiles().begin(), share.quartiles().end());
    std::ranges::sort(times);
    share.set_complete(share.quartiles_size());
    share.clear_quartiles();
    for (int quarter = 0; quarter <= 4 && !times.empty(); ++quarter) {
      share.add_quartiles(as_exported(quantile(times, quarter / 4.0)));
    }
  }
  return shares;
}

v1::View view_of(const Store& store, const ViewOptions& options) {
  // The runs first: a campaign that is still being written has every point of the runs read before it.
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  const ViewSource source{campaign, runs, options};
  v1::View view;
  for (const auto add : {add_heading, add_counts, add_warnings, add_charts, add_point_tables, add_runs,
                         add_environment, add_method, add_opening}) {
    add(source, view);
  }
  for (const Table& answer : answers(campaign, runs)) {
    const std::string key = fmt::format("answer-{}", view.answers_size());
    *view.add_answers() = card_of(key, answer);
  }
  if (const std::optional<Table>& table = options.reference) {
    view.set_credit(table->note);
    *view.mutable_published() = card_of("reference", *table);
  }
  // A timeline takes a few kB. The runs are in the order of the schedule, so each point's first comes early.
  constexpr int most_timelines = 200;
  for (int place = 0; v1::View::Run & listed : *view.mutable_runs()) {
    if (options.distributions && !is_exchange(source.test)) {
      const v1::Run& run = *std::ranges::lower_bound(runs, listed.id(), {}, &v1::Run::id);
      std::ranges::copy(distribution_of(store, run),
                        RepeatedFieldBackInserter(listed.mutable_distribution()));
      if (auto timeline = place++ < most_timelines ? timeline_of(store, run) : std::nullopt) {
        *listed.add_timeline() = *std::move(timeline);
      }
    }
  }
  return view;
}

Recap recap_of(const Store& store, bool whole) {
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  const ViewOptions options;
  const ViewSource source{campaign, runs, options};
  v1::View view;
  if (whole) {
    add_warnings(source, view);
  }
  add_opening(source, view);
  Recap recap;
  if (whole) {
    recap = {.points = brief_points_table(source),
             .remarks = reasons_in(source),
             .warnings = {view.warnings().begin(), view.warnings().end()},
             .stalls = stalls_of(source),
             .answers = answers(campaign, runs)};
  } else {
    recap = digest_of(source);
  }
  if (campaign.has_advice()) {
    recap.answers.insert(recap.answers.end(), whole ? 1 : 0, costs_answer(campaign));
    recap.answers.push_back(ranking_answer(campaign, decide(campaign, runs)));
  }
  std::ranges::transform(view.opening(),
                         std::back_inserter(campaign.has_advice() ? recap.conclusion : recap.opening),
                         &v1::View::Sentence::text);
  return recap;
}

}  // namespace discobench
