// When each frame arrives, and which are dropped. It has no clock and no socket of its own.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <random>
#include <string>
#include <vector>
#include "manager/lab/network/air.hpp"
#include "proto/network.pb.h"

namespace discobench {

class LinkModel {
 public:
  /// In frames, for each host and direction: Linux's `txqueuelen`.
  static constexpr std::size_t queue_limit = 1000;
  using Deliver = std::function<void(const Frame& frame, std::uint32_t host, Clock::time_point due)>;
  /// The frame has left its sender's queue, which each does once.
  using Release = std::function<void(const Frame& frame, bool carried)>;

  LinkModel(const v1::Network& network, Deliver deliver, Release release);

  /// Frames come in the order in which they were sent.
  void send(Frame frame);
  /// While it is, it sends no frame and gets none.
  void set_cut_off(std::uint32_t host, bool cut_off) { hosts_.at(host).cut_off = cut_off; }
  /// Delivers all that is due by then.
  void advance(Clock::time_point until);
  [[nodiscard]] Clock::time_point next_event() const;
  [[nodiscard]] std::size_t events_pending() const { return events_.size(); }
  [[nodiscard]] v1::NetworkReport::Host counts(std::uint32_t host) const;
  [[nodiscard]] std::uint64_t drops() const { return drops_; }

 private:
  /// Carries one frame at a time. The hosts that have frames waiting take turns.
  struct Line {
    std::map<std::uint32_t, std::deque<SharedFrame>> queues;
    std::deque<std::uint32_t> turns;
    bool busy = false;
    Clock::duration busy_for{};
  };
  /// A line has carried the frame of that host; without a line, the frame arrives at that host.
  struct Event {
    Clock::time_point at;
    std::uint64_t order;
    Line* line;
    std::uint32_t host;
    SharedFrame frame;

    bool operator>(const Event& other) const {
      return std::pair(at, order) > std::pair(other.at, other.order);
    }
  };

  void count_drop(std::uint32_t host);
  /// False if the queue is full.
  bool enqueue(Line& line, std::uint32_t host, SharedFrame frame);
  void carry_next(Line& line);
  void carried(const Event& event);
  void aired(Air& air, const Air::Outcome& outcome);
  /// From its sender's line or access point, to those of the hosts that it is for.
  void pass_on(const SharedFrame& frame, const Line* served);
  /// To the hosts that the frame is for, and that get their frames by this line.
  void arrive(const SharedFrame& frame, const Line& line, std::uint32_t host);
  void propagate(const SharedFrame& frame, std::uint32_t host, bool as_multicast);

  /// On a shared medium, both lines are the one that all of its hosts have. A station has the air instead.
  struct Attachment {
    v1::Network::Links link;
    std::shared_ptr<Line> outward;
    std::shared_ptr<Line> inward;
    Air* air = nullptr;
    bool cut_off = false;
  };

  Deliver deliver_;
  Release release_;
  std::map<std::uint32_t, Air> airs_;  // By medium
  std::uint64_t drops_ = 0;
  std::vector<Attachment> hosts_;
  std::vector<v1::NetworkReport::Host> counts_;
  std::vector<Clock::time_point> last_arrivals_;  // By sender and receiver, so that jitter reorders nothing
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::uint64_t events_made_ = 0;
  Clock::time_point now_;
  std::mt19937_64 random_;
};

}  // namespace discobench
