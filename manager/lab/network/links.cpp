#include "manager/lab/network/links.hpp"

#include <algorithm>
#include <set>

namespace discobench {

LinkModel::LinkModel(const v1::Network& network, Deliver deliver)
    : deliver_(std::move(deliver)),
      counts_(network.hosts()),
      last_arrivals_(std::size_t{network.hosts()} * network.hosts()),
      random_(network.seed()) {
  std::map<std::uint32_t, std::shared_ptr<Line>> media;
  for (std::uint32_t host = 0; host < network.hosts(); ++host) {
    const v1::Network::Links& link =
        network.own_links().contains(host) ? network.own_links().at(host) : network.links();
    const auto line = [&] {
      const auto own = std::make_shared<Line>();
      return link.shared() ? media.emplace(link.medium(), own).first->second : own;
    };
    hosts_.push_back({link, line(), line()});
  }
}

void LinkModel::send(Frame frame) {
  advance(frame.sent);
  const std::uint32_t from = frame.from;
  if (hosts_[from].cut_off) {
    return;
  }
  counts_[from].set_frames_sent(counts_[from].frames_sent() + 1);
  enqueue(*hosts_[from].outward, from, std::make_shared<Frame>(std::move(frame)));
}

void LinkModel::advance(Clock::time_point until) {
  while (next_event() <= until) {
    const Event event = events_.top();
    events_.pop();
    now_ = event.at;
    if (event.line != nullptr) {
      carried(event);
    } else if (!hosts_[event.host].cut_off) {
      deliver_(*event.frame, event.host, event.at);
    }
  }
  now_ = std::max(now_, until);
}

Clock::time_point LinkModel::next_event() const {
  return events_.empty() ? Clock::time_point::max() : events_.top().at;
}

v1::NetworkReport::Host LinkModel::counts(std::uint32_t host) const {
  v1::NetworkReport::Host counts = counts_[host];
  counts.set_link_busy_s(
      Seconds(std::max(hosts_[host].outward->busy_for, hosts_[host].inward->busy_for)).count());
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
  const double rate = frame->to ? hosts_[host].link.bits_per_s() : hosts_[host].link.multicast_bits_per_s();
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
  arrive(frame, line, event.host);
  if (event.host == frame->from) {  // The line was the sender's, so the frame goes on to the others' lines
    std::set<const Line*> served{&line};
    for (std::uint32_t host = frame->to.value_or(0); host <= frame->to.value_or(hosts_.size() - 1); ++host) {
      if (host != frame->from && served.insert(hosts_[host].inward.get()).second) {
        enqueue(*hosts_[host].inward, host, frame);
      }
    }
  }
  carry_next(line);
}

void LinkModel::arrive(const Shared& frame, const Line& line, std::uint32_t host) {
  const bool to_all = !frame->to && hosts_[host].link.shared();
  const std::uint32_t one = frame->to.value_or(host);
  for (std::uint32_t next = to_all ? 0 : one; next <= (to_all ? hosts_.size() - 1 : one); ++next) {
    if (next != frame->from && hosts_[next].inward.get() == &line) {
      propagate(frame, next);
    }
  }
}

void LinkModel::propagate(const Shared& frame, std::uint32_t host) {
  if (!frame->to && std::bernoulli_distribution(hosts_[host].link.multicast_loss())(random_)) {
    counts_[host].set_multicast_lost(counts_[host].multicast_lost() + 1);
    return;
  }
  const v1::Network::Links& longer =
      std::ranges::max(hosts_[host].link, hosts_[frame->from].link, {},
                       [](const auto& link) { return std::pair(link.delay_s(), link.jitter_s()); });
  const double delay_s =
      longer.delay_s() + (longer.jitter_s() * std::uniform_real_distribution(-1.0, 1.0)(random_));
  Clock::time_point& arrival = last_arrivals_[(frame->from * counts_.size()) + host];
  arrival = std::max(arrival, now_ + to_duration(delay_s));
  events_.push({arrival, events_made_++, nullptr, host, frame});
}

}  // namespace discobench
