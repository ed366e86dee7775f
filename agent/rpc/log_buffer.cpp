#include "agent/rpc/log_buffer.hpp"

#include <utility>

#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::size_t capacity_bytes = 1 << 20;

}  // namespace

LogBuffer::LogBuffer() {
  set_pattern(log_file_pattern);
}

std::string LogBuffer::take() {
  const std::lock_guard lock(mutex_);
  if (dropped_ > 0) {
    lines_ +=
        "(" + count_of(std::exchange(dropped_, 0), "more line") + " did not fit in the agent's buffer)\n";
  }
  return std::exchange(lines_, {});
}

void LogBuffer::sink_it_(const spdlog::details::log_msg& message) {
  if (lines_.size() >= capacity_bytes) {
    ++dropped_;
    return;
  }
  spdlog::memory_buf_t line;
  formatter_->format(message, line);
  lines_ += printable({line.data(), line.size()});
}

}  // namespace discobench
