#include "monitor/view/runs.hpp"

#include <fmt/format.h>

#include "common/schema/keys.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/words.hpp"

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
  Table gaps{fmt::format("Gaps between hosts in run {}", run.id())};
  for (const v1::Diagnosis::Gap& gap : diagnosis.gaps()) {
    gaps.row()
        .add("Host", as::text, gap.host())
        .add("Peer's host", as::text, gap.peer_host())
        .add("Matches missing", as::figure, gap.matches_missing())
        .add("Example", as::text, gap.example());
  }
  Table log{fmt::format("The library's log in run {}", run.id())};
  for (const v1::LogGroup& group : run.log_groups()) {
    log.row()
        .add("Lines", as::figure, group.lines())
        .add("Participants", as::figure, group.participants())
        .add("Text", as::text, group.text());
  }
  for (const auto& [name, table] : {std::pair{"-gaps", &gaps}, {"-log", &log}}) {
    if (!table->rows.empty()) {
      *finding.add_tables() = card_of(finding.key() + name, *table);
    }
  }
  return finding;
}

void add_run_row(Table& table, const ViewSource& source, const v1::Run& run) {
  const v1::Settings& settings = point_of(source.campaign, run).settings();
  const Metric& headline = metrics(source.test).front();
  const ColumnType type = as::metric(headline.options);
  const bool spread = !headline.is_single();
  const auto found = run.metrics().find(headline.name);
  table.row()
      .add({"run", "Run"}, as::number, run.id())
      .add({"point", "Point"}, as::number, run.point())
      .add({"settings", "Settings"}, as::text, in_words(source.axes, settings))
      .add({"repetition", "Repetition"}, as::number, run.repetition())
      .add({"attempt", "Attempt"}, as::number, run.attempt())
      .add(for_export("status"), as::text, spelling(run.status()))
      .add(for_export("saturated"), as::flag, run.saturated())
      .add(for_export("emulated"), as::flag, is_emulated(settings))
      .add({headline.name + (spread ? "_max" : ""), headline.options.label() + (spread ? ", max" : "")}, type,
           found == run.metrics().end()
               ? Cell()
               : Cell(found->second.max(), type.format(found->second.max()) + clock_remark(settings)))
      .add(for_export("reason"), as::prose, run.reason())
      .add(for_export("clock"), as::text, clock_of(settings))
      .add(for_people("Status"), as::text, spelling(run.status()));
  Table::Row& row = table.rows.back();
  row.stalled = run.status() == v1::STATUS_INCOMPLETE || run.status() == v1::STATUS_INVALID;
  row.saturated = run.saturated();
  row.remark = remark_of(run.reason(), {run.diagnosis().cause()});
}

}  // namespace

std::vector<v1::View::Finding> stalls_of(const ViewSource& source) {
  constexpr std::size_t max_lines = 3;
  std::map<std::tuple<bool, std::uint32_t, std::string>, std::vector<const v1::Run*>> alike;
  for (const v1::Run& run : source.runs) {
    if (run.has_diagnosis()) {
      alike[{run.diagnosis().progressing(), run.point(), run.diagnosis().cause()}].push_back(&run);
    }
  }
  std::vector<v1::View::Finding> stalls;
  for (const auto& [what, runs] : alike) {
    const v1::Run& run = *runs.front();
    const v1::Diagnosis& diagnosis = run.diagnosis();
    v1::View::Finding& stall = stalls.emplace_back();
    stall.set_key(diagnosis.progressing() ? "Why did it run out of time?" : "Why did it stall?");
    const bool lacks_nothing = diagnosis.matches_missing() == 0 && !run.steps().empty();
    stall.set_title(fmt::format(
        "{}, run {}{}: {}, {}", describe(point_of(source.campaign, run).settings(), source.axes), run.id(),
        runs.size() > 1 ? fmt::format(" and {} more", runs.size() - 1) : "", diagnosis.cause(),
        lacks_nothing ? fmt::format("in step {}", run.steps_size())
                      : fmt::format("in the phase of {}, with {} {} missing", diagnosis.phase(),
                                    diagnosis.matches_missing(),
                                    diagnosis.matches_missing() == 1 ? "match" : "matches")));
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
  return stalls;
}

void add_runs(const ViewSource& source, v1::View& view) {
  Table table{"Runs", "The last attempt at each, in the order of the schedule."};
  for (const v1::Run& run : source.runs) {
    add_run_row(table, source, run);
    const v1::Settings& settings = point_of(source.campaign, run).settings();
    const std::string words = in_words(source.axes, settings);
    if (run.status() == v1::STATUS_INCOMPLETE) {
      *view.add_findings() = finding_of(run, words + clock_remark(settings));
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
  *view.mutable_run_table() = card_of("runs", table);
}

}  // namespace discobench
