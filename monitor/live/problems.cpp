#include "monitor/live/problems.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {

using v1::Problem;

std::string shortened(std::string_view text) {
  constexpr std::size_t max_text_bytes = 600;
  return printable(text.substr(0, max_text_bytes)) + (text.size() > max_text_bytes ? "…" : "");
}

void ProblemLog::open_attempt(std::uint32_t run, std::string settings) {
  run_id_ = run;
  settings_ = std::move(settings);
  for (auto& [kind, problem] : problems_) {
    problem.set_current(false);
  }
}

void ProblemLog::raise(Problem::Kind kind, const std::string& host, const std::string& text) {
  Problem& problem = problems_[kind];
  if (!problem.current()) {
    const std::uint32_t before = problem.attempts();
    problem.Clear();
    problem.set_kind(kind);
    problem.set_current(true);
    problem.set_attempts(before + 1);
    problem.set_run(run_id_);
    problem.set_settings(settings_);
  }
  if (!host.empty() && std::ranges::find(problem.hosts(), host) == problem.hosts().end()) {
    problem.add_hosts(host);
  }
  problem.set_text(shortened(text));
}

void ProblemLog::explain(Problem::Kind kind, const v1::Diagnosis& diagnosis) {
  Problem& problem = problems_.at(kind);
  problem.set_cause(diagnosis.cause());
  problem.set_evidence(shortened(diagnosis.evidence()));
  problem.set_remedy(shortened(diagnosis.remedy()));
}

void ProblemLog::judge_outcome(const v1::Run& run) {
  if (run.status() == v1::STATUS_INVALID) {
    raise(Problem::KIND_INVALID_RUN, "", run.reason());
  } else if (run.status() == v1::STATUS_INCOMPLETE) {
    const bool crashed = !current_text(Problem::KIND_CRASH).empty();
    const Problem::Kind kind = run.timed_out() ? Problem::KIND_TIMEOUT
                               : crashed       ? Problem::KIND_CRASH
                                               : Problem::KIND_INCOMPLETE_RUN;
    if (kind != Problem::KIND_CRASH) {
      raise(kind, "", run.reason());
    }
    explain(kind, run.diagnosis());
  }
  // A finding shows that the lab works again, and that what it spoilt has been repeated.
  for (auto& [kind, problem] : problems_) {
    const bool of_the_lab = kind == Problem::KIND_INVALID_RUN || kind == Problem::KIND_HOST_LOST ||
                            kind == Problem::KIND_LATE_HEARTBEAT;
    const bool of_a_void_attempt = problem.run() == run.id() && !problem.current();
    if (is_finding(run) && (of_the_lab || of_a_void_attempt)) {
      problem.set_over(true);
    }
  }
  for (const v1::HostResult& host : run.hosts()) {
    if (run.saturated() && host.cpu_busy_percent() >= saturated_percent) {
      raise(Problem::KIND_SATURATED, host.host(),
            "the CPU had no time to spare, so the run measured the host too");
    }
  }
}

std::string ProblemLog::current_text(Problem::Kind kind) const {
  const auto found = problems_.find(kind);
  return found != problems_.end() && found->second.current() ? found->second.text() : "";
}

void ProblemLog::note_over(Problem::Kind kind) {
  if (const auto found = problems_.find(kind); found != problems_.end()) {
    found->second.set_over(true);
  }
}

void ProblemLog::add_to(v1::Live& live) const {
  for (const auto& [kind, problem] : problems_) {
    *live.add_problems() = problem;
  }
}

}  // namespace discobench
