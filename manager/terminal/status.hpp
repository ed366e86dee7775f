#pragma once

#include <set>
#include <string>

#include "monitor/monitor.hpp"

namespace discobench {

/// Progress, on standard error: a line for each finished run, and one for the run under way, which is
/// redrawn on a terminal and printed now and then elsewhere.
class StatusLine {
 public:
  explicit StatusLine(const Monitor& monitor);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  void refresh();
  void finished(const v1::Run& run);

 private:
  [[nodiscard]] std::string name_of(const v1::Run& run) const;
  [[nodiscard]] std::string time_left() const;
  void clear() const;

  const Monitor& monitor_;
  std::vector<const Field*> axes_;
  bool redraws_;
  Clock::time_point last_finished_ = Clock::now();
  Clock::time_point last_shown_ = Clock::now();
  std::set<std::string> warned_;
  std::set<std::pair<std::uint32_t, std::string>> disturbed_;
};

}  // namespace discobench
