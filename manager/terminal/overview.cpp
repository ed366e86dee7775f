#include "manager/terminal/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/schema/slowdown.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "common/program/interrupt.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/schedule.hpp"
#include "manager/terminal/answer.hpp"
#include "manager/terminal/columns.hpp"
#include "manager/terminal/exchange.hpp"
#include "manager/terminal/stalls.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// Remarks in the order in which they first came up, with the points that each is about.
class Remarks {
 public:
  void add(const std::string& text, std::uint32_t point) {
    const auto [entry, added] = points_.try_emplace(text);
    if (added) {
      order_.push_back(text);
    }
    entry->second.push_back(point);
  }

  [[nodiscard]] std::vector<std::string> lines(std::size_t all_points) const {
    std::vector<std::string> lines;
    for (const std::string& text : order_) {
      const std::vector<std::uint32_t>& points = points_.at(text);
      lines.push_back(
          points.size() == all_points
              ? text
              : fmt::format("{} (point{} {})", text, points.size() == 1 ? "" : "s", as_ranges(points)));
    }
    return lines;
  }

 private:
  static std::string as_ranges(const std::vector<std::uint32_t>& numbers) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
      while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
        ++last;
      }
      ranges.push_back(std::to_string(numbers[first]) +
                       (last > first ? "-" + std::to_string(numbers[last]) : ""));
    }
    return join(ranges, ", ");
  }

  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::uint32_t>> points_;
};

std::string describe_placement(const Plan& plan, const v1::Campaign& campaign) {
  struct Load {
    std::size_t participants = 0;
    std::size_t servers = 0;
    std::size_t writers = 0;
    std::size_t readers = 0;
  };
  std::vector<Load> loads(plan.hosts);
  for (const PlannedParticipant& planned : plan.participants) {
    Load& load = loads[planned.host];
    ++(planned.participant.server() ? load.servers : load.participants);
    for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
      ++(endpoint.writer() ? load.writers : load.readers);
    }
  }
  Rows rows;
  for (const Load& load : loads) {
    rows.push_back({"  ", campaign.hosts(static_cast<int>(rows.size())).name(),
                    count_of(load.participants, "participant"), count_of(load.writers, "writer"),
                    count_of(load.readers, "reader"),
                    load.servers > 0 ? count_of(load.servers, "server") : ""});
  }
  return in_columns(rows, 6);
}

/// The first and the last point that each series of a search can run; its first, if it can run none.
std::set<const v1::Point*> ends_of_search(const v1::Campaign& campaign) {
  std::set<const v1::Point*> ends;
  for (const Series& series : series_of(campaign)) {
    const std::vector<Trial> trials = trials_of(series, {}, 0);
    ends.insert(trials.empty() ? series.points.front() : trials.front().point);
    ends.insert(trials.empty() ? series.points.front() : trials.back().point);
  }
  return ends;
}

struct Column {
  const char* metric;
  const char* title;
  double unit;
};

std::string in_unit(double value, double unit) {
  const double scaled = value / unit;
  const int decimals =
      scaled <= 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(scaled))), 0, 3);
  return fmt::format("{:.{}f}", scaled, decimals);
}

std::string table_of(const std::vector<PointSummary>& summaries, const std::vector<const Field*>& axes) {
  constexpr std::array columns{
      Column{"discovery_time_s", "time (s)", 1}, Column{"bytes_sent", "sent (KiB)", 1024},
      Column{"bytes_received", "received (KiB)", 1024}, Column{"rss_bytes", "memory (MiB)", 1 << 20}};
  Rows left{{""}, {"point"}};
  for (const Field* axis : axes) {
    left[1].push_back(column_of(axis));
  }
  const bool slowed = std::ranges::any_of(
      summaries, [](const PointSummary& one) { return is_emulated(one.point->settings()); });
  if (slowed) {
    left[1].emplace_back("clock");
  }
  left[1].emplace_back("complete");
  for (const PointSummary& summary : summaries) {
    auto& row = left.emplace_back(1, std::to_string(summary.point->id()));
    for (const Field* axis : axes) {
      row.push_back(to_text(value_of(summary.point->settings(), axis)));
    }
    if (slowed) {
      row.emplace_back(is_emulated(summary.point->settings()) ? "emulated" : "real");
    }
    row.push_back(summary.skipped() ? "skipped" : fmt::format("{}/{}", summary.runs_complete, summary.runs));
  }
  if (!summaries.empty() && is_exchange(summaries.front().point->settings().test())) {
    left.erase(left.begin());
    const std::size_t keys = left.front().size();
    add_exchange_columns(summaries, left);
    return in_columns(left, keys);
  }
  // Each block of columns is laid out alone, so that its title can span it.
  Rows blocks;
  for (const std::string& line : split(in_columns(left, left[1].size()), '\n')) {
    blocks.push_back({line});
  }
  blocks.pop_back();
  for (const Column& column : columns) {
    Rows block{{"min", "median", "max"}};
    for (const PointSummary& summary : summaries) {
      const auto found = summary.metrics.find(column.metric);
      block.push_back(found == summary.metrics.end()
                          ? std::vector<std::string>(3, "-")
                          : std::vector{in_unit(found->second.min(), column.unit),
                                        in_unit(found->second.median(), column.unit),
                                        in_unit(found->second.max(), column.unit)});
    }
    const std::vector<std::string> lines = split(column.title + ("\n" + in_columns(block, 0)), '\n');
    for (std::size_t line = 0; line < blocks.size(); ++line) {
      blocks[line].push_back("| " + lines[line]);
    }
  }
  return in_columns(blocks, columns.size() + 1);
}

}  // namespace

std::vector<std::string> notes_on(const v1::Campaign& campaign) {
  Remarks remarks;
  for (const v1::Point& point : campaign.points()) {
    if (!point.skipped().empty()) {
      remarks.add("skipped: " + point.skipped(), point.id());
      continue;
    }
    for (const std::string& text : point.overrides()) {
      remarks.add("override: " + text, point.id());
    }
  }
  std::vector<std::string> lines = remarks.lines(campaign.points_size());
  if (const auto limited = std::ranges::find_if(campaign.hosts(), &v1::Host::has_cpu_quota_cores);
      limited != campaign.hosts().end()) {
    lines.push_back(fmt::format("{} has a CPU quota of {} cores", limited->name(),
                                format_number(limited->cpu_quota_cores())));
  }
  return lines;
}

std::vector<std::string> warnings_on(const v1::Campaign& campaign) {
  constexpr std::size_t most_lines = 20;  // A ceiling has other figures at each size of a search
  Remarks remarks;
  for (const v1::Point& point : campaign.points()) {
    for (const std::string& text : point.warnings()) {
      remarks.add(text, point.id());
    }
  }
  std::vector<std::string> lines = remarks.lines(campaign.points_size());
  if (const std::size_t count = lines.size(); count > most_lines) {
    lines.resize(most_lines);
    lines.push_back(fmt::format("and {} more, at later points", count - most_lines));
  }
  lines.insert(lines.begin(), campaign.warnings().begin(), campaign.warnings().end());
  return lines;
}

std::string describe_plans(const ResolvedCampaign& campaign) {
  const v1::Campaign& record = campaign.record;
  const std::vector<v1::Host> hosts(record.hosts().begin(), record.hosts().end());
  const std::vector<const Field*> axes = axes_of(record);
  const std::set<const v1::Point*> ends = ends_of_search(record);
  std::string text;
  for (const v1::Point& point : record.points()) {
    if (record.has_search() && !ends.contains(&point)) {
      continue;
    }
    check_interrupt();
    text += fmt::format("point {}: {}\n", point.id(), describe(point.settings(), axes));
    if (!point.skipped().empty()) {
      text += "    skipped: " + point.skipped() + "\n";
      continue;
    }
    const PointSetup& setup = campaign.setup(point.id());
    const Plan plan = setup.plan(point.settings(), hosts);
    const std::uint64_t memory =
        plan.participants.size() * estimated_memory(point.settings(), setup.footprint);
    text +=
        fmt::format("    {} {}, {}; {} expected matches ({} writer-reader pairs); estimated memory {}\n{}",
                    point.library().vendor(), point.library().version(),
                    count_of(plan.domains.size(), "domain"), plan.matches, plan.matches / 2,
                    format_bytes(static_cast<double>(memory)), describe_placement(plan, record));
    for (const std::string& warning : point.warnings()) {
      text += "    warning: " + warning + "\n";
    }
  }
  if (record.has_search()) {
    return text +
           "\nThese are the smallest and the largest size that each series can try. The search starts at the "
           "smallest,\nand what it tries next depends on what it finds.\n";
  }
  Rows runs{{"run", "point", "repetition"}};
  for (const v1::Run& run : make_schedule(record)) {
    check_interrupt();
    const v1::Point& point = point_of(record, run);
    runs.push_back({std::to_string(run.id()), std::to_string(run.point()), std::to_string(run.repetition()),
                    describe(point.settings(), axes), point.skipped().empty() ? "" : "(skipped)"});
  }
  return text + "\n" + in_columns(runs, 5);
}

std::string describe_results(const Store& store) {
  const v1::Campaign campaign = store.campaign();
  const std::vector<v1::Run> runs = store.runs();
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  Remarks remarks;
  for (const PointSummary& summary : summaries) {
    if (!summary.reason.empty()) {
      remarks.add((summary.skipped() ? "skipped: " : "not complete: ") + summary.reason, summary.point->id());
    }
    for (const std::string& warning : campaign.warnings()) {
      remarks.add("warning: " + warning, summary.point->id());
    }
    for (const std::string& warning : summary.warnings) {
      remarks.add("warning: " + warning, summary.point->id());
    }
  }
  std::string text =
      fmt::format("\n{} on {}\n{}; medians of the runs.\n\n{}\n", campaign.name(), campaign.lab(),
                  is_exchange(test_of(campaign))
                      ? exchange_caption(test_of(campaign))
                      : "Discovery time, bytes until then and resident memory, over a run's participants",
                  table_of(summaries, axes_of(campaign)));
  for (const std::string& line : remarks.lines(summaries.size())) {
    text += line + "\n";
  }
  text += describe_stalls(campaign, runs);
  for (const Answer& answer : answers(campaign, runs)) {
    text += "\n" + describe_answer(answer);
  }
  return text;
}

}  // namespace discobench
