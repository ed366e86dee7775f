#include "manager/commands/monitoring.hpp"

#include <spdlog/sinks/basic_file_sink.h>

#include <CLI/CLI.hpp>

#include "common/log.hpp"
#include "common/text.hpp"

namespace discobench {

void Monitoring::declare(CLI::App& command) {
  command.add_option("--log-level", log_level_, "debug, info, warning or error")->type_name("LEVEL");
}

void Monitoring::attach(Monitor& monitor, const std::filesystem::path& folder) const {
  auto sink =
      std::make_shared<spdlog::sinks::basic_file_sink_mt>((folder / "logs" / "discobench.log").string());
  sink->set_pattern(log_file_pattern);
  spdlog::default_logger()->sinks().push_back(std::move(sink));
  spdlog::info("results of {} go to {}", monitor.campaign().name(), printable(folder.string()));
}

}  // namespace discobench
