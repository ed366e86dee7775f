#include "monitor/analysis/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/forecast.hpp"
#include "monitor/analysis/growth.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/series_rows.hpp"
#include "monitor/analysis/step_answers.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/table/formats.hpp"

namespace discobench {
namespace {

struct ShownMetric {
  const char* metric;
  const char* title;
};

std::vector<ShownMetric> usual_columns() {
  return {{"discovery_time_s", "time"},
          {"bytes_sent", "sent"},
          {"bytes_received", "received"},
          {"cpu_s", "CPU"},
          {"rss_bytes", "memory"}};
}

Table how_many_fit(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const double budget = campaign.search().budget_s();
  std::string within;
  for (const v1::Threshold& limit : campaign.search().within()) {
    within += fmt::format(", with {} {},", limit.column(), describe_limits(limit));
  }
  Table answer{
      "How many fit?",
      fmt::format("A size holds if discovery took {} s or less{} in every repetition. In brackets: its "
                  "slowest run.",
                  format_number(budget), replace_all(within, ",,", ","))};
  const auto cell = [](const std::optional<Trial>& trial) {
    if (!trial) {
      return Cell();
    }
    return Cell(
        static_cast<double>(trial->size),
        fmt::format("{} ({})", trial->size,
                    std::isinf(trial->worst_time_s) ? "incomplete" : format_seconds(trial->worst_time_s)));
  };
  for (const Series& series : series_of(campaign)) {
    const Limit limit = find_limit(series, runs, campaign.search());
    answer.row()
        .add("series", as::text, series.title())
        .add("counting", as::text, size_key(series.settings())->name())
        .add("holds up to", as::number, cell(limit.holds_up_to))
        .add("fails at", as::number, cell(limit.smallest_failing))
        .add("sizes tried", as::number, limit.sizes_tried);
    for (const std::string& remark : limit.remarks) {
      answer.note += "\n" + series.title() + ": " + remark;
    }
  }
  answer.csv = csv_of(series_table(campaign, runs));
  return answer;
}

Table within_thresholds(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const std::vector<Check> checks = check_thresholds(campaign, runs);
  const auto undecided = std::ranges::count_if(checks, &Check::undecided);
  Table answer{
      "Are the thresholds met?",
      fmt::format("{} of {} not met. A missing figure meets no threshold.",
                  checks.size() - undecided - std::ranges::count_if(checks, &Check::met), checks.size())};
  if (undecided > 0) {
    answer.note += fmt::format(" {} undecided, since the limit lies inside the point's spread.", undecided);
  }
  for (const Check& check : checks) {
    answer.row(check.undecided ? Tone::warn
               : check.met()   ? Tone::good
                               : Tone::bad)
        .add("for", as::text, check.subject)
        .add("column", as::text, check.threshold.column())
        .add("threshold", as::text, describe_limits(check.threshold))
        .add("figure", as::figure, check.figure ? Cell(*check.figure, describe_figure(check)) : Cell())
        .add("verdict", as::text, check.verdict());
  }
  answer.csv = csv_of(thresholds_table(campaign, checks));
  return answer;
}

Table how_sure(const v1::Campaign& campaign, const std::vector<PointSummary>& summaries) {
  Table answer{
      "How sure is the time?",
      "At these points a run may wait for a timer or not, or never complete. The answer is the spread "
      "of the last participant's time, and not its median."};
  const std::vector<const Field*> axes = axes_of(campaign);
  bool with_handshakes = false;
  for (const PointSummary& summary : summaries) {
    if (const v1::Settings& settings = summary.point->settings();
        summary.time_spread && summary.time_spread->is_wide) {
      answer.row(Tone::warn)
          .add("point", as::text, describe(settings, axes) + clock_remark(settings))
          .add("spread", as::text, describe(*summary.time_spread))
          .add("complete", as::text, fmt::format("{} of {}", summary.runs_complete, summary.runs));
      with_handshakes = with_handshakes || models_handshakes(settings);
    }
  }
  if (with_handshakes) {
    answer.note +=
        " With security on modelled cores it reaches past the runs, however many they are, since a real lab "
        "may repeat a handshake after 1 s where the model does not.";
  }
  return answer;
}

Cell exponent_of(const Growth& growth, const std::string& metric) {
  const auto found = growth.laws.find(metric);
  if (found == growth.laws.end()) {
    return {Value{}, growth.unfit.contains(metric) ? "no fit" : ""};
  }
  const PowerLaw& law = found->second;
  return {law.exponent,
          fmt::format("{:.2f}", law.exponent) + (law.error ? fmt::format(" +/- {:.2f}", *law.error) : "")};
}

Table how_it_grows(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                   const std::vector<PointSummary>& summaries) {
  std::vector<ShownMetric> columns = usual_columns();
  columns.insert(columns.end(), {{"system_bytes_sent", "sent by all"}, {"network_bytes", "network"}});
  Table answer{
      "How does it grow?",
      "The exponent k in size^k, with its standard error from three sizes on: 1 is linear, 2 quadratic. Time "
      "is the last "
      "participant's, the last two columns are the whole system's, and the rest are for the median " +
          cost_bearer(campaign) + "."};
  bool any_unfit = false;
  for (const Series& series : series_of(campaign)) {
    const Growth growth = growth_of(series, summaries);
    if (growth.laws.empty() && growth.unfit.empty()) {
      continue;
    }
    answer.row()
        .add("series", as::text,
             series.title() + clock_remark(series.settings()) +
                 (series.settings().stagger() > 0 ? " (time includes the stagger)" : ""))
        .add("sizes", as::text,
             fmt::format("{} to {} {}{}", growth.sizes.front(), growth.sizes.back(),
                         size_key(series.settings())->name(), growth.saturated ? " (saturated)" : ""));
    for (const ShownMetric& column : columns) {
      answer.add(column.title, as::figure, exponent_of(growth, column.metric));
      any_unfit = any_unfit || growth.unfit.contains(column.metric);
    }
  }
  if (any_unfit) {
    answer.note +=
        fmt::format("\nNo fit: a figure is off the best power law by a factor of over {}.", largest_misfit);
  }
  if (!answer.rows.empty()) {
    answer.csv = csv_of(series_table(campaign, runs));
  }
  return answer;
}

/// The point's headline figures, or those of one of its groups.
void add_figures(Table& answer, const std::vector<ShownMetric>& columns, const PointSummary& summary,
                 const std::string& group = {}) {
  for (const ShownMetric& column : columns) {
    const Metric& metric = *find_metric(column.metric);
    const auto found = summary.metrics.find(group.empty() ? metric.name : in_group(group, metric.name));
    answer.add({metric.headline_column(), column.title}, as::metric(metric.options),
               found == summary.metrics.end() ? Cell() : Cell(metric.headline(found->second)));
  }
}

/// Adds a row for each point that has a figure in one of the columns.
Table with_figures(Table answer, const std::vector<ShownMetric>& columns, const v1::Campaign& campaign,
                   const std::vector<PointSummary>& summaries) {
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const PointSummary& summary : summaries) {
    const v1::Settings& settings = summary.point->settings();
    if (std::ranges::any_of(columns,
                            [&](const ShownMetric& one) { return summary.metrics.contains(one.metric); })) {
      answer.row().add("point", as::text, describe(settings, axes) + clock_remark(settings));
      add_figures(answer, columns, summary);
    }
  }
  return answer;
}

Table how_groups_fare(const v1::Campaign& campaign, const std::vector<PointSummary>& summaries) {
  Table answer{
      "How does each group fare?",
      fmt::format("The last participant's time, and the costs of the median {} until it was complete.",
                  cost_bearer(campaign))};
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const PointSummary& summary : summaries) {
    const v1::Settings& settings = summary.point->settings();
    for (std::uint32_t group = 0;
         summary.runs > 0 && !settings.groups().empty() && group < group_count(settings); ++group) {
      answer.row()
          .add("point", as::text, describe(settings, axes) + clock_remark(settings))
          .add("group", as::text, group_name(settings, group));
      add_figures(answer, usual_columns(), summary, group_name(settings, group));
    }
  }
  return answer;
}

}  // namespace

std::vector<Table> answers(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, bool only_asked) {
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  std::vector<Table> all;
  if (campaign.has_search()) {
    all.push_back(how_many_fit(campaign, runs));
  }
  if (!campaign.has_advice()) {  // Its ranking has the forecasts
    all.push_back(forecasts_answer(campaign, runs));
  }
  const auto asked = std::ssize(all);
  all.push_back(how_sure(campaign, summaries));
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
  all.erase(only_asked ? all.begin() + asked : all.end(), all.end());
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
  std::erase_if(all, [](const Table& answer) { return answer.rows.empty(); });
  return all;
}

}  // namespace discobench
