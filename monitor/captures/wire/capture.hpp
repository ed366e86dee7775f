// Follows the frames of a capture or of an interface. Its memory grows with the participants and their
// endpoints, and not with the datagrams.
#pragma once

#include "common/schema/notice.hpp"
#include "monitor/captures/frames/datagrams.hpp"
#include "monitor/captures/wire/presence.hpp"
#include "monitor/captures/wire/storms.hpp"

namespace discobench::captures {

class Capture : public Roster {
 public:
  Capture() = default;
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() = default;

  /// Reads all of the files. Throws bad input for one that is no capture, if none holds RTPS, and past a
  /// limit.
  explicit Capture(const std::vector<std::string>& files);

  /// Is given a datagram once that has been followed, with its sender, unless that is past the limit.
  using Read = std::function<void(const Datagram&, const Volume&, const Participant*)>;

  void add(const Frame& frame, const Read& read = {});
  /// Time has passed. The first call is the capture's start.
  void advance(std::int64_t unix_ns);
  /// Nothing could be captured from the last call until then.
  void resume(std::int64_t unix_ns);
  /// No frame follows.
  void finish();
  /// Drops all that had ended by then, so that memory does not grow with time.
  void forget(std::int64_t before_ns);
  /// Throws bad input if it has no RTPS.
  void require_rtps(const std::vector<std::string>& files) const;

  [[nodiscard]] const PacketCounts& counts() const { return reader_.counts; }
  [[nodiscard]] const Hosts& hosts() const { return reader_.hosts; }
  Hosts& hosts() { return reader_.hosts; }
  [[nodiscard]] std::uint64_t endpoints_past_limit() const;

  Intervals intervals;
  Volume traffic;
  Events events;
  Storms storms{*this, events};
  std::int64_t began_unix_ns = 0;
  std::int64_t span_ns = 0;
  bool finished = false;
  std::set<std::int64_t> seams_ns;  // Where one file takes over from the others
  Notices faults;

 private:
  /// A submessage, with those that it is from and for.
  struct Message {
    const Datagram& datagram;
    const rtps::Submessage& submessage;
    Participant& sender;
    Participant* receiver;
  };

  void follow(const Datagram& datagram, const Read& read);
  void follow_messages(const Datagram& datagram, Participant& sender);
  Participant* enter(const rtps::Prefix& prefix);
  Participant* addressee(const Participant& sender, const rtps::Submessage& submessage,
                         const Datagram& datagram);
  void hear(Participant& sender, const Datagram& datagram, const Volume& volume);
  void address(const Message& message);
  void note_announcing(const Message& message);
  void read_participant(const Message& message);
  void read_announcer(const Message& message, std::size_t announcer);
  void read_endpoint(const rtps::AnnouncerMessage& message);
  void read_user(const Message& message);
  bool is_discovering(PeerProgress& known) const;

  DatagramReader reader_;
  Presence presence_{*this, events};
  rtps::Assembler assembler_;
  bool begun_ = false;
  bool too_many_endpoints_ = false;
};

}  // namespace discobench::captures
