// What the supervisor hands to the tap inside somebody's program. That has no protobuf, which could clash
// with the program's own, and it inherits no descriptor through a launcher, so it opens the supervisor's
// through /proc.
#pragma once

#include <net/if.h>
#include <netinet/in.h>

#include <atomic>

#include "tap/wire_tracker.hpp"

namespace discobench::app {

/// In the environment: the supervisor's /proc/PID/fd/.
inline constexpr const char* supervisor_variable = "DISCOBENCH_SUPERVISOR";
// Beside `testapp_counters_fd` and `testapp_sockets_fd`.
inline constexpr int settings_fd = 6;
inline constexpr int orders_fd = 7;  // A file that grows, which each of a launcher's participants reads
inline constexpr int tap_library_fd = 8;

struct TapSettings {
  std::atomic<std::uint32_t> orders_size = 0;  // A futex
  std::uint32_t blocks = 0;                    // Of counters
  WireTracker::Settings wire;
  double loss = 0;
  std::uint64_t loss_seed = 0;
  std::uint32_t index = 0;
  std::uint32_t domain = 0;
  bool logs_sockets = false;
  std::uint32_t lab_host = 0;
  std::array<char, 64> lab_page{};
  std::array<char, INET6_ADDRSTRLEN> address{};
  std::array<char, IF_NAMESIZE> interface{};
};

/// An outage if it has an end, and otherwise a goal, whose `gone` and `departing` follow it.
struct Order {
  std::int64_t outage_from_ns = 0;
  std::int64_t outage_until_ns = 0;
  std::int64_t heard_since_ns = 0;
  std::uint32_t number = 0;
  std::uint32_t peers = 0;
  std::uint32_t gone = 0;
  std::uint32_t departing = 0;
  std::uint32_t awaits_departing = 0;
};

}  // namespace discobench::app
