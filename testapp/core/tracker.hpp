#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "proto/participant.pb.h"
#include "testapp/tap/meter.hpp"

namespace discobench {

/// Turns the library's callbacks, from any thread, into one participant's milestones.
class Tracker {
 public:
  /// An endpoint's matched status.
  struct Status {
    std::uint32_t current = 0;  // The matches that it has, and has ever had
    std::uint32_t total = 0;
    int change = 0;          // The sign of the latest change
    std::uint64_t peer = 0;  // Whom that was about: the hash of its GUID prefix, or see `name_peers_by`
  };
  using Namer = std::function<std::uint64_t(std::uint64_t)>;

  Tracker(const v1::Participant& participant, bool secure, Counters& counters, Meter& meter);

  /// For a library that tells of peers by handles. It is asked for their hashes only when those matter.
  void name_peers_by(int endpoint, Namer namer) { endpoints_.at(endpoint).name_of = std::move(namer); }
  /// Call these around enabling the participant.
  void starting();
  void enabled();
  void aim(const v1::Goal& goal);

  void matched(int endpoint, const Status& status);
  void incompatible_qos() { ++counters_.incompatible_qos; }
  void peer_found();
  void peer_lost();
  /// Once for each peer.
  void peer_authenticated();
  void authentication_failed() { ++counters_.authentications_failed; }

  v1::Matches matches();

 private:
  struct Endpoint {
    std::uint32_t expected = 0;
    Status status;
    std::vector<std::uint64_t> peers;  // One for each match
    std::vector<std::uint64_t> stale;  // Those of them that are gone
    Namer name_of = std::identity();

    [[nodiscard]] bool waits() const { return status.current != expected + stale.size(); }
  };

  /// With the lock held.
  void check_goal();
  void complete();

  Counters& counters_;
  Meter& meter_;
  bool secure_;
  std::uint32_t peers_expected_;
  std::mutex mutex_;
  std::vector<Endpoint> endpoints_;
  std::uint32_t goal_ = 0;
  std::uint32_t peers_to_authenticate_;
  std::set<std::uint64_t> gone_;
  std::ptrdiff_t endpoints_waiting_;
  bool awaits_goal_;
  std::int64_t last_change_ns_ = 0;  // A goal may have been reached before word of it came
};

}  // namespace discobench
