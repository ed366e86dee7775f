// One participant's milestones as its datagrams show them, with no word from its library. docs/apps.md has
// the definitions.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "common/modelled_time.hpp"
#include "common/rtps/follower.hpp"
#include "tap/meter.hpp"

namespace discobench {

/// What a v1::Goal means on the wire.
struct WireGoal {
  std::uint32_t number = 0;
  std::uint32_t peers = 0;
  bool awaits_departing = false;
  std::int64_t heard_since_ns = 0;
  std::vector<std::uint64_t> gone;
  std::vector<std::uint64_t> departing;
};

/// For any thread. Its instants and durations are real.
class WireTracker {
 public:
  struct Settings {
    std::uint32_t peers = 0;  // For its first goal
    std::int64_t quiet_ns = 0;
    Slowdown slowdown;
    bool served = false;  // It is a client of discovery servers
  };

  WireTracker(const Settings& settings, Meter& meter);

  void sending(rtps::Bytes datagram, std::int64_t now_ns);
  void received(rtps::Bytes datagram, std::int64_t now_ns);
  void aim(const WireGoal& goal);
  /// Lets leases run out, and says whether the goal holds. How often it is called changes no figure.
  void look(std::int64_t now_ns);
  /// Why the wire cannot tell of this participant; null if it can.
  [[nodiscard]] const char* obstacle() const { return obstacle_; }

 private:
  struct Endpoint {
    std::size_t topic = 0;  // A hash of its name and type
    const rtps::Policies* policies = nullptr;
  };
  struct Peer {
    bool present = false;  // It has announced itself, and neither left nor lapsed
    bool left = false;
    bool met = false;      // It has been present
    bool relayed = false;  // A server tells of it, and answers for it
    bool gone = false;     // The goal does not count it
    bool departing = false;
    bool dropped = false;
    std::int64_t heard_ns = 0;
    double lease_ns = rtps::forever;
    std::string domain_tag;
    rtps::Follower announced;                     // To us
    std::array<std::uint64_t, 2> acknowledged{};  // How many of ours it has
    std::map<std::uint32_t, Endpoint> endpoints;
    std::int64_t matches = 0;
    // Of a ROS 2 process: its writer of the graph, and that one's samples.
    std::uint32_t graph_writer = 0;
    std::uint64_t graph_written = 0;
    std::uint64_t graph_received = 0;
    std::uint32_t nodes = 0;

    /// Before the step that the present goal belongs to.
    [[nodiscard]] bool went_earlier() const { return gone && !departing; }
  };

  void read_own_acknowledgement(const rtps::Submessage& submessage, std::uint64_t last);

  // With the lock held.
  void read_own(const rtps::Submessage& submessage, std::size_t announcer, std::int64_t now_ns);
  void read_participant(Peer& peer, const rtps::Submessage& submessage, std::int64_t now_ns);
  void read_announcer(Peer& peer, const rtps::Submessage& submessage, std::size_t announcer,
                      std::int64_t now_ns);
  void read_graph(Peer& peer, const rtps::Submessage& submessage, std::int64_t now_ns);
  void arrive(Peer& peer, std::int64_t now_ns);
  Endpoint condensed(const rtps::EndpointAnnouncement& announcement);
  static bool match(const Endpoint& one, const Endpoint& other);
  [[nodiscard]] std::int64_t own_matches_of(const Endpoint& endpoint) const;
  void change_own(const Endpoint& endpoint, int by);
  void change_matches(Peer& peer, std::int64_t by);
  void count_matches(const Peer& peer, std::int64_t by);
  void check_lease(Peer& peer, std::int64_t now_ns);
  void drop(Peer& peer, std::int64_t at_ns);
  void note_announcement(std::int64_t now_ns);
  void note_news(std::int64_t now_ns);
  bool holds(std::int64_t now_ns);

  Settings settings_;
  Meter& meter_;
  Counters& counters_;
  std::mutex mutex_;
  std::atomic<const char*> obstacle_ = nullptr;
  rtps::Prefix own_{};
  std::optional<rtps::ParticipantAnnouncement> own_announcement_;
  rtps::Follower announced_;  // To anybody
  std::map<std::uint32_t, Endpoint> own_endpoints_;
  std::unordered_multimap<std::size_t, const rtps::Policies*> own_by_topic_;
  std::unordered_map<std::uint64_t, Peer> peers_;  // By name
  std::set<rtps::Policies> policies_;
  rtps::Assembler assembler_;
  std::uint32_t named_by_ =
      UINT32_MAX;  // Its earliest entity that names a node. A later one may be sent first
  WireGoal goal_;
  Milestone last_news_;  // An announcement, or a further node in the graph
  std::int64_t last_announcement_ns_ = 0;
  std::int64_t last_change_ns_ = 0;  // News, or the end of a departure
  std::int64_t quiet_since_ns_ = 0;  // News, or an announcement of its own
};

}  // namespace discobench
