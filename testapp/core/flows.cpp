#include "testapp/core/flows.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ranges>

#include "common/buckets.hpp"
#include "proto/counters.hpp"
#include "tap/clock/slowdown.hpp"

namespace discobench {
namespace {

// A sample's stamp has its phase in the top byte, and below that the nanoseconds since the phase began, which
// every host has on its own clock. Its instance is its number in that phase, and its payload begins with
// this.
struct Publisher {
  std::uint32_t participant;
  std::uint32_t place;
  std::uint32_t robot;
  std::uint32_t period_us;  // On the writer's own clock
};
static_assert(exchange::header_size + sizeof(Publisher) == least_data_bytes);

constexpr unsigned phase_shift = 56;

/// ros2-performance's limits: a share of the period, and a time that holds for any period.
bool is_past(double latency_s, double period_s, double share, double longest_s) {
  return latency_s > std::min(share * period_s, longest_s);
}

}  // namespace

Flows::Flows(const v1::Participant& participant, Slowdown slowdown)
    : participant_(participant), slowdown_(slowdown) {
  for (std::uint32_t place = 0; const v1::Endpoint& endpoint : participant.endpoints()) {
    if (endpoint.has_flow()) {
      endpoint.writer() ? void(writers_[place]) : void(readers_.try_emplace(place, *this, place));
    }
    ++place;
  }
}

void Flows::attach(std::uint32_t place, std::unique_ptr<exchange::SampleWriter> writer) {
  writers_.at(place) = std::move(writer);
}

void Flows::bridge_to(Flows& other, bool is_within) {
  other_end_ = &other;
  is_within_ = is_within;
}

void Flows::begin_phase(const v1::Order::Phase& phase) {
  const std::lock_guard lock(mutex_);
  phases_[phase.number()] = phase.at_ns();
}

void Flows::publish() {
  std::map<std::ptrdiff_t, std::vector<std::uint32_t>> by_node;
  for (const std::uint32_t place : writers_ | std::views::keys) {
    if (participant_.endpoints(static_cast<int>(place)).flow().period_ns() > 0) {
      const auto& nodes = participant_.nodes();
      by_node[std::ranges::upper_bound(nodes, place, {}, &v1::Node::first_endpoint) - nodes.begin()]
          .push_back(place);
    }
  }
  for (const std::vector<std::uint32_t>& places : by_node | std::views::values) {
    threads_.emplace_back(&Flows::keep_rates, this, places);
  }
  if (other_end_ != nullptr && !writers_.empty()) {
    threads_.emplace_back(&Flows::forward, this);
  }
}

// As a timer of ROS 2 does, one that is late leaves out the periods that it has missed.
void Flows::keep_rates(const std::vector<std::uint32_t>& places) {
  using OwnClock = std::chrono::steady_clock;
  const auto period_of = [&](std::uint32_t place) {
    return std::chrono::nanoseconds(participant_.endpoints(static_cast<int>(place)).flow().period_ns());
  };
  std::multimap<OwnClock::time_point, std::uint32_t> due;
  for (const OwnClock::time_point now = OwnClock::now(); const std::uint32_t place : places) {
    due.emplace(now + period_of(place), place);
  }
  while (!has_ended_) {
    auto next = due.extract(due.begin());
    if (std::unique_lock lock(mutex_); changed_.wait_until(lock, next.key(), [&] { return is_stopping_; })) {
      return;
    }
    if (!has_ended_) {
      write(next.mapped(), run_now_ns());
    }
    const std::chrono::nanoseconds period = period_of(next.mapped());
    next.key() += period * (1 + ((OwnClock::now() - next.key()) / period));
    due.insert(std::move(next));
  }
}

void Flows::write(std::uint32_t place, std::int64_t now_ns) {
  const v1::Endpoint::Flow& flow = participant_.endpoints(static_cast<int>(place)).flow();
  const Publisher origin{participant_.index(), place, participant_.robot(),
                         static_cast<std::uint32_t>(flow.period_ns() / 1000)};
  std::vector<std::uint8_t> payload(flow.size() - exchange::header_size);
  std::memcpy(payload.data(), &origin, sizeof origin);
  exchange::Sample sample{.payload = payload};
  {
    const std::lock_guard lock(mutex_);
    const auto phase =
        std::find_if(phases_.rbegin(), phases_.rend(), [&](const auto& one) { return one.second <= now_ns; });
    if (phase == phases_.rend()) {
      return;
    }
    v1::Account::Data& data = counts_[{phase->first, place}].data;
    sample.stamp =
        std::uint64_t{phase->first} << phase_shift | static_cast<std::uint64_t>(now_ns - phase->second);
    sample.instance = data.sent();
    data.set_sent(data.sent() + 1);
  }
  writers_.at(place)->write(sample);  // One that the library refuses is lost like any other
}

void Flows::Reader::deliver(const exchange::Sample& sample, bool /*first*/) {
  flows.read(place, sample, run_now_ns());
}

void Flows::read(std::uint32_t place, const exchange::Sample& sample, std::int64_t now_ns) {
  Publisher origin{};
  if (sample.payload.size() < sizeof origin) {
    return;
  }
  std::memcpy(&origin, sample.payload.data(), sizeof origin);
  if (other_end_ != nullptr) {
    if ((origin.robot == participant_.robot()) == is_within_) {
      other_end_->pass_on(participant_.endpoints(static_cast<int>(place)).topic_name(), sample);
    }
    return;
  }
  const std::lock_guard lock(mutex_);
  const auto phase = phases_.find(static_cast<std::uint32_t>(sample.stamp >> phase_shift));
  const std::int64_t sent_ns =
      phase == phases_.end() ? 0 : phase->second + static_cast<std::int64_t>(sample.number());
  if (phase == phases_.end() || sent_ns < began_ns_) {
    return;  // From a writer's history
  }
  Counts& counts = counts_[{phase->first, place}];
  const auto [entry, is_first] = counts.receipts.try_emplace({origin.participant, origin.place});
  v1::Account::Receipt& receipt = entry->second;
  if (is_first) {
    receipt.set_writer(origin.participant);
    receipt.set_writers_place(origin.place);
    receipt.set_first(sample.instance);
  } else if (sample.instance <= receipt.last()) {
    return;  // Likewise, after they had lost each other
  }
  receipt.set_last(sample.instance);
  receipt.set_received(receipt.received() + 1);
  const std::int64_t latency_ns = std::max<std::int64_t>(0, now_ns - sent_ns);
  ++(*counts.data.mutable_latencies())[static_cast<std::uint32_t>(data_buckets.of(latency_ns))];
  const double latency_s = slowdown_.modelled(std::chrono::nanoseconds(latency_ns)).seconds();
  const double period_s = origin.period_us / 1e6;
  counts.data.set_late(counts.data.late() + (is_past(latency_s, period_s, 0.2, 0.005) ? 1 : 0));
  counts.data.set_too_late(counts.data.too_late() + (is_past(latency_s, period_s, 1, 0.05) ? 1 : 0));
}

void Flows::pass_on(const std::string& topic, const exchange::Sample& sample) {
  constexpr std::size_t deepest_queue = 1000;
  const auto writer = std::ranges::find(writers_, topic, [&](const auto& one) -> const std::string& {
    return participant_.endpoints(static_cast<int>(one.first)).topic_name();
  });
  if (const std::lock_guard lock(mutex_); writer != writers_.end() && to_forward_.size() < deepest_queue) {
    to_forward_.emplace_back(writer->first, exchange::serialized(sample));
  }
  changed_.notify_all();
}

void Flows::forward() {
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait(lock, [&] { return is_stopping_ || !to_forward_.empty(); });
    if (is_stopping_) {
      return;
    }
    const auto [place, bytes] = std::move(to_forward_.front());
    to_forward_.pop_front();
    lock.unlock();
    writers_.at(place)->write(exchange::sample_in(bytes).value_or(exchange::Sample()));
  }
}

void Flows::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) {
    thread.join();
  }
}

void Flows::add_to(v1::Account& account) {
  const std::lock_guard lock(mutex_);
  for (const auto& [where, counts] : counts_) {
    v1::Account::Data& data = (*(*account.mutable_phases())[where.first].mutable_data())[where.second] =
        counts.data;
    for (const v1::Account::Receipt& receipt : counts.receipts | std::views::values) {
      *data.add_receipts() = receipt;
    }
  }
}

}  // namespace discobench
