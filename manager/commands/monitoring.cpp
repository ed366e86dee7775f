#include "manager/commands/monitoring.hpp"

#include <spdlog/sinks/basic_file_sink.h>

#include <CLI/CLI.hpp>

#include "common/program/program.hpp"
#include "common/text.hpp"
#include "monitor/server/dashboard.hpp"

namespace discobench {

Monitoring::Monitoring() = default;

Monitoring::~Monitoring() {
  if (dashboard_) {
    dashboard_->await_last_looks();
  }
}

void Monitoring::choose_dashboard(const std::string& text) {
  dashboard_chosen_ = true;
  if (fold(trim(text)) != "off") {
    dashboard_ = std::make_unique<Dashboard>(parse_listen_address(text, "--dashboard"), "--dashboard");
  }
}

void Monitoring::declare(CLI::App& command) {
  command
      .add_option_function<std::string>(
          "--dashboard", [this](const std::string& text) { choose_dashboard(text); },
          "Where the dashboard and /metrics are; 127.0.0.1:9470 by default, or the next free port")
      ->type_name("ADDRESS:PORT|off");
  command.add_flag("--verbose", verbose_,
                   "Print each run, every notice and all tables, and not just one screen");
  command.add_option("--log-level", log_level_, "trace, debug, info, warning or error")->type_name("LEVEL");
}

bool Monitoring::is_verbose() const {
  return verbose_ || fold(log_level_) == "debug" || fold(log_level_) == "trace";
}

void Monitoring::attach(Monitor& monitor, const std::filesystem::path& folder) {
  auto sink =
      std::make_shared<spdlog::sinks::basic_file_sink_mt>((folder / "logs" / "discobench.log").string());
  sink->set_pattern(log_file_pattern);
  details_.sinks().push_back(sink);
  details_.flush_on(spdlog::level::trace);
  spdlog::default_logger()->sinks().push_back(std::move(sink));
  details().info("results of {} go to {}", monitor.campaign().name(), printable(folder.string()));
  try {
    if (!dashboard_chosen_) {
      dashboard_ = std::make_unique<Dashboard>(ListenAddress{}, "--dashboard");
    }
  } catch (const Error& error) {
    spdlog::warn("there is no dashboard: {}", error.what());  // Nobody asked for it, so the campaign goes on
  }
  if (dashboard_) {
    dashboard_->serve(
        folder, [board = monitor.board()] { return board->review(Clock::now()); },
        Dashboard::Until::campaign_ends);
    spdlog::info("dashboard: {}", dashboard_->url());
  }
}

}  // namespace discobench
