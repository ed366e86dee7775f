// What a process has sent to announce the endpoints of each topic.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "common/rtps/rtps.hpp"

namespace discobench {

/// For any thread.
class AnnouncedBytes {
 public:
  /// By `topic_hash`.
  using ByTopic = std::unordered_map<std::uint64_t, std::uint64_t>;

  /// Counts the submessages that carry such an announcement, or a part of one. A goodbye names no topic.
  void count(rtps::Bytes datagram);
  /// Since the last call.
  ByTopic take();

 private:
  std::mutex mutex_;
  ByTopic bytes_;
  // Only an announcement's first fragment names its topic, and the others follow it.
  std::pair<std::uint32_t, std::uint64_t> fragmented_;  // Its writer and its number
  std::uint64_t fragmented_topic_ = 0;
};

}  // namespace discobench
