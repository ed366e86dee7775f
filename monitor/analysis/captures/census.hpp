// Who is in a capture, and what passed between them. Its memory grows with the participants and their
// endpoints, and not with the datagrams. Times count from the first frame.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/rtps/delivery.hpp"
#include "monitor/analysis/captures/packets.hpp"

namespace discobench::captures {

inline constexpr std::int64_t never = INT64_MAX;
/// What a peer announces later than this after the last news is no part of the first discovery.
inline constexpr std::int64_t quiet_ns = second_ns;

struct Traffic {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
  rtps::ClassBytes classes{};  // Of what was captured

  void add(const Traffic& more);
};

/// What a participant has of one peer's announcements of endpoints.
struct Acquaintance {
  std::array<rtps::Delivery, rtps::announcers> deliveries;
  std::array<rtps::Delivery, rtps::announcers> passed;  // Whether or not it asked for them again
  std::optional<std::int64_t> news_ns;                  // The last
  bool answered = false;                                // It has acknowledged something, or asked for it
  bool partly_unseen = false;  // It has acknowledged what the capture never showed it get
  bool finished = false;
};

struct Participant {
  std::size_t place = 0;
  rtps::Prefix prefix{};
  std::uint32_t vendor = 0;
  std::optional<rtps::Address> address;
  std::optional<std::uint32_t> domain;
  std::optional<rtps::ParticipantAnnouncement> announcement;
  std::int64_t appeared_ns = 0;
  std::int64_t last_heard_ns = 0;
  std::int64_t left_ns = never;
  std::int64_t longest_silence_ns = 0;
  std::int64_t silence_began_ns = 0;
  bool was_running = false;  // It did not begin by announcing itself
  bool relays = false;       // Others' announcements, as a discovery server does
  bool encrypts = false;
  bool tells_of_endpoints = false;
  Traffic traffic;
  std::uint64_t repeats = 0;
  std::uint64_t bytes_repeated = 0;
  std::uint64_t announced_number = 0;                      // Of its last announcement that was read
  std::array<rtps::Delivery, rtps::announcers> announced;  // To anybody
  std::array<rtps::NumberSet, rtps::announcers> read;
  std::map<std::size_t, Acquaintance> peers;  // By their places
  /// The announcements that it has sent, by their announcer and by whom they were for.
  std::map<std::pair<std::size_t, std::uint64_t>, rtps::NumberSet> sent;
};

struct Endpoint {
  rtps::EndpointAnnouncement announcement;
  std::int64_t appeared_ns = 0;
  std::int64_t left_ns = never;
};

/// Traffic over time, in intervals that double in length when there are too many.
class Intervals {
 public:
  void add(std::int64_t at_ns, const Traffic& traffic);

  std::int64_t step_ns = second_ns / 10;
  std::vector<Traffic> all;
  double peak_bytes_per_s = 0;  // Over 100 ms
  std::int64_t peak_ns = 0;

 private:
  std::deque<std::pair<std::int64_t, std::uint64_t>> window_;  // Bytes by millisecond
  std::uint64_t in_window_ = 0;
};

class Census {
 public:
  void add(const Datagram& datagram);

  [[nodiscard]] const Participant* find(const rtps::Prefix& prefix) const;

  std::deque<Participant> participants;  // As they appeared
  std::map<rtps::Guid, Endpoint> endpoints;
  std::map<rtps::Guid, Traffic> samples;  // By writer: its DATA and DATA_FRAG submessages
  std::set<rtps::Prefix> addressed;
  Intervals intervals;
  Traffic traffic;

  // Filled in by `take_census`.
  std::int64_t began_unix_ns = 0;
  std::int64_t span_ns = 0;
  std::set<std::int64_t> seams_ns;  // Where one file takes over from the others
  PacketCounts counts;
  std::vector<std::string> faults;

 private:
  Participant& enter(const rtps::Prefix& prefix);
  Participant* addressee(const rtps::Submessage& submessage, const Datagram& datagram);
  void hear(Participant& sender, const Datagram& datagram);
  void read_participant(const rtps::Submessage& submessage, const Datagram& datagram);
  void read_announcer(const rtps::Submessage& submessage, const Datagram& datagram, std::size_t announcer);
  void read_endpoint(const rtps::Data& data, std::size_t announcer, Participant& sender);
  bool is_discovering(Acquaintance& known) const;

  std::map<rtps::Prefix, std::size_t> places_;
  std::map<rtps::Locator, std::size_t> by_locator_;
  rtps::Assembler assembler_;
  std::int64_t now_ns_ = 0;
};

/// Throws bad input for a file that is no capture, or if none holds RTPS.
Census take_census(const std::vector<std::string>& files);

}  // namespace discobench::captures
