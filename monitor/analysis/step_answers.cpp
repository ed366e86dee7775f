#include "monitor/analysis/step_answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/units.hpp"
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

/// It says so if only some of the steps have the figure.
Cell median_cell(const Steps& steps, const char* field, const ColumnType& type) {
  const std::vector<double> figures = figures_in(steps, field);
  if (figures.empty()) {
    return {};
  }
  return {median(figures),
          type.format(median(figures)) +
              (figures.size() < steps.size() ? fmt::format(" (in {})", figures.size()) : "")};
}

void add_median(Table& table, const Steps& steps, const char* field, const char* title,
                const ColumnType& type) {
  table.add({field + std::string("_median"), title}, type, median_cell(steps, field, type));
}

void begin_line(Table& table, const std::string& point, const std::string& line, const Steps& steps) {
  table.row()
      .add("point", as::text, point)
      .add("step", as::text, line)
      .add(for_export("steps"), as::figure, steps.size())
      .add(for_export("steps_recovered"), as::figure,
           std::ranges::count_if(steps, &v1::StepResult::recovered));
}

void add_costs(Table& table, const Steps& steps, bool probed) {
  const auto recovered = std::ranges::count_if(steps, &v1::StepResult::recovered);
  const std::vector<double> times = figures_in(steps, "recovery_time_s");
  table.add(for_people("recovered"), as::text, fmt::format("{}/{}", recovered, steps.size()));
  add_median(table, steps, "detection_time_s", "detection", as::seconds);
  add_median(table, steps, "recovery_time_s", "recovery", as::seconds);
  table.add(for_people("at worst"), as::seconds,
            recovered < std::ssize(steps) ? Cell(infinity, "never")
            : times.empty()               ? Cell()
                                          : Cell(std::ranges::max(times)));
  add_median(table, steps, "matches_lost", "lost", as::figure);
  add_median(table, steps, "matches_stale", "stale", as::figure);
  add_median(table, steps, "bytes_sent", "sent", as::bytes);
  add_median(table, steps, "cpu_s", "CPU", as::seconds);
  add_median(table, steps, "probe_gap_s", probed ? "probe gap" : "", as::seconds);
}

void add_memory(Table& table, const Steps& first, const Steps& last) {
  const auto growing = std::ranges::count_if(last, &v1::StepResult::memory_keeps_growing);
  table.add(for_people("after the first"), as::bytes, median_cell(first, "survivor_rss_bytes", as::bytes));
  add_median(table, last, "survivor_rss_bytes", "after the last", as::bytes);
  add_median(table, last, "rss_growth_per_cycle_bytes", "each cycle", as::bytes);
  add_median(table, last, "server_rss_growth_per_cycle_bytes", "server, each cycle", as::bytes);
  table.add(for_people("keeps growing"), as::flag,
            {growing > 0, growing == 0 ? "no" : fmt::format("yes, in {} of {} runs", growing, last.size())});
}

}  // namespace

std::vector<Table> answers_on_steps(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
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
  Table costs{
      "What did each step cost?",
      "Medians over the cycles and the runs. Detection counts from the action, and is empty unless all were "
      "dropped within the step. Recovery counts from the return. Matches, bytes and CPU time are those of "
      "all participants."};
  Table memory{"Does memory keep growing?",
               "Resident memory of the mean survivor and of the server. Growth is over the second half of "
               "the cycles."};
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const auto& [place, steps] : lines) {
    const v1::Settings& settings = campaign.points().at(static_cast<int>(place.first) - 1).settings();
    const v1::Step& line = settings.steps().at(static_cast<int>(place.second) - 1);
    const std::string point = describe(settings, axes) + clock_remark(settings);
    const std::string name =
        describe(line) + (line.times() > 1 ? fmt::format(", {} times", line.times()) : "");
    begin_line(costs, point, name, steps);
    add_costs(costs, steps, probed);
    Steps first;
    Steps last;
    std::ranges::copy_if(steps, std::back_inserter(first),
                         [](const v1::StepResult* one) { return one->cycle() == 1; });
    std::ranges::copy_if(steps, std::back_inserter(last), &v1::StepResult::has_memory_keeps_growing);
    if (!last.empty()) {
      begin_line(memory, point, name, last);
      add_memory(memory, first, last);
    }
  }
  return {costs, memory};
}

}  // namespace discobench
