// Who transmits next on one Wi-Fi channel, for how long, and with what in it: 802.11's contention among the
// stations and their access point. It has no clock and no socket of its own.
#pragma once

#include <deque>
#include <map>
#include <random>
#include <vector>

#include "manager/lab/network/frame.hpp"
#include "proto/network.pb.h"
#include "proto/radio.hpp"

namespace discobench {

class Air {
 public:
  // Beside the stations, which go by their hosts' places.
  static constexpr std::uint32_t access_point = UINT32_MAX;
  static constexpr std::uint32_t everyone = UINT32_MAX - 1;

  /// A frame has left its queue.
  struct Outcome {
    SharedFrame frame;
    std::uint32_t from;
    std::uint32_t to;
    bool received;
  };

  Air(v1::Network::Links link, std::size_t station_queue, std::uint64_t seed);

  /// False if the sender's queue is full.
  bool offer(std::uint32_t from, std::uint32_t to, SharedFrame frame, Clock::time_point now);
  [[nodiscard]] Clock::time_point next_event() const { return next_event_; }
  /// At that instant, a transmission begins or ends.
  std::vector<Outcome> step();

  /// With the contention before each transmission.
  [[nodiscard]] Clock::duration busy_for() const { return busy_for_; }
  /// The part of that which went on this host's frames, on both of their hops.
  [[nodiscard]] Clock::duration used_by(std::uint32_t host) const;

 private:
  struct Queued {
    SharedFrame frame;
    std::uint64_t order;
  };
  struct Sender {
    std::map<std::uint32_t, std::deque<Queued>> queues;  // By receiver; none is empty
    std::size_t frames = 0;
    Clock::time_point waits_since;
    std::int64_t backoff = 0;  // Slots, as of when the air last fell idle
    std::int64_t window = radio::least_window;
    unsigned failures = 0;
    bool owes_request = false;  // For the block acknowledgement that a collision has cost it
  };
  struct Transmission {
    std::uint32_t from;
    std::uint32_t to;
    std::size_t frames;  // From the front of that queue. A request has none
    double takes_us;
    double answer_us;  // If it is received
  };

  [[nodiscard]] Clock::duration real(double us) const;
  [[nodiscard]] Clock::time_point first_slot() const;
  [[nodiscard]] std::int64_t slot_of(const Sender& sender) const;
  [[nodiscard]] Transmission next_of(std::uint32_t from, const Sender& sender) const;
  void draw_backoff(Sender& sender);
  void contend();
  void begin();
  void share_out(Clock::duration span);
  void end(const Transmission& transmission, bool received, std::vector<Outcome>& outcomes);

  v1::Network::Links link_;
  std::size_t station_queue_;
  std::map<std::uint32_t, Sender> senders_;
  std::vector<Transmission> under_way_;  // Several collide
  Clock::time_point idle_since_;         // Or from when, while some are under way
  Clock::time_point next_event_ = Clock::time_point::max();
  std::uint64_t offered_ = 0;
  Clock::duration busy_for_{};
  std::map<std::uint32_t, Seconds> used_;
  std::mt19937_64 random_;
};

}  // namespace discobench
