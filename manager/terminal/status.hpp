#pragma once

#include <spdlog/logger.h>

#include <set>
#include <string>

#include "monitor/monitor.hpp"

namespace discobench {

/// "40 s", "12 min", "1 h 05 min".
std::string roughly(Seconds time);

/// Progress, on standard error: a line for each finished run, and one for the run under way, which is
/// redrawn on a terminal and printed now and then elsewhere.
class StatusLine {
 public:
  /// What only --verbose shows goes to `details`.
  StatusLine(const Monitor& monitor, spdlog::logger& details);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  void refresh();
  void finished(const v1::Run& run);

 private:
  [[nodiscard]] std::string name_of(const v1::Run& run) const;
  [[nodiscard]] std::string count(std::size_t number) const;
  [[nodiscard]] std::string time_left() const;
  void clear() const;

  const Monitor& monitor_;
  spdlog::logger& details_;
  std::vector<const Field*> axes_;
  bool redraws_;
  Clock::time_point last_shown_ = Clock::now();
  Clock::duration pause_ = std::chrono::seconds(30);  // Between two lines, where none can be redrawn
  std::set<std::string> warned_;
  std::set<std::pair<std::uint32_t, std::string>> disturbed_;
};

}  // namespace discobench
