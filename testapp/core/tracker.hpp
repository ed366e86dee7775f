#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "proto/counters.hpp"
#include "proto/participant.pb.h"
#include "testapp/tap/tap.hpp"

namespace discobench {

/// Turns the library's callbacks, from any thread, into the participant's milestones.
class Tracker {
 public:
  Tracker(const v1::Participant& participant, bool secure, Counters& counters, Tap& tap);

  /// Call these around enabling the participant.
  void starting();
  void enabled();

  /// An endpoint's matched status: how many matches it has now, and has ever had.
  void matched(int endpoint, std::uint32_t current, std::uint32_t total);
  void incompatible_qos() { ++counters_.incompatible_qos; }
  void peer_found();
  void peer_lost();
  /// Once for each peer.
  void peer_authenticated();
  void authentication_failed() { ++counters_.authentications_failed; }

  /// Set by the middleware, and called only after a stall, when nothing is being timed any more.
  std::function<v1::Matches()> list_matches;

 private:
  struct Endpoint {
    std::uint32_t expected = 0;
    std::uint32_t later = 0;
    std::uint32_t current = 0;
    std::uint32_t total = 0;
  };

  /// With the lock held.
  void check_milestones();
  void complete();

  Counters& counters_;
  Tap& tap_;
  std::uint32_t peers_expected_;
  // The peers that it must authenticate: at first, and once the late joiners are there.
  std::uint32_t to_authenticate_ = 0;
  std::uint32_t to_authenticate_later_ = 0;
  std::mutex mutex_;
  std::vector<Endpoint> endpoints_;
  std::size_t endpoints_waiting_ = 0;
  std::size_t endpoints_to_rematch_ = 0;
  bool has_matches_to_reach_ = false;
  bool awaits_joiners_ = false;
};

}  // namespace discobench
