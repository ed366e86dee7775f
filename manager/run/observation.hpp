#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// What the manager learnt from the agents in one run, before any judgement.
struct Observation {
  struct Host {
    v1::Library library;  // That its first participant loaded
    v1::Report report;
    v1::HostResult result;
  };

  std::vector<Host> hosts;
  std::vector<v1::Crash> crashes;
  bool joined = false;  // The late joiners were started
  bool captured = false;
  std::string lab_failure;  // If this is set, the rest may be missing
};

/// In a secure run. A server's client is not told how many peers there are, but has at least met the server.
inline bool has_proved_its_peers(const v1::ParticipantResult& participant) {
  return participant.peers_authenticated() >= std::max(1U, participant.peers_expected());
}

/// A remote clock's reading, taken between two readings of ours.
struct ClockProbe {
  Clock::time_point sent;
  std::int64_t remote_ns = 0;
  Clock::time_point received;
};

/// Bounds on a remote clock's lead over ours. Every probe must lie between its sending and its answer,
/// so each narrows them, whatever the delays were.
class ClockOffset {
 public:
  void add(const ClockProbe& probe) {
    low_ = std::max(low_, probe.remote_ns - to_ns(probe.received));
    high_ = std::min(high_, probe.remote_ns - to_ns(probe.sent));
  }
  [[nodiscard]] std::int64_t ns() const { return low_ + ((high_ - low_) / 2); }
  [[nodiscard]] std::int64_t error_ns() const { return (std::abs(high_ - low_) / 2) + 1; }

 private:
  std::int64_t low_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t high_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace discobench
