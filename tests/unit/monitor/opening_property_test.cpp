// The opening's sentences against the tables under them. All that is expected is read from those tables.
#include <fmt/format.h>

#include <regex>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/view/opening.hpp"
#include "monitor/view/point_tables.hpp"
#include "monitor/view/runs.hpp"
#include "tests/unit/properties.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

int any_below(int end) {
  return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

/// Each point is skipped, or has some of its runs, which complete, stall or are invalid.
v1::View any_view() {
  constexpr std::array sizes{"[4]", "[4, 8]", "[4, 8, 16]"};
  constexpr std::array libraries{"[a, b]", "[a, b, c]", "[a, b, c, d]"};
  const int repetitions = 1 + any_below(4);
  v1::Campaign campaign =
      record_of(fmt::format("participants: {}\nmiddleware: {}\nrepetitions: {}", sizes.at(any_below(3)),
                            libraries.at(any_below(3)), repetitions));
  const int stalls_in_ten = any_below(6);
  std::vector<v1::Run> runs;
  for (v1::Point& point : *campaign.mutable_points()) {
    point.set_skipped(any_below(8) == 0 ? "unsupported" : "");
    const int made = !point.skipped().empty() ? 0 : any_below(6) == 0 ? any_below(repetitions) : repetitions;
    for (int repetition = 0; repetition < made; ++repetition) {
      v1::Run run;
      run.set_id(static_cast<std::uint32_t>(runs.size()) + 1);
      run.set_point(point.id());
      if (any_below(10) == 0) {
        run.set_status(v1::STATUS_INVALID);
        run.set_reason("a host was lost");
      } else if (any_below(10) < stalls_in_ten) {
        run = ended(run, stall);
        run.set_reason("timeout");
      } else {
        run = ended(run, 1 + any_below(60));
        v1::Spread& times = run.mutable_metrics()->at("discovery_time_s");
        times.set_min(0.25);
        times.set_median(0.25 * (1 + any_below(4)));  // It would give another order
      }
      runs.push_back(run);
    }
  }
  const ViewOptions options;
  const ViewSource source{campaign, runs, options};
  v1::View view;
  for (const auto add : {add_point_tables, add_runs, add_opening}) {
    add(source, view);
  }
  return view;
}

struct PointRow {
  int id = 0;
  std::string library;
  int size = 4;
  bool skipped = false;
  int complete = 0;
  int runs = 0;
  std::optional<double> time_s;
};

std::vector<PointRow> rows_in(const v1::TableCard& table) {
  std::vector<PointRow> rows;
  for (const v1::TableCard::Row& shown : table.rows()) {
    PointRow& row = rows.emplace_back();
    for (int place = 0, figures = 0; place < table.columns_size(); ++place) {
      const v1::TableCard::Column& column = table.columns(place);
      const std::string& cell = shown.cells(place);
      if (!column.name().empty()) {
        if (const std::string& exact = shown.exact(figures++);
            column.name() == "discovery_time_s_max" && !exact.empty()) {
          row.time_s = std::stod(exact);
        }
      } else if (column.title() == "point") {
        row.id = std::stoi(cell);
      } else if (column.title() == "middleware") {
        row.library = cell;
      } else if (column.title() == "participants") {
        row.size = std::stoi(cell);
      } else if (row.skipped = cell == "skipped"; !row.skipped) {
        row.complete = std::stoi(cell);
        row.runs = std::stoi(cell.substr(cell.find('/') + 1));
      }
    }
  }
  return rows;
}

/// The groups of the first match; none without one.
std::vector<std::string> found_in(const std::string& text, const std::string& pattern) {
  static std::map<std::string, std::regex> compiled;
  std::smatch match;
  return std::regex_search(text, match, compiled.try_emplace(pattern, pattern).first->second)
             ? std::vector<std::string>(match.begin() + 1, match.end())
             : std::vector<std::string>();
}

/// Those that a sentence lists as "(points 1-3, 7)".
std::set<int> points_after(const std::string& opening, const std::string& lead) {
  std::set<int> points;
  for (const std::string& list : found_in(opening, lead + R"([^(\n]*\(points? ([^)]*)\))")) {
    for (const std::string& range : split(list, ',')) {
      for (int id = std::stoi(range); id <= std::stoi(split(range, '-').back()); ++id) {
        points.insert(id);
      }
    }
  }
  return points;
}

void check_ranking(const std::string& opening, std::vector<PointRow> rows) {
  const bool any_stalled =
      std::ranges::any_of(rows, [](const PointRow& row) { return row.runs > 0 && !row.time_s; });
  std::erase_if(rows, [](const PointRow& row) { return !row.time_s; });
  const auto best =
      found_in(opening, R"(With (\d+) participants, the (?:best )?discovery time was (\S+ s), for (\w))");
  const auto worst = found_in(opening, R"(The worst was (\S+ s), for (\w))");
  RC_ASSERT(best.empty() == rows.empty());
  if (!rows.empty()) {
    const int largest = std::ranges::max(rows, {}, &PointRow::size).size;
    std::erase_if(rows, [&](const PointRow& row) { return row.size != largest; });
    const auto time_of = [&](const std::string& library) {
      const auto row = std::ranges::find(rows, library, &PointRow::library);
      return row == rows.end() ? "none" : format_seconds(row->time_s.value());
    };
    const auto [least, most] = std::ranges::minmax(rows, {}, &PointRow::time_s);
    RC_ASSERT(std::stoi(best[0]) == largest);
    RC_ASSERT(best[1] == format_seconds(least.time_s.value()) && best[1] == time_of(best[2]));
    if (!worst.empty()) {
      RC_ASSERT(worst[0] == format_seconds(most.time_s.value()) && worst[0] == time_of(worst[1]));
    }
  }
  RC_ASSERT(worst.empty() == (any_stalled || rows.size() < 2));
}

void check_stalls(const std::string& opening, const std::vector<PointRow>& rows) {
  std::size_t stalled = 0;
  std::size_t named = 0;
  int runs = 0;
  int incomplete = 0;
  const std::string list = join(found_in(opening, R"([dD]id not complete: ([^.]*)\.)"), "");
  const bool sizes_differ = std::ranges::count(rows, 4, &PointRow::size) < std::ssize(rows);
  for (const PointRow& row : rows) {
    const std::string entry = fmt::format("{}{} ({} of {} complete)", row.library,
                                          sizes_differ ? fmt::format(" · participants {}", row.size) : "",
                                          row.complete, count_of(row.runs, "run"));
    const bool is_named = list.find(entry) != std::string::npos;
    RC_ASSERT(!is_named || !row.time_s);
    named += is_named ? 1 : 0;
    stalled += row.runs > 0 && !row.time_s ? 1 : 0;
    runs += row.runs;
    incomplete += row.runs - row.complete;
  }
  const auto more = found_in(list, R"(and (\d+) more)");
  RC_ASSERT(named + (more.empty() ? 0 : std::stoul(more[0])) == stalled);
  RC_ASSERT(join(found_in(opening, R"((\d+) of (\d+) runs? did not complete)"), "/") ==
            (incomplete == 0 ? "" : fmt::format("{}/{}", incomplete, runs)));
}

void check_unmeasured(const std::string& opening, const std::vector<PointRow>& rows,
                      const v1::TableCard& runs) {
  std::set<int> skipped;
  std::set<int> sizes;
  for (const PointRow& row : rows) {
    if (row.skipped) {
      skipped.insert(row.id);
    } else if (row.runs > 0) {
      sizes.insert(row.size);
    }
  }
  std::set<int> invalid;
  for (const v1::TableCard::Row& run : runs.rows()) {
    if (*run.cells().rbegin() == "invalid") {
      invalid.insert(std::stoi(run.cells(1)));
    }
  }
  RC_ASSERT(points_after(opening, "Skipped: ") == skipped);
  RC_ASSERT(points_after(opening, "Invalid, ") == invalid);
  RC_ASSERT(join(found_in(opening, "measured discovery with (.*) participants on"), "") ==
            (sizes.empty()       ? ""
             : sizes.size() == 1 ? std::to_string(*sizes.begin())
                                 : fmt::format("{} to {}", *sizes.begin(), *sizes.rbegin())));
}

TEST(Opening, SaysWhatTheTablesSay) {
  expect_property([] {
    const v1::View view = any_view();
    std::string opening;
    Recap recap;
    for (const v1::View::Sentence& sentence : view.opening()) {
      opening += sentence.text() + "\n";
      recap.opening.push_back(sentence.text());
    }
    RC_LOG() << opening;
    const std::vector<PointRow> rows = rows_in(view.point_tables(0));
    check_ranking(opening, rows);
    check_stalls(opening, rows);
    check_unmeasured(opening, rows, view.run_table());
    RC_ASSERT(replace_all(draw_results(recap), "\n", " ").find(replace_all(opening, "\n", " ")) !=
              std::string::npos);
  });
}

}  // namespace
}  // namespace discobench
