// Keeps the agent's log until a run's stream carries it to the manager.
#pragma once

#include <spdlog/sinks/base_sink.h>
#include <mutex>
#include <string>

namespace discobench {

class LogBuffer final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  LogBuffer();
  /// The lines since the last call.
  std::string take();

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}

 private:
  std::string lines_;
  std::size_t dropped_ = 0;
};

}  // namespace discobench
