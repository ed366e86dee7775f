#pragma once

#include <filesystem>
#include <string>

#include "manager/commands/command.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

/// The options of `discobench run` that say how a campaign is watched.
class Monitoring {
 public:
  /// A fault in one of them is found while the command line is parsed, before anything starts.
  void declare(CLI::App& command);
  /// Once the results folder exists.
  void attach(Monitor& monitor, const std::filesystem::path& folder) const;

  [[nodiscard]] const std::string& log_level() const { return log_level_; }

 private:
  std::string log_level_ = "info";
};

}  // namespace discobench
