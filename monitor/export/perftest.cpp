#include "monitor/export/perftest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

/// A column after the sample size, with the width that Perftest gives it.
struct Column {
  const char* metric;
  int width;
  int decimals;
};

struct Layout {
  const char* header;
  std::vector<Column> columns;
};

Layout layout_of(v1::Test test) {
  if (test == v1::TEST_LATENCY) {
    return {
        "Sample Size (Bytes), Ave (μs), Std (μs), Min (μs), Max (μs), 50% (μs), 90% (μs), 99% (μs), "
        "99.99% (μs), 99.9999% (μs)",
        {{"latency_mean_us", 9, 3},
         {"latency_stddev_us", 9, 3},
         {"latency_min_us", 9, 3},
         {"latency_max_us", 9, 3},
         {"latency_p50_us", 9, 3},
         {"latency_p90_us", 9, 3},
         {"latency_p99_us", 9, 3},
         {"latency_p9999_us", 12, 3},
         {"latency_p999999_us", 14, 3}}};
  }
  return {"Sample Size (Bytes), Total Samples, Avg Samples/s,    Avg Mbps, Lost Samples, Lost Samples (%)",
          {{"samples", 14, 0},
           {"samples_per_s", 14, 0},
           {"mbit_per_s", 12, 1},
           {"samples_lost", 13, 0},
           {"samples_lost_percent", 17, 2}}};
}

struct Line {
  const v1::Point* point;
  std::uint32_t repetition;  // 0 for a point's summary
  std::map<std::string, v1::Spread> metrics;
};

std::string text_of(const Line& line, const Layout& layout) {
  std::string text = fmt::format("{:19}", line.point->settings().sample_size());
  for (const Column& column : layout.columns) {
    const auto found = line.metrics.find(column.metric);
    text += found == line.metrics.end()
                ? "," + std::string(column.width, ' ')
                : fmt::format(",{:{}.{}f}", found->second.median(), column.width, column.decimals);
  }
  return text + "\n";
}

/// The keys that tell the lines' series apart.
std::vector<const Field*> series_keys(const std::vector<Line>& lines, const v1::Campaign& campaign,
                                      bool best) {
  std::vector<const Field*> keys = axes_of(campaign);
  std::erase_if(keys, [&](const Field* key) {
    const auto as_in_first = [&](const Line& line) {
      return value_of(line.point->settings(), key) == value_of(lines.front().point->settings(), key);
    };
    return key->name() == "sample_size" || (best && key->name().starts_with("burst")) ||
           std::ranges::all_of(lines, as_in_first);
  });
  return keys;
}

}  // namespace

void export_perftest(const Store& store, const ExportOptions& options, std::ostream& out) {
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  if (!is_exchange(test_of(campaign))) {
    throw bad_input({"--format"}, "Perftest has no rows for the discovery test", "use csv, json or markdown");
  }
  std::vector<Line> lines;
  if (options.per == Per::point) {
    for (const PointSummary& summary : selected_points(campaign, runs, options)) {
      lines.push_back({summary.point, 0, summary.metrics});
    }
  } else if (options.per == Per::run && options.attempts == Attempts::last) {
    for (const v1::Run& run : runs) {
      if (const v1::Point& point = point_of(campaign, run); options.filter.selects(point)) {
        lines.push_back({&point, run.repetition(), {run.metrics().begin(), run.metrics().end()}});
      }
    }
  } else {
    throw bad_input({"--format"}, "Perftest's rows stand for points, or for the runs that count",
                    "use --per point or --per run, without --all-attempts");
  }
  std::erase_if(lines, [](const Line& line) { return !line.point->skipped().empty(); });
  std::ranges::sort(lines, {}, [](const Line& line) { return std::pair(line.point->id(), line.repetition); });

  const Layout layout = layout_of(test_of(campaign));
  const std::vector<const Field*> keys = series_keys(lines, campaign, options.best);
  std::vector<std::pair<std::string, std::vector<Line>>> blocks;
  for (const Line& line : lines) {
    const std::string title = replace_all(describe(line.point->settings(), keys), "\n", " ");
    const auto block = std::ranges::find(blocks, title, [](const auto& one) { return one.first; });
    (block != blocks.end() ? *block : blocks.emplace_back(title, std::vector<Line>())).second.push_back(line);
  }
  if (blocks.empty()) {
    blocks.emplace_back();
  }
  for (auto& [title, members] : blocks) {
    if (blocks.size() > 1) {
      // A comma or a quote in a user's file name must not start a cell of its own.
      std::ranges::replace_if(
          title, [](char c) { return c == ',' || c == ';' || c == '"' || c == '\t'; }, ' ');
      out << (&title == &blocks.front().first ? "# " : "\n# ") << title << '\n';
    }
    out << layout.header << '\n';
    std::ranges::stable_sort(members, {},
                             [](const Line& line) { return line.point->settings().sample_size(); });
    for (const Line& line : members) {
      out << text_of(line, layout);
    }
  }
}

}  // namespace discobench
