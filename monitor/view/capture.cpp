// A capture's analysis as people see it.
#include <fmt/chrono.h>

#include <map>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

std::size_t column_of(const Answer& table, const std::string& name) {
  return std::ranges::find(table.columns, name) - table.columns.begin();
}

double figure_in(const Answer& table, std::size_t row, const std::string& column) {
  return std::get<double>(table.rows.at(row).at(column_of(table, column)));
}

std::string for_people(const std::string& column, const Value& value) {
  const double* number = std::get_if<double>(&value);
  if (number != nullptr && column.find("bytes") != std::string::npos) {
    return format_bytes(*number);
  }
  return number != nullptr && column.ends_with("_s") ? format_seconds(*number) : to_text(value);
}

/// Shows those columns, under these titles, and saves all.
v1::Table excerpt(const std::string& key, const std::string& title, const Answer& whole,
                  const std::vector<std::pair<std::string, std::string>>& columns, std::size_t most_rows) {
  Answer shown{title};
  if (whole.rows.size() > most_rows) {
    shown.note = fmt::format("These are {} of {}. `--per {}` gives all.", most_rows, whole.rows.size(), key);
  }
  shown.rows.resize(std::min(whole.rows.size(), most_rows));
  for (const auto& [name, heading] : columns) {
    shown.columns.push_back(heading);
    for (std::size_t row = 0; row < shown.rows.size(); ++row) {
      shown.rows[row].push_back(whole.rows[row].at(column_of(whole, name)));
    }
  }
  v1::Table table = table_of(key, shown);
  for (int row = 0; row < table.rows_size(); ++row) {
    for (int column = 0; column < table.columns_size(); ++column) {
      table.mutable_rows(row)->set_cells(column, for_people(columns[column].first, shown.rows[row][column]));
    }
  }
  table.set_csv(csv_of(whole.columns, whole.rows));
  return table;
}

Answer largest_first(Answer table, const std::string& name) {
  std::ranges::stable_sort(table.rows, std::greater(),
                           [column = column_of(table, name)](const auto& row) { return row[column]; });
  return table;
}

v1::Table classes_of(const Answer& system) {
  Answer table{.columns = {"class", "bytes", "percent"}};
  const double all = figure_in(system, 0, "bytes_sent");
  for (const std::string& column : system.columns) {
    if (const double bytes = column.starts_with("bytes_sent_") ? figure_in(system, 0, column) : 0;
        bytes > 0) {
      const Metric* metric = find_metric(column);
      table.rows.push_back({metric != nullptr ? metric->options.label() : "Not captured", bytes,
                            std::round(1000 * bytes / all) / 10});
    }
  }
  v1::Table shown = excerpt("system", "Bytes by class", table,
                            {{"class", "class"}, {"bytes", "sent"}, {"percent", "%"}}, SIZE_MAX);
  shown.set_note(fmt::format(
      "{} of UDP payload in {}, with a peak of {}/s over the 100 ms until {}. Announcements of endpoints "
      "were repeated {} times, in {}.",
      format_bytes(all), count_of(static_cast<std::size_t>(figure_in(system, 0, "packets_sent")), "datagram"),
      format_bytes(figure_in(system, 0, "peak_bytes_per_s")),
      format_seconds(figure_in(system, 0, "peak_time_s")), figure_in(system, 0, "repeats"),
      format_bytes(figure_in(system, 0, "bytes_repeated"))));
  return shown;
}

v1::Table problems_of(const captures::Analysis& analysis, std::size_t most_rows) {
  const Answer table = captures::per_problem(analysis);
  v1::Table shown =
      excerpt("problem", "What looks wrong", table, {{"kind", "kind"}, {"problem", "problem"}}, most_rows);
  if (table.rows.empty()) {
    shown.set_note("Nothing: no incompatible QoS, no expired lease, and no participant without an answer.");
  }
  return shown;
}

v1::RunTimeline capture_timeline(const Answer& intervals) {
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
    *timeline.add_lines() =
        line_of(label, values, rate ? find_metric("network_peak_bytes_per_s")->options : v1::Metric());
  };
  add("Participants", {"participants"}, false);
  add("Endpoints", {"endpoints"}, false);
  add("Discovery traffic",
      {"bytes_sent_spdp", "bytes_sent_sedp", "bytes_sent_type_lookup", "bytes_sent_handshake",
       "bytes_sent_key_exchange"},
      true);
  add("All RTPS traffic", {"bytes_sent"}, true);
  return timeline;
}

void say_what_it_shows(const captures::Analysis& analysis, const Answer& system, v1::View& view) {
  constexpr std::size_t most_named = 4;
  const auto count = [&](const char* column) {
    return static_cast<std::size_t>(figure_in(system, 0, column));
  };
  std::set<std::string> vendors;
  for (const captures::Participant& one : analysis.census.participants) {
    vendors.insert(captures::vendor_name(one.vendor));
  }
  say(view,
      fmt::format("This capture has {} ({}), with {} on {}.", count_of(count("participants"), "participant"),
                  abridged_list({vendors.begin(), vendors.end()}, most_named, ", "),
                  count_of(count("writers") + count("readers"), "endpoint"),
                  count_of(count("topics"), "topic")));
  if (const Value& slowest = system.rows[0][column_of(system, "discovery_time_s_max")]; slowest != Value{}) {
    say(view, fmt::format("It shows the discovery of {}, and the slowest took {}.",
                          count_of(count("participants_timed"), "participant"),
                          format_seconds(std::get<double>(slowest))));
  } else {
    say(view, count("participants_timed") == 0
                  ? "It shows no participant's whole discovery, so it gives no time."
                  : "It ended before discovery did, so it gives no time for all.");
  }
  std::map<std::string, std::size_t> kinds;
  for (const captures::Problem& problem : captures::problems_in(analysis)) {
    ++kinds[problem.kind];
  }
  std::vector<std::string> parts;
  std::ranges::transform(kinds, std::back_inserter(parts),
                         [](const auto& kind) { return fmt::format("{} ({})", kind.first, kind.second); });
  say(view, parts.empty() ? "Nothing in it looks wrong." : "What looks wrong: " + join(parts, ", ") + ".",
      parts.empty() ? "" : "bad");
  point_to_warnings(view);
}

}  // namespace

v1::View view_of(const captures::Analysis& analysis, const std::string& name, std::size_t most_rows) {
  const Answer system = captures::per_system(analysis);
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
                                                                  {"Readers", "readers"},
                                                                  {"Matches", "matches"}}) {
    v1::View::Count& count = *view.add_counts();
    count.set_label(label);
    count.set_count(static_cast<std::uint32_t>(std::min<double>(figure_in(system, 0, column), UINT32_MAX)));
  }
  std::ranges::copy(captures::limits_of(analysis), RepeatedFieldBackInserter(view.mutable_warnings()));
  say_what_it_shows(analysis, system, view);
  *view.add_answers() = problems_of(analysis, most_rows);
  *view.add_answers() = excerpt("participant", "Participants, the busiest senders first",
                                largest_first(captures::per_participant(analysis), "bytes_sent"),
                                {{"guid_prefix", "GUID prefix"},
                                 {"vendor", "vendor"},
                                 {"address", "address"},
                                 {"domain", "domain"},
                                 {"writers", "writers"},
                                 {"readers", "readers"},
                                 {"appeared_s", "appeared"},
                                 {"discovery", "discovery"},
                                 {"discovery_time_s", "took"},
                                 {"discovered_s", "until"},
                                 {"bytes_sent", "sent"}},
                                most_rows);
  *view.add_answers() = excerpt("topic", "Topics, those with most matches first",
                                largest_first(captures::per_topic(analysis), "matches"),
                                {{"topic", "topic"},
                                 {"domain", "domain"},
                                 {"writers", "writers"},
                                 {"readers", "readers"},
                                 {"matches", "matches"},
                                 {"writer_qos", "offered"},
                                 {"reader_qos", "requested"}},
                                most_rows);
  *view.add_answers() = classes_of(system);
  *view.add_timeline() = capture_timeline(captures::per_interval(analysis));
  return view;
}

}  // namespace discobench
