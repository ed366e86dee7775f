#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "proto/participant.pb.h"
#include "tap/meter.hpp"

namespace discobench {

/// Turns the library's callbacks, from any thread, into one participant's milestones. A participant's name is
/// the hash of its GUID prefix.
class Tracker {
 public:
  /// An endpoint's matched status.
  struct Status {
    std::uint32_t current = 0;  // The matches that it has, and has ever had
    std::uint32_t total = 0;
    int change = 0;          // Since the last one
    std::uint64_t peer = 0;  // Whom that was about: its name, or see `name_peers_by`
  };
  using Namer = std::function<std::uint64_t(std::uint64_t)>;

  Tracker(const v1::Participant& participant, bool secure, Counters& counters, Meter& meter);

  /// For a library that tells of peers by handles. It is asked for their names only when those matter.
  void name_peers_by(int endpoint, Namer namer) { endpoints_.at(endpoint).name_of = std::move(namer); }
  void named(std::uint64_t own_name) { counters_.name = own_name; }
  [[nodiscard]] std::uint64_t name() const { return counters_.name; }
  /// Call these around enabling the participant.
  void starting();
  void enabled();
  /// A ROS 2 process has made the last of its endpoints.
  void built();
  void aim(const v1::Goal& goal);
  /// For a library that must be asked which servers it has, which costs CPU time. `begin` is called once,
  /// before the first goal that counts servers down, and tells of them from then on.
  void follow_servers_by(std::function<void()> begin) { follow_servers_ = std::move(begin); }

  void matched(int endpoint, const Status& status);
  /// A ROS 2 process, or this one, has said that it has so many nodes. They stay in the graph until it is
  /// gone.
  void nodes_listed(std::uint64_t name, std::uint32_t nodes);
  void incompatible_qos() { ++counters_.incompatible_qos; }
  /// A match that is announced, and that the library has no route for, has come or gone.
  void unrouted(int change) { counters_.matches_unrouted += change; }
  void peer_found(std::uint64_t name);
  void peer_lost(std::uint64_t name);
  /// Once for each peer.
  void peer_authenticated();
  void authentication_failed() { ++counters_.authentications_failed; }

  v1::Matches matches();
  /// Of each endpoint, without the stale ones.
  std::vector<std::uint32_t> living_matches();
  /// Fills in `matched_ns` and `listed_ns`, if the participant times its peers.
  void add_times(v1::Account& account);

 private:
  struct Identity {
    std::uint64_t name = 0;
    bool stale = false;
    bool departing = false;
  };
  struct Endpoint {
    std::uint32_t expected = 0;
    std::uint32_t stale = 0;
    Status status;
    std::vector<std::uint64_t> peers;  // One for each match
    std::vector<Identity> identities;  // Likewise, once they matter
    Namer name_of = std::identity();
    std::vector<std::pair<std::uint64_t, std::int64_t>> timed;  // Peers and instants, until `name_times`

    [[nodiscard]] bool waits() const { return status.current != expected + stale; }
  };

  // With the lock held.
  /// Before the step that the present goal belongs to.
  [[nodiscard]] bool went_earlier(const Identity& peer) const;
  void identify(Endpoint& endpoint);
  void add_match(Endpoint& endpoint, std::uint64_t peer);
  void remove_match(Endpoint& endpoint, std::uint64_t peer);
  void count_down();
  /// While the library still knows the peers, and not from one of its callbacks.
  void name_times();
  void check_goal();
  void complete(std::int64_t now_ns);

  Counters& counters_;
  Meter& meter_;
  bool secure_;
  std::uint32_t peers_expected_;
  std::function<void()> follow_servers_;
  std::mutex mutex_;
  std::vector<Endpoint> endpoints_;
  std::vector<std::uint64_t> known_;  // The participants that it has found
  std::uint32_t goal_ = 0;
  std::uint32_t peers_to_authenticate_;
  bool identifies_ = false;
  bool awaits_departing_ = false;
  std::set<std::uint64_t> gone_;
  std::set<std::uint64_t> departing_;
  std::set<std::uint64_t> departing_peers_;       // Those that are left to count down
  std::map<std::uint64_t, std::uint32_t> nodes_;  // By participant
  std::uint32_t nodes_expected_;
  bool is_building_;
  bool times_peers_;  // Until it is first complete
  std::map<std::uint64_t, std::int64_t> matched_ns_;
  std::map<std::uint64_t, std::int64_t> listed_ns_;
  std::ptrdiff_t endpoints_waiting_;
  bool awaits_goal_;
  std::int64_t last_change_ns_ = 0;  // A goal may have been reached before word of it came
};

}  // namespace discobench
