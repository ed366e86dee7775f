// Who is in a capture, and what passed between them. Its memory grows with the participants and their
// endpoints, and not with the datagrams. Times count from the first frame.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/rtps/follower.hpp"
#include "monitor/analysis/captures/datagrams.hpp"

namespace discobench::captures {

inline constexpr std::int64_t never = INT64_MAX;
/// What a peer announces later than this after the last news is no part of the first discovery.
inline constexpr std::int64_t quiet_ns = second_ns;

/// An amount of traffic.
struct Volume {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
  rtps::ClassBytes classes{};  // Of what was captured

  void add(const Volume& more);
};

/// What a participant has of one peer's announcements of endpoints.
struct PeerProgress {
  rtps::Follower received;
  rtps::Follower passed;                // Whether or not it asked for them again
  std::optional<std::int64_t> news_ns;  // The last
  bool answered = false;                // It has acknowledged something, or asked for it
  bool partly_unseen = false;           // It has acknowledged what the capture never showed it get
  bool finished = false;
};

struct Participant {
  std::size_t place = 0;
  rtps::Prefix prefix{};
  std::uint32_t vendor = 0;
  std::optional<rtps::Address> address;     // Its host's: a loopback one only if it announces no other
  std::optional<rtps::Address> sends_from;  // The source of its first datagram
  std::optional<std::uint32_t> domain;
  std::optional<rtps::ParticipantAnnouncement> announcement;
  std::int64_t appeared_ns = 0;
  std::int64_t last_heard_ns = 0;
  std::int64_t left_ns = never;
  std::int64_t longest_silence_ns = 0;
  std::int64_t silence_began_ns = 0;
  bool was_running = false;                  // It did not begin by announcing itself
  bool relays = false;                       // Others' announcements, as a discovery server does
  bool relayed = false;                      // Its own have been
  bool multicasts = false;                   // Its announcements
  std::optional<std::int64_t> announced_ns;  // When it last announced itself, to anybody
  std::int64_t longest_pause_ns = 0;         // Before an announcement that no newcomer had asked for
  std::int64_t last_endpoint_ns = 0;         // When the last of its first endpoints was first announced
  bool encrypts = false;
  bool tells_of_endpoints = false;
  Volume traffic;
  std::uint64_t repeats = 0;
  std::uint64_t bytes_repeated = 0;
  rtps::Follower announced;  // To anybody
  std::array<rtps::NumberSet, rtps::announcers> read;
  std::map<std::size_t, PeerProgress> peers;  // By their places
  /// The announcements that it has sent, by their announcer and by whom they were for.
  std::map<std::pair<std::size_t, std::uint64_t>, rtps::NumberSet> sent;

  /// A server's client renews its lease only with the server, and the capture may not have that link.
  [[nodiscard]] bool shows_lease() const {
    return announcement && traffic.packets > 0 && (announced_ns || !relayed);
  }
};

struct Endpoint {
  rtps::EndpointAnnouncement announcement;
  std::int64_t appeared_ns = 0;
  std::int64_t left_ns = never;
};

/// Traffic over time, in intervals that double in length when there are too many.
class Intervals {
 public:
  void add(std::int64_t at_ns, const Volume& traffic);

  std::int64_t step_ns = second_ns / 10;
  std::vector<Volume> all;
  double peak_bytes_per_s = 0;  // Over 100 ms
  std::int64_t peak_ns = 0;

 private:
  std::deque<std::pair<std::int64_t, std::uint64_t>> window_;  // Bytes by millisecond
  std::uint64_t in_window_ = 0;
};

class Capture {
 public:
  void add(const Datagram& datagram);

  [[nodiscard]] const Participant* find(const rtps::Prefix& prefix) const;

  std::deque<Participant> participants;  // As they appeared
  std::map<rtps::Guid, Endpoint> endpoints;
  std::map<rtps::Guid, Volume> samples;  // By writer: its DATA and DATA_FRAG submessages
  std::set<rtps::Prefix> addressed;
  Intervals intervals;
  Volume traffic;

  // Filled in by `read_capture`.
  std::int64_t began_unix_ns = 0;
  std::int64_t span_ns = 0;
  std::set<std::int64_t> seams_ns;  // Where one file takes over from the others
  PacketCounts counts;
  Notices faults;

 private:
  Participant& enter(const rtps::Prefix& prefix);
  Participant* addressee(const rtps::Submessage& submessage, const Datagram& datagram);
  void hear(Participant& sender, const Datagram& datagram);
  void note_announcing(Participant& sender, const Datagram& datagram);
  void read_participant(const rtps::Submessage& submessage, const Datagram& datagram);
  void read_announcer(const rtps::Submessage& submessage, const Datagram& datagram, std::size_t announcer);
  void read_endpoint(const rtps::AnnouncerMessage& message);
  bool is_discovering(PeerProgress& known) const;

  std::map<rtps::Prefix, std::size_t> places_;
  std::map<rtps::Locator, std::size_t> by_locator_;
  rtps::Assembler assembler_;
  std::int64_t now_ns_ = 0;
};

/// Throws bad input for a file that is no capture, or if none holds RTPS.
Capture read_capture(const std::vector<std::string>& files);

}  // namespace discobench::captures
