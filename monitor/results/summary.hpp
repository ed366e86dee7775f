// From participants to runs, and from runs to points. docs/method.md gives the definitions.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "common/schema/metrics.hpp"
#include "monitor/results/time_spread.hpp"
#include "monitor/results/warnings.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// The test that all of the campaign's points share.
v1::Test test_of(const v1::Campaign& campaign);

/// A client that was there from the start.
bool is_among_first(const v1::ParticipantResult& participant);
/// Whether it is among those that a run's statistics are about.
bool is_measured(const v1::ParticipantResult& participant);

/// It shares a process, whose traffic, CPU time and memory stand with another participant.
inline bool is_sibling(const v1::ParticipantResult& participant) {
  return participant.has_process() && participant.process() != participant.index();
}

/// Those of the test, and of each of the groups.
std::vector<const Metric*> metrics_of(v1::Test test, const std::vector<std::string>& groups);
inline std::vector<const Metric*> metrics_of(const v1::Campaign& campaign) {
  return metrics_of(test_of(campaign), group_names(campaign));
}

/// Complete or incomplete: it says something about the middleware.
inline bool is_finding(const v1::Run& run) {
  return run.status() == v1::STATUS_COMPLETE || run.status() == v1::STATUS_INCOMPLETE;
}

/// The last participant's. Infinite for an incomplete run.
double time_of(const v1::Run& run);
/// A metric's column of the export per run.
std::optional<double> figure_in(const v1::Run& run, const std::string& column);

/// `values` must not be empty.
double median(std::vector<double> values);

/// Fills in `participants_complete` and `metrics`, which depend on the run's status.
void summarise_run(v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
                   const v1::Settings& settings = {}, const v1::SystemResult& system = {});

struct PointSummary {
  const v1::Point* point = nullptr;
  unsigned runs = 0;  // Those that gave a finding: complete or incomplete
  unsigned runs_complete = 0;
  unsigned runs_invalid = 0;
  unsigned runs_saturated = 0;
  unsigned runs_disturbed = 0;
  unsigned runs_skipped = 0;
  std::string reason;
  std::vector<std::string> causes;  // Of its incomplete runs
  Notices warnings;
  Notices skips;
  std::vector<std::string> key_agreements;
  std::optional<double> worst_time_s;
  std::optional<TimeSpread> time_spread;
  // In its worst run.
  std::optional<std::uint64_t> peers_lost;
  std::optional<std::uint64_t> matches_lost;
  std::map<std::string, v1::Spread> metrics;

  /// So many of its runs are incomplete that it has no time, which ranks as infinitely slow.
  [[nodiscard]] bool stalled() const { return runs > 0 && 2 * runs_complete <= runs; }
  /// From the start, or by `stop_after` before its first run.
  [[nodiscard]] bool skipped() const { return !point->skipped().empty() || (runs == 0 && runs_skipped > 0); }
};

/// One summary for each of the campaign's points, from each run's last attempt. Of a search's points, only
/// those that it has tried.
std::vector<PointSummary> summarise_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// How many findings a sweep has at its end: its points' repetitions, less those that are skipped.
std::size_t runs_planned(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// Whether some of the participants, or of a group's, are to share processes.
bool shares_processes(const v1::Settings& settings);
/// What bytes, CPU time and memory are counted for: "process" if any point shares those, or "participant".
std::string cost_bearer(const v1::Campaign& campaign);

/// Of the throughput points that differ only in `burst` and `burst_interval`, the one with the most
/// Mbit/s, or the first if none has a figure. In the order of the points.
std::vector<PointSummary> best_over_bursts(const std::vector<PointSummary>& summaries);

/// The keys that tell the campaign's points apart; the size if nothing does.
std::vector<const Field*> axes_of(const v1::Campaign& campaign);

/// The point that a run belongs to.
const v1::Point& point_of(const v1::Campaign& campaign, const v1::Run& run);

/// "host1 with host2: 4 (participant 0's writer on ... lacks participant 3)", the largest first.
std::vector<std::string> describe_gaps(const v1::Diagnosis& diagnosis);

/// "6 lines from 3 participants: ...", the commonest first.
std::vector<std::string> describe_log_groups(const v1::Run& run);

}  // namespace discobench
