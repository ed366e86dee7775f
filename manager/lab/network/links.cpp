#include "manager/lab/network/links.hpp"

#include <algorithm>
#include <set>

namespace discobench {

LinkModel::LinkModel(const v1::Network& network, Deliver deliver, Release release)
    : deliver_(std::move(deliver)),
      release_(std::move(release)),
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
    if (link.has_radio()) {
      hosts_.back().air =
          &airs_.try_emplace(link.medium(), link, queue_limit, network.seed() + link.medium()).first->second;
    }
  }
}

void LinkModel::send(Frame frame) {
  advance(frame.sent);
  const std::uint32_t from = frame.from;
  const Attachment& sender = hosts_[from];
  const SharedFrame shared = std::make_shared<Frame>(std::move(frame));
  if (sender.cut_off) {
    release_(*shared, false);
    return;
  }
  counts_[from].set_frames_sent(counts_[from].frames_sent() + 1);
  if (sender.air != nullptr ? !sender.air->offer(from, Air::access_point, shared, now_)
                            : !enqueue(*sender.outward, from, shared)) {
    count_drop(from);
    release_(*shared, false);
  }
}

void LinkModel::advance(Clock::time_point until) {
  for (Clock::time_point next = next_event(); next <= until; next = next_event()) {
    now_ = next;
    if (const auto air =
            std::ranges::find(airs_, next, [](const auto& one) { return one.second.next_event(); });
        air != airs_.end()) {
      for (const Air::Outcome& outcome : air->second.step()) {
        aired(air->second, outcome);
      }
      continue;
    }
    const Event event = events_.top();
    events_.pop();
    if (event.line != nullptr) {
      carried(event);
    } else if (!hosts_[event.host].cut_off) {
      deliver_(*event.frame, event.host, event.at);
    }
  }
  now_ = std::max(now_, until);
}

Clock::time_point LinkModel::next_event() const {
  Clock::time_point next = events_.empty() ? Clock::time_point::max() : events_.top().at;
  for (const auto& [medium, air] : airs_) {
    next = std::min(next, air.next_event());
  }
  return next;
}

v1::NetworkReport::Host LinkModel::counts(std::uint32_t host) const {
  const Attachment& own = hosts_[host];
  v1::NetworkReport::Host counts = counts_[host];
  counts.set_link_busy_s(Seconds(own.air != nullptr ? own.air->busy_for()
                                                    : std::max(own.outward->busy_for, own.inward->busy_for))
                             .count());
  for (const auto& [medium, air] : airs_) {
    counts.set_airtime_s(counts.airtime_s() + Seconds(air.used_by(host)).count());
  }
  return counts;
}

void LinkModel::count_drop(std::uint32_t host) {
  ++drops_;
  counts_[host].set_frames_dropped(counts_[host].frames_dropped() + 1);
}

bool LinkModel::enqueue(Line& line, std::uint32_t host, SharedFrame frame) {
  std::deque<SharedFrame>& queue = line.queues[host];
  if (queue.size() == queue_limit) {
    return false;
  }
  if (queue.empty()) {
    line.turns.push_back(host);
  }
  queue.push_back(std::move(frame));
  if (!line.busy) {
    carry_next(line);
  }
  return true;
}

void LinkModel::carry_next(Line& line) {
  line.busy = !line.turns.empty();
  if (!line.busy) {
    return;
  }
  const std::uint32_t host = line.turns.front();
  const SharedFrame& frame = line.queues[host].front();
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
  const SharedFrame& frame = event.frame;
  arrive(frame, line, event.host);
  if (event.host == frame->from) {  // The line was the sender's
    release_(*frame, true);
    pass_on(frame, &line);
  }
  carry_next(line);
}

void LinkModel::pass_on(const SharedFrame& frame, const Line* served) {
  std::set<const void*> done{served};
  for (std::uint32_t host = frame->to.value_or(0); host <= frame->to.value_or(hosts_.size() - 1); ++host) {
    const Attachment& next = hosts_[host];
    const bool to_one = frame->to || next.link.radio().multicast_to_unicast();
    bool fits = true;
    if (host == frame->from) {
      continue;
    }
    if (next.air == nullptr) {
      fits = !done.insert(next.inward.get()).second || enqueue(*next.inward, host, frame);
    } else if (to_one || done.insert(next.air).second) {
      fits = next.air->offer(Air::access_point, to_one ? host : Air::everyone, frame, now_);
    }
    if (!fits) {
      count_drop(host);
    }
  }
}

void LinkModel::aired(Air& air, const Air::Outcome& outcome) {
  const SharedFrame& frame = outcome.frame;
  if (outcome.to == Air::everyone) {
    for (std::uint32_t host = 0; host < hosts_.size(); ++host) {
      if (host == frame->from || hosts_[host].air != &air) {
        continue;
      }
      if (outcome.received) {
        propagate(frame, host, true);
      } else {
        counts_[host].set_multicast_lost(counts_[host].multicast_lost() + 1);
      }
    }
    return;
  }
  const bool is_first_hop = outcome.to == Air::access_point;
  if (is_first_hop) {
    release_(*frame, outcome.received);
  }
  if (!outcome.received) {
    count_drop(is_first_hop ? outcome.from : outcome.to);
  } else if (is_first_hop) {
    pass_on(frame, nullptr);
  } else {
    propagate(frame, outcome.to, false);
  }
}

void LinkModel::arrive(const SharedFrame& frame, const Line& line, std::uint32_t host) {
  const bool to_all = !frame->to && hosts_[host].link.shared();
  const std::uint32_t one = frame->to.value_or(host);
  for (std::uint32_t next = to_all ? 0 : one; next <= (to_all ? hosts_.size() - 1 : one); ++next) {
    if (next != frame->from && hosts_[next].inward.get() == &line) {
      propagate(frame, next, !frame->to);
    }
  }
}

void LinkModel::propagate(const SharedFrame& frame, std::uint32_t host, bool as_multicast) {
  if (as_multicast && std::bernoulli_distribution(hosts_[host].link.multicast_loss())(random_)) {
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
