#include "common/program/program.hpp"
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <csignal>
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {

std::string version() {
  return DISCOBENCH_VERSION;
}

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

namespace {

std::atomic<std::int64_t> interrupted_at_ns = 0;

void on_signal(int /*number*/) {
  // Wrappers such as `timeout` and `sudo` deliver one Ctrl-C twice.
  constexpr std::int64_t echo_ns = 500'000'000;
  const std::int64_t now = to_ns(Clock::now());
  if (std::int64_t first = 0;
      !interrupted_at_ns.compare_exchange_strong(first, now) && now - first > echo_ns) {
    _exit(static_cast<int>(ExitStatus::interrupted));
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    if (number != SIGHUP || before.sa_handler != SIG_IGN) {  // As `nohup` leaves it
      sigaction(number, &action, nullptr);
    }
  }
}

void check_interrupt() {
  if (interrupted_at_ns != 0) {
    throw Error(ExitStatus::interrupted, "interrupted");
  }
}

}  // namespace discobench
