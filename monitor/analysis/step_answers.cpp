// The answers about scenarios: a row for each line of each point's.
#include <fmt/format.h>

#include <algorithm>

#include "common/units.hpp"
#include "monitor/analysis/answers.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Steps = std::vector<const v1::StepResult*>;

std::vector<double> figures_in(const Steps& steps, const char* field) {
  std::vector<double> figures;
  for (const v1::StepResult* step : steps) {
    if (const Value value = value_of(*step, field_of(v1::StepResult::descriptor(), field));
        value != Value{}) {
      figures.push_back(std::get<double>(value));
    }
  }
  return figures;
}

/// It says so if only some of the steps have the figure. `like` is a metric with its unit.
Value median_cell(const Steps& steps, const char* field, const std::string& like) {
  const std::vector<double> figures = figures_in(steps, field);
  if (figures.empty()) {
    return {};
  }
  return format_figure(like, median(figures)) +
         (figures.size() < steps.size() ? fmt::format(" (in {})", figures.size()) : "");
}

/// Adds the columns too, with the first row.
void save_medians(TableCollector& saved, std::vector<Value> row, const Steps& steps,
                  const std::vector<const char*>& fields) {
  saved.columns = {"point", "step", "steps", "steps_recovered"};
  row.insert(row.end(), {static_cast<double>(steps.size()),
                         static_cast<double>(std::ranges::count_if(steps, &v1::StepResult::recovered))});
  for (const char* field : fields) {
    const std::vector<double> figures = figures_in(steps, field);
    saved.columns.push_back(field + std::string("_median"));
    row.push_back(figures.empty() ? Value{} : median(figures));
  }
  saved.row(row);
}

void add_costs(const Steps& steps, bool probed, std::vector<Value>& row) {
  const auto recovered = std::ranges::count_if(steps, &v1::StepResult::recovered);
  const std::vector<double> times = figures_in(steps, "recovery_time_s");
  row.insert(row.end(),
             {fmt::format("{}/{}", recovered, steps.size()),
              median_cell(steps, "detection_time_s", "detection_time_s"),
              median_cell(steps, "recovery_time_s", "recovery_time_s"),
              recovered < std::ssize(steps) ? Value(std::string("never"))
              : times.empty()               ? Value{}
                                            : Value(format_seconds(std::ranges::max(times))),
              median_cell(steps, "matches_lost", ""), median_cell(steps, "matches_stale", ""),
              median_cell(steps, "bytes_sent", "bytes_sent"), median_cell(steps, "cpu_s", "cpu_s")});
  if (probed) {
    row.push_back(median_cell(steps, "probe_gap_s", "probe_gap_s"));
  }
}

}  // namespace

std::vector<Answer> answers_on_steps(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Steps> lines;  // By point and line
  bool probed = false;
  for (const v1::Run& run : runs) {
    for (const v1::StepResult& step : run.steps()) {
      if (is_finding(run)) {
        lines[{run.point(), step.line()}].push_back(&step);
        probed = probed || step.has_probe_gap_s();
      }
    }
  }
  Answer costs{
      "What did each step cost?",
      "Medians over the cycles and the runs. Detection counts from the action, and is empty unless all were "
      "dropped within the step. Recovery counts from the return. Matches, bytes and CPU time are those of "
      "all participants.",
      {"point", "step", "recovered", "detection", "recovery", "at worst", "lost", "stale", "sent", "CPU"}};
  if (probed) {
    costs.columns.emplace_back("probe gap");
  }
  Answer memory{
      "Does memory keep growing?",
      "Resident memory of the mean survivor and of the server. Growth is over the second half of the cycles.",
      {"point", "step", "after the first", "after the last", "each cycle", "server, each cycle",
       "keeps growing"}};
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const auto& [place, steps] : lines) {
    const v1::Settings& settings = campaign.points().at(static_cast<int>(place.first) - 1).settings();
    const v1::Step& line = settings.steps().at(static_cast<int>(place.second) - 1);
    const std::vector<Value> names{
        describe(settings, axes) + clock_remark(settings),
        describe(line) + (line.times() > 1 ? fmt::format(", {} times", line.times()) : "")};
    add_costs(steps, probed, costs.rows.emplace_back(names));
    save_medians(costs.saved, names, steps,
                 {"detection_time_s", "recovery_time_s", "matches_lost", "matches_stale", "bytes_sent",
                  "cpu_s", "probe_gap_s"});
    Steps first;
    Steps last;
    std::ranges::copy_if(steps, std::back_inserter(first),
                         [](const v1::StepResult* one) { return one->cycle() == 1; });
    std::ranges::copy_if(steps, std::back_inserter(last), &v1::StepResult::has_memory_keeps_growing);
    if (!last.empty()) {
      const auto growing = std::ranges::count_if(last, &v1::StepResult::memory_keeps_growing);
      save_medians(memory.saved, names, last,
                   {"survivor_rss_bytes", "rss_growth_per_cycle_bytes", "server_rss_growth_per_cycle_bytes"});
      std::vector<Value>& row = memory.rows.emplace_back(names);
      row.insert(row.end(),
                 {median_cell(first, "survivor_rss_bytes", "rss_bytes"),
                  median_cell(last, "survivor_rss_bytes", "rss_bytes"),
                  median_cell(last, "rss_growth_per_cycle_bytes", "rss_bytes"),
                  median_cell(last, "server_rss_growth_per_cycle_bytes", "rss_bytes"),
                  growing == 0 ? "no" : fmt::format("yes, in {} of {} runs", growing, last.size())});
    }
  }
  return {costs, memory};
}

}  // namespace discobench
