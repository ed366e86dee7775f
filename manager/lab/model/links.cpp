#include "manager/lab/model/links.hpp"

#include <algorithm>

namespace discobench {

LinkModel::LinkModel(v1::LabModel::Links links, std::uint32_t hosts, Deliver deliver)
    : links_(std::move(links)),
      deliver_(std::move(deliver)),
      outward_(links_.shared() ? 1 : hosts),
      inward_(links_.shared() ? 0 : hosts),
      counts_(hosts),
      last_arrivals_(std::size_t{hosts} * hosts),
      random_(links_.seed()) {}

void LinkModel::send(Frame frame) {
  advance(frame.sent);
  const std::uint32_t from = frame.from;
  counts_[from].set_frames_sent(counts_[from].frames_sent() + 1);
  enqueue(outward_[links_.shared() ? 0 : from], from, std::make_shared<Frame>(std::move(frame)));
}

void LinkModel::advance(Clock::time_point until) {
  while (next_event() <= until) {
    const Event event = events_.top();
    events_.pop();
    now_ = event.at;
    if (event.line != nullptr) {
      carried(event);
    } else {
      deliver_(*event.frame, event.host, event.at);
    }
  }
  now_ = std::max(now_, until);
}

Clock::time_point LinkModel::next_event() const {
  return events_.empty() ? Clock::time_point::max() : events_.top().at;
}

v1::ModelReport::Host LinkModel::counts(std::uint32_t host) const {
  v1::ModelReport::Host counts = counts_[host];
  counts.set_link_busy_s(Seconds(links_.shared() ? outward_[0].busy_for
                                                 : std::max(outward_[host].busy_for, inward_[host].busy_for))
                             .count());
  return counts;
}

void LinkModel::enqueue(Line& line, std::uint32_t host, Shared frame) {
  std::deque<Shared>& queue = line.queues[host];
  if (queue.size() == queue_limit) {
    counts_[host].set_frames_dropped(counts_[host].frames_dropped() + 1);
    return;
  }
  if (queue.empty()) {
    line.turns.push_back(host);
  }
  queue.push_back(std::move(frame));
  if (!line.busy) {
    carry_next(line);
  }
}

void LinkModel::carry_next(Line& line) {
  line.busy = !line.turns.empty();
  if (!line.busy) {
    return;
  }
  const std::uint32_t host = line.turns.front();
  const Shared& frame = line.queues[host].front();
  const double rate = frame->to ? links_.bits_per_s() : links_.multicast_bits_per_s();
  const Clock::duration takes =
      to_duration(rate == 0 ? 0 : 8 * static_cast<double>(frame->bytes.size()) / rate);
  line.busy_for += takes;
  events_.push({now_ + takes, events_made_++, &line, host, frame});
}

void LinkModel::carried(const Event& event) {
  Line& line = *event.line;
  line.turns.pop_front();
  line.queues[event.host].pop_front();
  if (!line.queues[event.host].empty()) {
    line.turns.push_back(event.host);
  }
  const Shared& frame = event.frame;
  if (event.host != frame->from) {  // The line was the receiver's
    propagate(frame, event.host);
  } else if (frame->to) {
    pass_on(frame, *frame->to);
  } else {
    for (std::uint32_t host = 0; host < counts_.size(); ++host) {
      pass_on(frame, host);
    }
  }
  carry_next(line);
}

void LinkModel::pass_on(const Shared& frame, std::uint32_t host) {
  if (host == frame->from) {
    return;
  }
  if (links_.shared()) {
    propagate(frame, host);
  } else {
    enqueue(inward_[host], host, frame);
  }
}

void LinkModel::propagate(const Shared& frame, std::uint32_t host) {
  if (!frame->to && std::bernoulli_distribution(links_.multicast_loss())(random_)) {
    counts_[host].set_multicast_lost(counts_[host].multicast_lost() + 1);
    return;
  }
  const double delay_s =
      links_.delay_s() + (links_.jitter_s() * std::uniform_real_distribution(-1.0, 1.0)(random_));
  Clock::time_point& arrival = last_arrivals_[(frame->from * counts_.size()) + host];
  arrival = std::max(arrival, now_ + to_duration(delay_s));
  events_.push({arrival, events_made_++, nullptr, host, frame});
}

}  // namespace discobench
