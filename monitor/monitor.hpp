#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "common/units.hpp"
#include "monitor/live/board.hpp"
#include "monitor/live/live_file.hpp"
#include "monitor/results/store.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// The run that is under way.
struct LiveRun {
  v1::Run run;  // Its id, point, repetition and attempt
  v1::Stage stage = v1::STAGE_PREPARING;
  Clock::time_point since;          // When the stage began; for `measuring`, the scheduled start
  std::vector<v1::Progress> hosts;  // The latest from each of the first hosts of the campaign
  std::string step;                 // Of its scenario
  double slowdown = 1;              // Real time over the participants', so far
};

/// Collects a campaign into its results folder. The manager calls it from one thread.
class Monitor {
 public:
  /// Throws bad input if the folder already holds results.
  static void check_unused(const std::filesystem::path& folder);

  /// Starts new results.
  Monitor(std::filesystem::path folder, const v1::Campaign& campaign);
  /// Goes on with the folder's results.
  explicit Monitor(std::filesystem::path folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const Store& store() const { return store_; }

  [[nodiscard]] const v1::Campaign& campaign() const { return campaign_; }
  [[nodiscard]] const CampaignProgress& progress() const { return progress_; }
  [[nodiscard]] const LiveRun& live_run() const { return live_run_; }
  /// For a dashboard, which may outlive this.
  [[nodiscard]] std::shared_ptr<LiveBoard> board() const { return board_; }

  /// Stores the campaign's record anew: a search adds points as it goes.
  void update(const v1::Campaign& campaign);
  void set_progress(const CampaignProgress& progress);
  void begin_run(const v1::Run& run);
  void enter(v1::Stage stage, Clock::time_point since);
  /// Of a modelled run, whose pace is not known ahead.
  void set_slowdown(double so_far);
  void begin_step(const std::string& label, Clock::time_point from, Clock::time_point return_at);
  /// Any event of the run, from the campaign's host with this index. Its log goes to logs/<host>.log.
  void observe(std::size_t host, const v1::Event& event);
  /// Stores a run, which `summarise_run` has been through, and brings summary.csv up to date.
  void record(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
              const std::vector<v1::IntervalResult>& intervals, const std::vector<v1::TopicResult>& topics);
  /// The campaign has ended, or `stopped` has cut it short. Writes summary.csv and report.html.
  void finish(const std::exception_ptr& stopped = {});

 private:
  void write_summary();

  std::filesystem::path folder_;
  Descriptor lock_;  // On the folder, for as long as a manager writes to it
  Store store_;
  v1::Campaign campaign_ = store_.campaign();
  CampaignProgress progress_;
  LiveRun live_run_;
  Clock::time_point next_summary_;
  std::shared_ptr<LiveBoard> board_ =
      std::make_shared<LiveBoard>(campaign_, store_.runs(Attempts::all), Clock::now());
  LiveWriter live_writer_{folder_, board_};
};

}  // namespace discobench
