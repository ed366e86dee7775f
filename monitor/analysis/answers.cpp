#include "monitor/analysis/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/thresholds.hpp"

namespace discobench {
namespace {

struct Column {
  const char* metric;
  const char* title;
};

std::vector<Column> usual_columns() {
  return {{"discovery_time_s", "time"},
          {"bytes_sent", "sent"},
          {"bytes_received", "received"},
          {"cpu_s", "CPU"},
          {"rss_bytes", "memory"}};
}

Answer how_many_fit(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const double budget = campaign.search().budget_s();
  std::string within;
  for (const v1::Threshold& limit : campaign.search().within()) {
    within += fmt::format(", with {} {},", limit.column(), describe_limits(limit));
  }
  Answer answer{
      "How many fit?",
      fmt::format("A size holds if discovery took {} s or less{} in every repetition. In brackets: its "
                  "slowest run.",
                  format_number(budget), replace_all(within, ",,", ",")),
      {"series", "counting", "holds up to", "fails at", "sizes tried"}};
  const auto cell = [](const std::optional<Trial>& trial) {
    return !trial ? Value{}
                  : fmt::format(
                        "{} ({})", trial->size,
                        std::isinf(trial->worst_time_s) ? "incomplete" : format_seconds(trial->worst_time_s));
  };
  for (const Series& series : series_of(campaign)) {
    const Limit limit = find_limit(series, runs, campaign.search());
    answer.rows.push_back({series.title(), size_key(series.settings())->name(), cell(limit.holds_up_to),
                           cell(limit.smallest_failing), static_cast<double>(limit.sizes_tried)});
    for (const std::string& remark : limit.remarks) {
      answer.note += "\n" + series.title() + ": " + remark;
    }
  }
  export_series(campaign, runs, {}, answer.saved);
  return answer;
}

Answer within_thresholds(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  Answer answer{"Are the thresholds met?", "", {"for", "column", "threshold", "figure", "verdict"}};
  std::size_t unmet = 0;
  for (const Check& check : check_thresholds(campaign, runs)) {
    answer.rows.push_back({check.subject, check.threshold.column(), describe_limits(check.threshold),
                           check.figure ? Value(describe_figure(check)) : Value{}, check.verdict()});
    unmet += check.met() ? 0 : 1;
  }
  answer.note =
      fmt::format("{} of {} not met. A missing figure meets no threshold.", unmet, answer.rows.size());
  export_thresholds(campaign, runs, {}, answer.saved);
  return answer;
}

Answer how_it_grows(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                    const std::vector<PointSummary>& summaries) {
  std::vector<Column> columns = usual_columns();
  columns.insert(columns.end(), {{"system_bytes_sent", "sent by all"}, {"network_bytes", "network"}});
  Answer answer{
      "How does it grow?",
      "The exponent k in size^k, with its standard error from three sizes on: 1 is linear, 2 quadratic. Time "
      "is the last "
      "participant's, the last two columns are the whole system's, and the rest are for the median " +
          cost_bearer(campaign) + ".",
      {"series", "sizes"}};
  bool any_unfit = false;
  for (const Column& column : columns) {
    answer.columns.emplace_back(column.title);
  }
  for (const Series& series : series_of(campaign)) {
    const Growth growth = growth_of(series, summaries);
    if (growth.laws.empty() && growth.unfit.empty()) {
      continue;
    }
    std::vector<Value> row{
        series.title() + clock_remark(series.settings()) +
            (series.settings().stagger() > 0 ? " (time includes the stagger)" : ""),
        fmt::format("{} to {} {}{}", growth.sizes.front(), growth.sizes.back(),
                    size_key(series.settings())->name(), growth.saturated ? " (saturated)" : "")};
    for (const Column& column : columns) {
      const auto found = growth.laws.find(column.metric);
      if (growth.unfit.contains(column.metric)) {
        row.emplace_back("no fit");
        any_unfit = true;
      } else if (found == growth.laws.end()) {
        row.emplace_back();
      } else {
        const PowerLaw& law = found->second;
        row.emplace_back(fmt::format("{:.2f}", law.exponent) +
                         (law.error ? fmt::format(" +/- {:.2f}", *law.error) : ""));
      }
    }
    answer.rows.push_back(std::move(row));
  }
  if (any_unfit) {
    answer.note +=
        fmt::format("\nNo fit: a figure is off the best power law by a factor of over {}.", largest_misfit);
  }
  if (!answer.rows.empty()) {
    export_series(campaign, runs, {}, answer.saved);
  }
  return answer;
}

/// `words` lead the row.
void add_row(Answer& answer, const std::vector<Value>& words, const std::vector<std::string>& names,
             const PointSummary& summary) {
  std::vector<Value> shown = words;
  std::vector<Value> saved = words;
  for (const std::string& name : names) {
    const auto found = summary.metrics.find(name);
    const bool known = found != summary.metrics.end();
    const double figure = known ? find_metric(name)->headline(found->second) : 0;
    shown.push_back(known ? format_figure(name, figure) : Value{});
    saved.push_back(known ? figure : Value{});
  }
  answer.rows.push_back(std::move(shown));
  answer.saved.row(saved);
}

/// Gives the metrics' names.
std::vector<std::string> add_columns(Answer& answer, const std::vector<Column>& columns) {
  std::vector<std::string> names;
  answer.saved.columns = answer.columns;
  for (const Column& column : columns) {
    answer.columns.emplace_back(column.title);
    answer.saved.columns.push_back(find_metric(column.metric)->headline_column());
    names.emplace_back(column.metric);
  }
  return names;
}

/// Adds a row for each point that has a figure in one of the columns.
Answer with_figures(Answer answer, const std::vector<Column>& columns, const v1::Campaign& campaign,
                    const std::vector<PointSummary>& summaries) {
  answer.columns = {"point"};
  const std::vector<std::string> names = add_columns(answer, columns);
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const PointSummary& summary : summaries) {
    const v1::Settings& settings = summary.point->settings();
    if (std::ranges::any_of(names, [&](const std::string& name) { return summary.metrics.contains(name); })) {
      add_row(answer, {describe(settings, axes) + clock_remark(settings)}, names, summary);
    }
  }
  return answer;
}

Answer how_groups_fare(const v1::Campaign& campaign, const std::vector<PointSummary>& summaries) {
  Answer answer{
      "How does each group fare?",
      fmt::format("The last participant's time, and the costs of the median {} until it was complete.",
                  cost_bearer(campaign)),
      {"point", "group"}};
  const std::vector<std::string> plain = add_columns(answer, usual_columns());
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const PointSummary& summary : summaries) {
    const v1::Settings& settings = summary.point->settings();
    for (std::uint32_t group = 0;
         summary.runs > 0 && !settings.groups().empty() && group < group_count(settings); ++group) {
      std::vector<std::string> names = plain;
      for (std::string& name : names) {
        name = in_group(group_name(settings, group), name);
      }
      add_row(answer, {describe(settings, axes) + clock_remark(settings), group_name(settings, group)}, names,
              summary);
    }
  }
  return answer;
}

}  // namespace

std::vector<Answer> answers(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  std::vector<Answer> all;
  if (campaign.has_search()) {
    all.push_back(how_many_fit(campaign, runs));
  }
  all.push_back(how_it_grows(campaign, runs, summaries));
  all.push_back(how_groups_fare(campaign, summaries));
  all.push_back(with_figures(
      {"What crossed the network?",
       "Whole frames that left the hosts until the last participant was complete, and their peak over "
       "100 ms. The payload also counts what went through sockets within a host."},
      {{"network_bytes", "network"},
       {"network_peak_bytes_per_s", "peak"},
       {"system_bytes_sent", "payload sent"},
       {"server_traffic_share_percent", "a server's share"}},
      campaign, summaries));
  all.push_back(
      with_figures({"What does the server cost?",
                    "Until the last client was complete; if no run completed, until the timeout. The share "
                    "is of the bytes that the clients and the server sent together."},
                   {{"server_bytes_sent", "sent"},
                    {"server_traffic_share_percent", "share"},
                    {"server_bytes_received", "received"},
                    {"server_cpu_s", "CPU"},
                    {"server_rss_bytes", "memory"},
                    {"server_incumbent_bytes_sent", "sent for joiners"},
                    {"server_incumbent_cpu_s", "CPU for joiners"},
                    {"server_idle_bytes_sent_per_s", "sent when idle"}},
                   campaign, summaries));
  all.push_back(with_figures(
      {"What does a newcomer cost?",
       fmt::format("The last joiner's time, the costs of the median joining {0}, and what all the joiners "
                   "together cost the median {0} that was already there.",
                   cost_bearer(campaign))},
      {{"joiner_discovery_time_s", "joiner time"},
       {"joiner_bytes_sent", "joiner sent"},
       {"joiner_bytes_received", "joiner received"},
       {"joiner_cpu_s", "joiner CPU"},
       {"incumbent_bytes_sent", "incumbent sent"},
       {"incumbent_bytes_received", "incumbent received"},
       {"incumbent_cpu_s", "incumbent CPU"}},
      campaign, summaries));
  all.push_back(with_figures(
      {"What does idling cost?", "For the median " + cost_bearer(campaign) + ", after discovery."},
      {{"idle_bytes_sent_per_s", "sent"},
       {"idle_bytes_received_per_s", "received"},
       {"idle_packets_sent_per_s", "packets sent"},
       {"idle_packets_received_per_s", "packets received"},
       {"idle_cpu_percent", "CPU"},
       {"idle_rss_growth_bytes", "memory growth"}},
      campaign, summaries));
  std::ranges::move(answers_on_steps(campaign, runs), std::back_inserter(all));
  all.push_back(
      with_figures({"What did the probe see?",
                    "Over the whole run, from its first answer on. A latency is half a round trip. No step "
                    "ends the probe's two participants, so it shows what a crash costs the others."},
                   {{"probe_latency_p50_us", "median latency"},
                    {"probe_latency_max_us", "longest latency"},
                    {"probe_gap_s", "longest gap"}},
                   campaign, summaries));
  all.push_back(within_thresholds(campaign, runs));
  std::erase_if(all, [](const Answer& answer) { return answer.rows.empty(); });
  return all;
}

}  // namespace discobench
