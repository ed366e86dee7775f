// What is happening now, gathered from a campaign's events.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>
#include "common/units.hpp"
#include "monitor/live/problems.hpp"
#include "proto/agent.pb.h"
#include "proto/live.pb.h"

namespace discobench {

/// How far the campaign is.
struct CampaignProgress {
  std::size_t runs_done = 0;  // Skipped runs count in neither
  std::size_t runs = 0;
  std::optional<Seconds> remaining;
  double memory_bytes = 0;        // Of the largest run to come
  Seconds of_this_run{infinity};  // The part of `remaining` for the run under way
  unsigned repeats = 0;           // Of its point, after it
  Clock::time_point as_of;

  /// If that run is overdue by then, its repeats will take as long.
  [[nodiscard]] Seconds remaining_at(Clock::time_point now) const;
};

/// For any thread. No call waits for a file or a socket, and its memory depends only on the hosts.
class LiveBoard {
 public:
  /// `stored` is every attempt that the campaign has made before.
  LiveBoard(const v1::Campaign& campaign, const std::vector<v1::Run>& stored, Clock::time_point now);

  void set_progress(const CampaignProgress& progress);
  void begin_run(const v1::Campaign& campaign, const v1::Run& run, Clock::time_point now);
  /// For `measuring`, `since` is the instant at which the participants are to start.
  void enter(v1::Stage stage, Clock::time_point since);
  /// When the present wait times out.
  void expect_by(Clock::time_point deadline);
  void set_slowdown(double so_far);
  void begin_step(const std::string& label, Clock::time_point from, Clock::time_point return_at);
  void observe(std::size_t host, const v1::Event& event, Clock::time_point now);
  /// Once the run is stored.
  void record(const v1::Run& run, Clock::time_point now);
  /// After an invalid run: a host that does not answer, and that all answer again.
  void note_lost(std::size_t host);
  void note_recovery();
  /// The stored results have changed in another way.
  void note_change();
  /// Without a cause, the campaign ran to its end. Only the first call counts.
  void end(const std::string& stop_cause, Clock::time_point now);

  /// Also finds the heartbeats that are late by now, so it must be called every second or so.
  v1::Live review(Clock::time_point now);

 private:
  struct Feed {
    v1::Progress progress;
    bool has_beaten = false;
    std::optional<Clock::time_point> heard;  // Nothing while no heartbeat is due
    int busy_samples = 0;                    // In a row
  };

  void take_heartbeat(std::size_t host, const v1::Progress& progress, Clock::time_point now);
  void add_up(Clock::time_point now);
  void rank_stragglers();
  void check_heartbeats(Clock::time_point now);

  std::mutex mutex_;
  v1::Live live_;  // Without its problems and what depends on the time
  ProblemLog problems_;
  std::vector<Feed> feeds_;  // For the hosts of the attempt that is under way
  v1::Stage stage_ = v1::STAGE_PREPARING;
  bool streaming_ = false;  // A host has spoken in this attempt
  Clock::duration history_step_{};
  Clock::time_point entry_closes_;
  CampaignProgress progress_;
  Clock::time_point began_;
  Clock::time_point run_began_;
  Clock::time_point reviewed_;
};

}  // namespace discobench
