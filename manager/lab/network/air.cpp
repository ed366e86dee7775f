#include "manager/lab/network/air.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace discobench {
namespace {

using namespace radio;

std::size_t bytes_in_air(const Frame& frame, const Standard& standard) {
  constexpr std::size_t ethernet_header = 14;
  return frame.bytes.size() - ethernet_header + standard.header_bytes;
}

}  // namespace

Air::Air(v1::Network::Links link, std::size_t station_queue, std::uint64_t seed)
    : link_(std::move(link)), station_queue_(station_queue), random_(seed) {}

Clock::duration Air::real(double us) const {
  return to_duration(us * link_.radio().slowdown() / 1e6);
}

Clock::time_point Air::first_slot() const {
  return idle_since_ +
         real(short_space_us + (standard_of(link_.radio().standard()).slots_of_space * slot_us));
}

std::int64_t Air::slot_of(const Sender& sender) const {
  const Clock::duration slot = real(slot_us);
  return std::max(sender.backoff, (sender.waits_since - first_slot() + slot - Clock::duration(1)) / slot);
}

void Air::draw_backoff(Sender& sender) {
  sender.backoff = std::uniform_int_distribution<std::int64_t>(0, sender.window)(random_);
}

bool Air::offer(std::uint32_t from, std::uint32_t to, SharedFrame frame, Clock::time_point now) {
  Sender& sender = senders_[from];
  if (sender.frames >= (from == access_point ? link_.radio().access_point_queue() : station_queue_)) {
    return false;
  }
  sender.queues[to].push_back({std::move(frame), offered_++});
  if (sender.frames++ == 0) {
    sender.waits_since = now;
    if (now <= idle_since_ && sender.backoff == 0) {  // Only one that finds the air idle may send at once
      draw_backoff(sender);
    }
    if (under_way_.empty()) {
      next_event_ = std::min(next_event_, first_slot() + (slot_of(sender) * real(slot_us)));
    }
  }
  return true;
}

// The oldest frame goes first, and takes along those for the same receiver.
Air::Transmission Air::next_of(std::uint32_t from, const Sender& sender) const {
  const auto& [to, queue] =
      *std::ranges::min_element(sender.queues, {}, [](const auto& one) { return one.second.front().order; });
  const Standard standard = standard_of(link_.radio().standard());
  const double of_rate = link_.radio().slowdown() / 1e6;
  if (sender.owes_request) {
    return {from, to, 0, request_us, short_space_us + block_acknowledgement_us};
  }
  if (to == everyone) {
    const double megabits = link_.multicast_bits_per_s() * of_rate;
    const bool is_of_b = megabits < 5.9 || std::round(megabits) == 11;
    return {from, to, 1,
            (is_of_b ? long_preamble_us : plain_preamble_us) +
                symbols_us(bytes_in_air(*queue.front().frame, standard), megabits),
            0};
  }
  const double megabits = link_.bits_per_s() * of_rate;
  std::size_t frames = 1;
  std::size_t bytes = bytes_in_air(*queue.front().frame, standard);
  for (; frames < queue.size(); ++frames) {
    const std::size_t more = bytes + bytes_in_air(*queue[frames].frame, standard);
    if (!go_together(standard, frames + 1, more, megabits)) {
      break;
    }
    bytes = more;
  }
  return {from, to, frames, data_us(standard, bytes, megabits), answer_us(frames)};
}

std::vector<Air::Outcome> Air::step() {
  std::vector<Outcome> outcomes;
  if (under_way_.empty()) {
    begin();
    return outcomes;
  }
  for (const Transmission& one : under_way_) {
    end(one, under_way_.size() == 1, outcomes);
  }
  under_way_.clear();
  contend();
  return outcomes;
}

void Air::contend() {
  next_event_ = Clock::time_point::max();
  for (const Sender& sender : std::views::values(senders_)) {
    if (sender.frames > 0) {
      next_event_ = std::min(next_event_, first_slot() + (slot_of(sender) * real(slot_us)));
    }
  }
}

// Those whose backoffs end in the same slot cannot hear each other in time.
void Air::begin() {
  const std::int64_t slot = (next_event_ - first_slot()) / real(slot_us);
  const bool counts_own_slot = standard_of(link_.radio().standard()).aggregates;  // As EDCA does
  Clock::time_point wanted_since = next_event_;
  for (auto& [from, sender] : senders_) {
    if (sender.frames > 0) {
      wanted_since = std::min(wanted_since, sender.waits_since);
    }
    if (sender.frames > 0 && slot_of(sender) == slot) {
      under_way_.push_back(next_of(from, sender));
    }
    sender.backoff = std::max<std::int64_t>(0, sender.backoff - slot - (counts_own_slot ? 1 : 0));
  }
  next_event_ += real(std::ranges::max(under_way_, {}, &Transmission::takes_us).takes_us +
                      (under_way_.size() == 1 ? under_way_.front().answer_us : 0));
  share_out(next_event_ - std::max(wanted_since, idle_since_));
  idle_since_ = next_event_;
}

void Air::share_out(Clock::duration span) {
  busy_for_ += span;
  const Standard standard = standard_of(link_.radio().standard());
  std::map<std::uint32_t, double> bytes;
  double all = 0;
  for (const Transmission& one : under_way_) {
    for (const Queued& queued :
         std::views::take(senders_[one.from].queues[one.to],
                          std::max<std::ptrdiff_t>(1, static_cast<std::ptrdiff_t>(one.frames)))) {
      const auto size = static_cast<double>(bytes_in_air(*queued.frame, standard));
      bytes[queued.frame->from] += size;
      all += size;
    }
  }
  for (const auto& [host, own] : bytes) {
    used_[host] += Seconds(span) * own / all;
  }
}

// Nobody acknowledges multicast, so its sender learns nothing of a collision.
void Air::end(const Transmission& transmission, bool received, std::vector<Outcome>& outcomes) {
  Sender& sender = senders_[transmission.from];
  const bool seems_received = received || transmission.to == everyone;
  const bool gives_up = !seems_received && transmission.frames > 0 &&
                        ++sender.failures == standard_of(link_.radio().standard()).most_failures;
  const bool is_over = seems_received || gives_up;
  sender.window = is_over ? least_window : std::min(greatest_window, (2 * sender.window) + 1);
  sender.owes_request = !is_over && transmission.frames != 1;
  draw_backoff(sender);
  sender.backoff += seems_received ? 0 : slots_until_given_up;  // The others go on meanwhile
  if (!is_over || transmission.frames == 0) {
    return;
  }
  sender.failures = 0;
  sender.frames -= transmission.frames;
  std::deque<Queued>& queue = sender.queues[transmission.to];
  for (std::size_t left = transmission.frames; left > 0; --left, queue.pop_front()) {
    outcomes.push_back({std::move(queue.front().frame), transmission.from, transmission.to, received});
  }
  if (queue.empty()) {
    sender.queues.erase(transmission.to);
  }
}

Clock::duration Air::used_by(std::uint32_t host) const {
  return used_.contains(host) ? to_duration(used_.at(host).count()) : Clock::duration();
}

}  // namespace discobench
