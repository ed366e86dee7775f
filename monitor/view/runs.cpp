// The list of runs, and why some are incomplete.
#include <fmt/format.h>

#include "common/schema/keys.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

void add_fact(v1::View::Finding& finding, const std::string& title, const std::string& text) {
  if (!text.empty()) {
    v1::View::Text& fact = *finding.add_facts();
    fact.set_title(title);
    fact.set_text(text);
  }
}

v1::View::Finding finding_of(const v1::Run& run, const std::string& settings) {
  const v1::Diagnosis& diagnosis = run.diagnosis();
  const std::string unknown = spelling(v1::CAUSE_UNKNOWN);
  const std::string cause = diagnosis.cause().empty() ? unknown : diagnosis.cause();
  v1::View::Finding finding;
  finding.set_key(fmt::format("finding-{}", run.id()));
  finding.set_title(
      fmt::format("Run {}, {}: {}{}", run.id(), settings, cause == unknown ? "cause " : "", cause));
  add_fact(finding, "Outcome", run.reason());
  add_fact(finding, "Phase", diagnosis.phase());
  add_fact(finding, "Cause", cause);
  add_fact(finding, "Evidence", diagnosis.evidence());
  add_fact(finding, "Remedy", diagnosis.remedy());
  add_fact(finding, "Missing",
           diagnosis.matches_missing() > 0
               ? fmt::format("{} of the planned matches", diagnosis.matches_missing())
               : "");
  add_fact(finding, "Load", run.saturated() ? "a host was saturated" : "");
  Answer gaps{fmt::format("Gaps between hosts in run {}", run.id()),
              "",
              {"Host", "Peer's host", "Matches missing", "Example"}};
  for (const v1::Diagnosis::Gap& gap : diagnosis.gaps()) {
    gaps.rows.push_back(
        {gap.host(), gap.peer_host(), static_cast<double>(gap.matches_missing()), gap.example()});
  }
  Answer log{fmt::format("The library's log in run {}", run.id()), "", {"Lines", "Participants", "Text"}};
  for (const v1::LogGroup& group : run.log_groups()) {
    log.rows.push_back(
        {static_cast<double>(group.lines()), static_cast<double>(group.participants()), group.text()});
  }
  for (const auto& [name, table] : {std::pair{"-gaps", &gaps}, {"-log", &log}}) {
    if (!table->rows.empty()) {
      *finding.add_tables() = table_of(finding.key() + name, *table);
    }
  }
  return finding;
}

void add_stalls(const ViewSource& source, v1::View& view) {
  constexpr std::size_t max_lines = 3;
  std::map<std::tuple<bool, std::uint32_t, std::string>, std::vector<const v1::Run*>> alike;
  for (const v1::Run& run : source.runs) {
    if (run.has_diagnosis()) {
      alike[{run.diagnosis().progressing(), run.point(), run.diagnosis().cause()}].push_back(&run);
    }
  }
  for (const auto& [what, runs] : alike) {
    const v1::Run& run = *runs.front();
    const v1::Diagnosis& diagnosis = run.diagnosis();
    v1::View::Finding& stall = *view.add_stalls();
    stall.set_key(diagnosis.progressing() ? "Why did it run out of time?" : "Why did it stall?");
    stall.set_title(fmt::format("{}, run {}{}: {}, in the phase of {}, with {} {} missing",
                                describe(point_of(source.campaign, run).settings(), source.axes), run.id(),
                                runs.size() > 1 ? fmt::format(" and {} more", runs.size() - 1) : "",
                                diagnosis.cause(), diagnosis.phase(), diagnosis.matches_missing(),
                                diagnosis.matches_missing() == 1 ? "match" : "matches"));
    add_fact(stall, "evidence:", diagnosis.evidence());
    add_fact(stall, "remedy:", diagnosis.remedy());
    for (const auto& [title, lines] :
         {std::pair{"missing:", describe_gaps(diagnosis)}, {"log:", describe_log_groups(run)}}) {
      for (std::size_t line = 0; line < std::min(lines.size(), max_lines + 1); ++line) {
        add_fact(stall, line == 0 ? title : "",
                 line < max_lines ? lines[line]
                                  : fmt::format("and {} more, in `export --per run`", lines.size() - line));
      }
    }
  }
}

}  // namespace

void add_runs(const ViewSource& source, v1::View& view) {
  const Metric& headline = metrics(source.test).front();
  const bool spread = !headline.is_single();
  Answer shown{"Runs",
               "The last attempt at each, in the order of the schedule.",
               {"Run", "Point", "Settings", "Repetition", "Attempt",
                headline.options.label() + (spread ? ", max" : ""), "Status"}};
  std::vector<std::vector<Value>> saved;
  for (const v1::Run& run : source.runs) {
    const v1::Settings& settings = point_of(source.campaign, run).settings();
    const std::string words = in_words(source.axes, settings);
    const std::string clock = clock_remark(settings);
    const auto found = run.metrics().find(headline.name);
    const bool known = found != run.metrics().end();
    std::vector<Value> row{static_cast<double>(run.id()), static_cast<double>(run.point()), words,
                           static_cast<double>(run.repetition()), static_cast<double>(run.attempt())};
    saved.push_back(row);
    saved.back().insert(saved.back().end(),
                        {spelling(run.status()), run.saturated(), is_emulated(settings),
                         known ? found->second.max() : Value{}, run.reason(), clock_of(settings)});
    row.insert(row.end(), {known ? format_figure(headline.options, found->second.max()) + clock : "",
                           spelling(run.status())});
    shown.rows.push_back(std::move(row));
    if (run.status() == v1::STATUS_INCOMPLETE) {
      *view.add_findings() = finding_of(run, words + clock);
    }
    if (run.status() == v1::STATUS_INCOMPLETE || run.status() == v1::STATUS_COMPLETE) {
      v1::View::Run& listed = *view.add_runs();
      listed.set_id(run.id());
      listed.set_attempt(run.attempt());
      listed.set_point(run.point());
      listed.set_complete(run.status() == v1::STATUS_COMPLETE);
      listed.set_title(fmt::format("Run {}: {}{}{}", run.id(), words, listed.complete() ? "" : ", incomplete",
                                   run.saturated() ? ", saturated" : ""));
    }
  }
  v1::Table& table = *view.mutable_run_table() = table_of("runs", shown);
  table.set_csv(csv_of({"run", "point", "settings", "repetition", "attempt", "status", "saturated",
                        "emulated", headline.name + (spread ? "_max" : ""), "reason", "clock"},
                       saved));
  for (int row = 0; row < table.rows_size(); ++row) {
    const v1::Run& run = source.runs[row];
    table.mutable_rows(row)->set_stalled(run.status() == v1::STATUS_INCOMPLETE ||
                                         run.status() == v1::STATUS_INVALID);
    table.mutable_rows(row)->set_saturated(run.saturated());
    table.mutable_rows(row)->set_remark(remark_of(run.reason(), {run.diagnosis().cause()}));
  }
  add_stalls(source, view);
}

}  // namespace discobench
