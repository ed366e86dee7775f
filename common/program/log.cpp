#include "common/program/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {

void log_to_stderr(const std::string& level, const std::string& pattern) {
  const auto threshold = spdlog::level::from_str(fold(level));
  if (threshold == spdlog::level::off && fold(level) != "off") {
    throw bad_input({"--log-level"}, "unknown level " + quote(level),
                    suggestion(level, {"trace", "debug", "info", "warning", "error", "off"}));
  }
  auto sink = std::make_shared<spdlog::sinks::stderr_color_sink_mt>();
  sink->set_level(threshold);
  sink->set_pattern(pattern);
  auto logger = std::make_shared<spdlog::logger>("discobench", std::move(sink));
  logger->set_level(std::min(threshold, spdlog::level::info));
  logger->flush_on(spdlog::level::trace);
  spdlog::set_default_logger(std::move(logger));
}

}  // namespace discobench
