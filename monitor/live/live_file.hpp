// logs/live.json, through which `discobench-monitor` follows a campaign that another process runs.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>

#include "monitor/live/board.hpp"

namespace discobench {

/// Writes the board each second, on a thread of its own, and once more when it is destroyed.
class LiveWriter {
 public:
  LiveWriter(const std::filesystem::path& folder, std::shared_ptr<LiveBoard> board);

 private:
  std::jthread thread_;
};

/// For any thread.
class LiveReader {
 public:
  explicit LiveReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Without the file, as much as results.db tells.
  v1::Live read();

 private:
  const v1::Live& from_results();

  std::filesystem::path folder_;
  std::mutex mutex_;
  double last_update_unix_s_ = 0;
  Clock::time_point last_update_seen_;
  std::filesystem::file_time_type results_written_;
  v1::Live from_results_;
};

}  // namespace discobench
