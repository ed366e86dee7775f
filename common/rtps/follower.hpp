// Follows what a participant announces, and what a peer acknowledges of it, for the tap and for captures.
// It has no clock: its users decide what news means for them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "common/rtps/announcement.hpp"
#include "common/rtps/delivery.hpp"

namespace discobench::rtps {

/// What one submessage says about an announcer's samples. At most one of the three parts is present.
struct AnnouncerMessage {
  std::size_t announcer = 0;
  std::optional<NumberList> acknowledgement;  // From the listener
  std::optional<Holdings> holdings;
  std::optional<Data> data;  // A whole sample, which lasts until the assembler's next call
};

/// `to` is as for `Assembler::add`.
AnnouncerMessage read_announcer(const Submessage& submessage, std::size_t announcer, Assembler& assembler,
                                std::uint64_t to = 0);

/// An endpoint has appeared, changed or ended.
struct EndpointNews {
  Guid guid;  // All zeros if the sample names none
  bool ended = false;
  std::optional<EndpointAnnouncement> announcement;
};

/// For a message with data.
EndpointNews endpoint_news(const AnnouncerMessage& message);

struct ParticipantNews {
  std::optional<Prefix> left;
  std::optional<ParticipantAnnouncement> announcement;  // Another's, if a discovery server relays it
};

/// One participant's announcements, as far as they have reached one listener.
class Follower {
 public:
  /// For a sample of SPDP. A storm repeats the participant's own announcement, which is news only once.
  ParticipantNews follow(const Data& data, const Prefix& source);
  /// Whether the message has a sample that the listener lacked.
  bool follow(const AnnouncerMessage& message);

  /// The participant's next announcement of itself is news, even if it is the same.
  void forget_participant() { participant_number_.reset(); }
  /// The listener may have dropped the participant, and if so is sent all again.
  void doubt();

  [[nodiscard]] const Delivery& of(std::size_t announcer) const { return deliveries_[announcer]; }
  [[nodiscard]] bool has_endpoints() const;
  [[nodiscard]] bool has_all() const;
  [[nodiscard]] std::uint64_t unacknowledged() const;

 private:
  std::optional<std::uint64_t> participant_number_;
  std::array<Delivery, announcers> deliveries_;
};

}  // namespace discobench::rtps
