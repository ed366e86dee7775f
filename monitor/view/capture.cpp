#include "monitor/view/capture.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/captures/findings/problems.hpp"
#include "monitor/captures/findings/tables.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/table/card.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/view/timeline.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

double figure_in(const Table& table, std::size_t row, const std::string& column) {
  return std::get<double>(table.at(row, column));
}

/// Shows those columns of the table `--per` that key, under these titles, and saves all.
std::pair<std::string, Table> excerpt(const std::string& key, const std::string& title, const Table& whole,
                                      const std::vector<Heading>& columns, std::size_t most_rows) {
  Table shown{.title = title, .csv = csv_of(whole)};
  if (whole.rows.size() > most_rows) {
    shown.note = fmt::format("These are {} of {}. `--per {}` gives all.", most_rows, whole.rows.size(), key);
  }
  for (std::size_t row = 0; row < std::min(whole.rows.size(), most_rows); ++row) {
    shown.row();
    for (const Heading& heading : columns) {
      const std::size_t place =
          heading.name.empty()
              ? std::ranges::find(whole.columns, heading.title, &Table::Column::title) - whole.columns.begin()
              : whole.place_of(heading.name);
      shown.add(heading, whole.columns.at(place).type, whole.rows[row].cells[place]);
    }
  }
  return {key, shown};
}

Table largest_first(Table table, const std::string& name) {
  std::ranges::stable_sort(table.rows, std::greater(), [place = table.place_of(name)](const Table::Row& row) {
    return row.cells[place].value;
  });
  return table;
}

Table classes_of(const captures::Analysis& analysis) {
  const Table system = captures::per_system(analysis);
  Table shown = captures::per_class(analysis.capture.traffic);
  shown.title = "Bytes by class";
  shown.note = fmt::format(
      "{} of UDP payload in {}, with a peak of {}/s over the 100 ms until {}. Announcements of endpoints "
      "were repeated {} times, in {}.",
      format_bytes(figure_in(system, 0, "bytes_sent")),
      count_of(static_cast<std::size_t>(figure_in(system, 0, "packets_sent")), "datagram"),
      format_bytes(figure_in(system, 0, "peak_bytes_per_s")),
      format_seconds(figure_in(system, 0, "peak_time_s")), figure_in(system, 0, "repeats"),
      format_bytes(figure_in(system, 0, "bytes_repeated")));
  return shown;
}

/// With whether it is earned, bad or open.
std::pair<std::string, Tone> verdict_of(const std::vector<captures::Problem>& problems,
                                        const std::vector<captures::Check>& checks) {
  std::vector<std::string> found;
  std::vector<std::string> open;
  for (const captures::Check& check : checks) {
    if (check.outcome == captures::Check::Outcome::found) {
      found.push_back(fmt::format("{} ({})", captures::name_of(check.kind),
                                  std::ranges::count(problems, check.kind, &captures::Problem::kind)));
    } else if (check.outcome != captures::Check::Outcome::clear) {
      open.emplace_back(captures::name_of(check.kind));
    }
  }
  if (!found.empty()) {
    return {"What looks wrong: " + join(found, ", ") + ".", Tone::bad};
  }
  if (open.empty()) {
    return {fmt::format("Nothing looks wrong, by all {} checks.", checks.size()), Tone::none};
  }
  return {fmt::format("No problem was found, and {} of {} checks are clear. The packets cannot rule out: {}.",
                      checks.size() - open.size(), checks.size(), join(open, ", ")),
          Tone::warn};
}

void say_what_it_shows(const captures::Analysis& analysis, const Table& system, v1::View& view) {
  constexpr std::size_t most_named = 4;
  const auto count = [&](const char* column) {
    return static_cast<std::size_t>(figure_in(system, 0, column));
  };
  std::set<std::string> vendors;
  for (const captures::Participant& one : analysis.capture.participants) {
    vendors.insert(captures::vendor_name(one.vendor));
  }
  say(view,
      fmt::format("This capture has {} ({}), with {} on {}.", count_of(count("participants"), "participant"),
                  abridged_list({vendors.begin(), vendors.end()}, most_named, ", "),
                  count_of(count("writers") + count("readers"), "endpoint"),
                  count_of(count("topics"), "topic")));
  if (const Value slowest = system.at(0, "discovery_time_s_max"); slowest != Value{}) {
    say(view, fmt::format("It shows the discovery of {}, and the slowest took {}.",
                          count_of(count("participants_timed"), "participant"),
                          format_seconds(std::get<double>(slowest))));
  } else {
    say(view, count("participants_timed") == 0
                  ? "It shows no participant's whole discovery, so it gives no time."
                  : "It ended before discovery did, so it gives no time for all.");
  }
}

}  // namespace

std::string name_of_files(const std::vector<std::string>& captures) {
  return std::filesystem::path(captures.front()).filename().string() +
         (captures.size() > 1 ? fmt::format(" and {} more", captures.size() - 1) : "");
}

void add_count(v1::View& view, const std::string& label, double count) {
  v1::View::Count& tile = *view.add_counts();
  tile.set_label(label);
  tile.set_count(static_cast<std::uint32_t>(std::min<double>(count, UINT32_MAX)));
}

void say_verdict(v1::View& view, const std::vector<captures::Problem>& problems,
                 const std::vector<captures::Check>& checks) {
  const auto [text, tone] = verdict_of(problems, checks);
  say(view, text, tone);
}

Table checks_table(const std::vector<captures::Check>& checks) {
  Table table = captures::table_of(checks);
  table.title = "What was checked";
  table.note = captures::never_on_the_wire;
  return table;
}

v1::RunTimeline capture_timeline(const Table& intervals, const std::deque<captures::Storm>& storms,
                                 std::int64_t zero_ns) {
  v1::RunTimeline timeline;
  for (std::size_t row = 0; row < intervals.rows.size(); ++row) {
    timeline.add_times_s(figure_in(intervals, row, "time_s"));
  }
  const auto add = [&](const char* label, const std::vector<std::string>& columns, bool rate) {
    std::vector<double> values(intervals.rows.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      for (const std::string& column : columns) {
        values[row] += figure_in(intervals, row, column) / (rate ? figure_in(intervals, row, "span_s") : 1);
      }
    }
    *timeline.add_lines() = line_of(label, values, rate ? as::bytes_per_second : as::figure);
  };
  add("Participants", {"participants"}, false);
  add("Endpoints", {"endpoints"}, false);
  add("Discovery traffic",
      {"bytes_sent_spdp", "bytes_sent_sedp", "bytes_sent_type_lookup", "bytes_sent_handshake",
       "bytes_sent_key_exchange"},
      true);
  add("All RTPS traffic", {"bytes_sent"}, true);
  for (const captures::Storm& storm : storms) {
    v1::RunTimeline::Band& band = *timeline.add_bands();
    band.set_label("storm");
    band.set_from_s(captures::to_seconds(storm.from_ns - zero_ns));
    band.set_to_s(captures::to_seconds(storm.until_ns - zero_ns));
    band.set_return_s(band.to_s());
    band.set_failed(true);
  }
  return timeline;
}

KeyedTables capture_tables(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                           std::size_t most_rows) {
  const std::vector<captures::Check> checks = captures::checks_of(analysis, problems);
  auto found = excerpt("problem", "What looks wrong", captures::table_of(problems),
                       {{"time_s", "at"}, "kind", "cause", "problem"}, most_rows);
  if (problems.empty()) {
    found.second.note = verdict_of(problems, checks).first;
  }
  Table later = captures::per_event(analysis);
  std::erase_if(later.rows, [place = later.place_of("event")](const Table::Row& row) {
    return row.cells[place].value == Value("present") || row.cells[place].value == Value("join");
  });
  KeyedTables tables{found,
                     {"check", checks_table(checks)},
                     excerpt("participant", "Participants, the busiest senders first",
                             largest_first(captures::per_participant(analysis), "bytes_sent"),
                             {for_people("participant"),
                              "vendor",
                              "address",
                              "domain",
                              "writers",
                              "readers",
                              {"appeared_s", "appeared"},
                              "discovery",
                              {"discovery_time_s", "took"},
                              {"discovered_s", "until"},
                              {"bytes_sent", "sent"}},
                             most_rows),
                     excerpt("topic", "Topics, those with most pairs first",
                             largest_first(captures::per_topic(analysis), "matches"),
                             {for_people("name"),
                              "domain",
                              "writers",
                              "readers",
                              for_people("matched pairs"),
                              {"writer_qos", "offered"},
                              {"reader_qos", "requested"}},
                             most_rows),
                     {"system", classes_of(analysis)}};
  if (!later.rows.empty()) {
    tables.push_back(excerpt("event", "What happened, besides joins", later,
                             {{"time_s", "at"}, "event", "who", "detail"}, most_rows));
  }
  return tables;
}

v1::View capture_overview(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                          const std::string& name) {
  const Table system = captures::per_system(analysis);
  v1::View view;
  view.set_name(printable(name));
  view.set_test("capture");
  view.set_about(fmt::format("capture of {} · {:%Y-%m-%d %H:%M} UTC",
                             format_seconds(figure_in(system, 0, "span_s")),
                             fmt::gmtime(static_cast<std::time_t>(figure_in(system, 0, "started_unix_s")))));
  view.set_caption(view.name() + ", read by discobench.");
  for (const auto& [label, column] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Participants", "participants"},
                                                                  {"Addresses", "addresses"},
                                                                  {"Topics", "topics"},
                                                                  {"Writers", "writers"},
                                                                  {"Readers", "readers"}}) {
    add_count(view, label, figure_in(system, 0, column));
  }
  if (system.at(0, "matches") != Value{}) {
    add_count(view, "Matched pairs", figure_in(system, 0, "matches") / 2);
  }
  if (const Value unknown = system.at(0, "unknown_pairs"); unknown != Value{} && unknown != Value(0.0)) {
    add_count(view, "Unknown pairs", std::get<double>(unknown));
  }
  std::ranges::copy(texts_of(captures::limits_of(analysis)),
                    RepeatedFieldBackInserter(view.mutable_warnings()));
  say_what_it_shows(analysis, system, view);
  say_verdict(view, problems, captures::checks_of(analysis, problems));
  point_to_warnings(view);
  return view;
}

v1::View view_of(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                 const std::string& name, std::size_t most_rows) {
  v1::View view = capture_overview(analysis, problems, name);
  for (const auto& [key, table] : capture_tables(analysis, problems, most_rows)) {
    *view.add_answers() = card_of(key, table);
  }
  *view.add_timeline() = capture_timeline(captures::per_interval(analysis), analysis.capture.storms.all);
  return view;
}

}  // namespace discobench
