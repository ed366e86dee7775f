#include "monitor/live/live_file.hpp"

#include <condition_variable>

#include "common/file.hpp"
#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "monitor/results/store.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto writing_period = 1s;
constexpr auto silence_limit = 7s;

std::filesystem::path live_file(const std::filesystem::path& folder) {
  return folder / "logs" / "live.json";
}

void keep_writing(const std::stop_token& stop, const std::filesystem::path& file, LiveBoard& board) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (bool last = false; !last;) {
    last = stop.stop_requested();
    try {
      replace_file(file, to_json(board.review(Clock::now()), true));
    } catch (const std::exception& error) {
      // No result depends on this file, and a full disk is reported when a run cannot be stored.
      spdlog::debug("{}", error.what());
    }
    stopped.wait_for(lock, stop, writing_period, [] { return false; });
  }
}

}  // namespace

LiveWriter::LiveWriter(const std::filesystem::path& folder, std::shared_ptr<LiveBoard> board)
    : thread_([file = live_file(folder), board = std::move(board)](const std::stop_token& stop) {
        keep_writing(stop, file, *board);
      }) {}

v1::Live LiveReader::read() {
  const std::lock_guard lock(mutex_);
  v1::Live live;
  if (!parse_json(read_if_present(live_file(folder_)), live).empty() ||
      live.state() == v1::Live::STATE_UNSPECIFIED) {
    return from_results();
  }
  // The writer may be on a host with another wall clock, so that is trusted only at the first sight.
  if (const double before = std::exchange(last_update_unix_s_, live.updated_unix_s());
      before != live.updated_unix_s()) {
    const double age_s = before == 0 ? std::max(0.0, unix_time() - live.updated_unix_s()) : 0;
    last_update_seen_ = Clock::now() - to_duration(std::min(age_s, Seconds(silence_limit).count()));
  }
  if (live.state() == v1::Live::STATE_RUNNING && Clock::now() - last_update_seen_ >= silence_limit) {
    live.set_state(v1::Live::STATE_SILENT);
    live.clear_remaining_s();
  }
  return live;
}

const v1::Live& LiveReader::from_results() {
  const auto written = std::filesystem::last_write_time(folder_ / results_file);
  if (written == results_written_) {
    return from_results_;
  }
  const Store store = Store::open(folder_);
  const std::vector<v1::Run> attempts = store.runs(Attempts::all);
  const v1::Campaign campaign = store.campaign();
  from_results_ = LiveBoard(campaign, attempts, Clock::now()).review(Clock::now());
  from_results_.set_state(v1::Live::STATE_STORED);
  from_results_.clear_elapsed_s();
  from_results_.set_runs_done(static_cast<std::uint32_t>(std::ranges::count_if(attempts, is_finding)));
  if (!campaign.has_search()) {
    from_results_.set_runs(static_cast<std::uint32_t>(runs_planned(campaign, attempts)));
  }
  results_written_ = written;
  return from_results_;
}

}  // namespace discobench
