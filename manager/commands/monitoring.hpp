#pragma once

#include <spdlog/spdlog.h>

#include <filesystem>
#include <memory>
#include <string>

#include "manager/commands/command.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

class Dashboard;

/// The options of `discobench run` that say how a campaign is watched.
class Monitoring {
 public:
  Monitoring();
  Monitoring(const Monitoring&) = delete;
  Monitoring& operator=(const Monitoring&) = delete;
  /// Lets the open pages of the dashboard see how the campaign ended.
  ~Monitoring();

  /// A fault in one of them is found while the command line is parsed, before anything starts.
  void declare(CLI::App& command);
  /// Once the results folder exists.
  void attach(Monitor& monitor, const std::filesystem::path& folder);

  [[nodiscard]] const std::string& log_level() const { return log_level_; }
  [[nodiscard]] bool is_verbose() const;
  /// For lines that always go to the results' log, and to the terminal only with --verbose.
  [[nodiscard]] spdlog::logger& details() { return is_verbose() ? *spdlog::default_logger() : details_; }

 private:
  void choose_dashboard(const std::string& text);

  std::string log_level_ = "info";
  bool verbose_ = false;
  spdlog::logger details_{"details"};
  bool dashboard_chosen_ = false;
  std::unique_ptr<Dashboard> dashboard_;
};

}  // namespace discobench
