// Who is in a capture, and what is known of each. Times count from the first frame.
#pragma once

#include <cmath>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "common/rtps/follower.hpp"
#include "monitor/captures/frames/frame.hpp"
#include "monitor/captures/wire/traffic.hpp"

namespace discobench::captures {

inline constexpr std::size_t most_participants = 20'000;
inline constexpr std::size_t most_endpoints = 200'000;
inline constexpr std::size_t most_acknowledged = 4096;  // For each participant
/// What a peer announces later than this after the last news is no part of the first discovery.
inline constexpr std::int64_t quiet_ns = second_ns;

inline double to_seconds(std::int64_t ns) {
  return std::round(static_cast<double>(ns) / 1e3) / 1e6;
}

/// Names a participant in others' records: the hash of its prefix.
using Id = std::uint64_t;

/// What a participant has of one peer's announcements of endpoints.
struct PeerProgress {
  rtps::Follower received;
  rtps::Follower passed;                // Whether or not it asked for them again
  std::optional<std::int64_t> news_ns;  // The last
  bool answered = false;                // It has acknowledged something, or asked for it
  bool partly_unseen = false;           // It has acknowledged what the capture never showed it get
  bool finished = false;
};

/// What a participant has sent to one peer.
struct Contact {
  std::optional<std::int64_t> addressed_ns;    // The last time that it showed that it knows the peer
  std::optional<std::int64_t> answered_ns;     // Its last acknowledgement, or protected message
  std::optional<std::int64_t> trusted_ns;      // Its first such message after a handshake
  std::optional<std::int64_t> handshake_ns;    // Its first
  std::array<bool, rtps::announcers> holds{};  // It has acknowledged some of the peer's announcements
  std::optional<std::int64_t> forgot_ns;       // The last time that it asked for all of those anew
  std::uint32_t asks = 0;                      // Its heartbeats since the peer's last answer
  std::int64_t first_ask_ns = 0;
  std::int64_t last_ask_ns = 0;
};

/// A time in which a participant sent nothing.
struct Silence {
  std::int64_t from_ns = 0;
  std::int64_t until_ns = 0;
};

struct Participant {
  std::size_t place = 0;
  Id id = 0;
  rtps::Prefix prefix{};
  std::uint32_t vendor = 0;
  std::optional<rtps::Address> address;     // Its host's: a loopback one only if it announces no other
  std::optional<rtps::Address> sends_from;  // The source of its first datagram
  std::optional<std::uint32_t> domain;
  std::optional<rtps::ParticipantAnnouncement> announcement;
  Volume traffic;

  // Its names in ROS 2.
  std::set<std::string> nodes;
  std::map<std::uint32_t, std::string> node_of;  // By entity id
  std::optional<std::uint32_t> graph_writer;
  std::uint64_t graph_number = 0;  // Of the last sample that was read

  // Its life.
  std::int64_t appeared_ns = 0;
  std::int64_t last_heard_ns = 0;
  std::int64_t left_ns = never;      // By a goodbye
  std::int64_t expired_ns = never;   // By its lease, unless it has been heard since
  std::int64_t replaced_ns = never;  // By a restart of its program, as another participant
  std::uint32_t lapses = 0;          // How often it came back after its lease
  Silence last_lapse;
  std::optional<Silence> last_restart;  // Under the same GUID, and without a goodbye
  std::int64_t began_anew_ns = -1;      // Under the same GUID, with or without a goodbye
  bool was_running = false;             // It did not begin by announcing itself
  bool is_new = false;                  // The capture shows that it began when it appeared

  // How it announces itself.
  bool relays = false;   // Others' announcements, as a discovery server does
  bool relayed = false;  // Its own have been
  bool multicasts = false;
  std::uint64_t group_key = 0;               // In `sent`, of the group that it announces endpoints to
  bool unicasts = false;                     // Anything
  bool shares_locator = false;               // With another participant of its process
  std::optional<std::int64_t> announced_ns;  // When it last did, to anybody
  std::int64_t longest_pause_ns = 0;         // Before an announcement that no newcomer had asked for
  std::uint32_t regular_pauses = 0;          // Those that were about as long
  std::map<rtps::Locator, std::int64_t> announced_to;  // When it last did

  // Whether others reach it.
  bool addressed = false;
  std::optional<std::int64_t> reached_ns;            // When it last acknowledged something that it had got
  std::optional<std::int64_t> sent_as_announced_ns;  // When it last sent from an address that it announces
  struct Stray {
    rtps::Address address{};
    std::int64_t since_ns = 0;
    bool answered = false;
  };
  std::optional<Stray> stray;  // Another address that it sends from
  std::unordered_map<Id, Contact> contacts;
  struct Beat {
    std::uint32_t count = 0;
    std::uint64_t last = 0;
    std::int64_t first_ns = 0;
  };
  std::array<Beat, rtps::announcers> beats;  // The furthest heartbeat of each announcer

  // Its endpoints, and those of its peers.
  std::int64_t last_endpoint_ns = 0;   // When the last of its first endpoints was first announced
  std::uint64_t endpoints_digest = 0;  // Of their topics and roles
  std::uint64_t endpoints_past_limit = 0;
  rtps::NumberSet numbers_past_limit;  // In their entity ids, so that each counts once
  bool encrypts = false;
  bool tells_of_endpoints = false;
  std::uint64_t repeats = 0;
  std::uint64_t bytes_repeated = 0;
  rtps::Follower announced;  // To anybody
  std::array<rtps::NumberSet, rtps::announcers> read;
  std::unordered_map<Id, PeerProgress> peers;
  struct Sent {
    std::array<rtps::NumberSet, rtps::announcers> numbers;
    std::int64_t last_ns = 0;
  };
  std::unordered_map<std::uint64_t, Sent> sent;  // Its announcements of them, by whom they were for
  /// Its readers' entity ids, each with a writer of another type that the reader has acknowledged.
  std::set<std::pair<std::uint32_t, rtps::Guid>> acknowledged;

  /// A server's client renews its lease only with the server, and the capture may not have that link.
  [[nodiscard]] bool shows_lease() const {
    return announcement && traffic.packets > 0 && (announced_ns || !relayed);
  }
  /// Whether the capture shows its period. A library's first few announcements come more often.
  [[nodiscard]] bool has_rhythm() const { return regular_pauses >= 6 && longest_pause_ns > second_ns / 5; }
  [[nodiscard]] double lease_s() const { return announcement ? announcement->lease_s : rtps::forever; }
  /// When its peers drop it; `never` if the capture ended first.
  [[nodiscard]] std::int64_t end_ns() const { return std::min(left_ns, expired_ns); }
  [[nodiscard]] bool lives() const { return end_ns() == never && replaced_ns == never; }
  /// Within its lease, so that its peers never saw it go.
  [[nodiscard]] bool restarted_unnoticed() const {
    return last_restart && (lapses == 0 || last_lapse.until_ns < last_restart->from_ns);
  }
  /// Its address is the first that is seen, and loopback only while no other is.
  void note_address(const rtps::Address& seen);
  [[nodiscard]] std::string property(const std::string& key) const;
  [[nodiscard]] const Contact* contact_with(const Participant& peer) const;
};

struct Endpoint {
  rtps::EndpointAnnouncement announcement;
  std::int64_t appeared_ns = 0;
  std::int64_t left_ns = never;
};

class Roster {
 public:
  [[nodiscard]] const Participant* find(const rtps::Prefix& prefix) const;
  [[nodiscard]] const Participant* find(Id id) const;
  Participant* find(Id id);
  /// Null for a newcomer past the limit, which is only counted.
  Participant* enter(const rtps::Prefix& prefix, std::int64_t now_ns);
  [[nodiscard]] const Participant& owner_of(const Endpoint& endpoint) const;
  /// Those of one participant.
  [[nodiscard]] auto endpoints_of(const rtps::Prefix& prefix) const {
    return std::ranges::subrange(endpoints.lower_bound({prefix, 0}),
                                 endpoints.upper_bound({prefix, UINT32_MAX}));
  }
  /// Its writers, and its readers.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> living_endpoints_of(const Participant& owner) const;

  void listen_at(const rtps::Locator& locator, Participant& listener);
  /// Drops the participants and the endpoints that had ended by then, and all that others hold of them.
  void forget_ended(std::int64_t before_ns);

  std::deque<Participant> participants;  // As they appeared
  std::map<rtps::Guid, Endpoint> endpoints;
  std::map<rtps::Guid, Volume> samples;  // By writer: its submessages that have some
  std::map<rtps::Locator, Id> by_locator;
  std::unordered_map<Id, std::int64_t> past_limit;  // When each of those was last heard
  std::unordered_map<Id, std::int64_t> awaited;     // When each was last addressed, before it appeared

 private:
  std::unordered_map<Id, std::size_t> places_;
};

}  // namespace discobench::captures
