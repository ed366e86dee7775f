#include "testapp/core/probe.hpp"

#include <chrono>
#include <thread>

#include "proto/participant.hpp"
#include "tap/clock/slowdown.hpp"
#include "tap/tap.hpp"

namespace discobench::exchange {
namespace {

/// Best-effort, as a control loop is: a sample that is lost leaves a gap, and holds up no other.
v1::Assignment as_exchange(v1::Assignment assignment) {
  v1::Exchange& exchange = *assignment.mutable_configuration()->mutable_exchange();
  exchange.set_echo(true);
  exchange.set_depth(1);
  exchange.set_sample_size(header_size);
  v1::Participant& participant = *assignment.mutable_participant();
  participant.clear_endpoints();
  for (std::uint32_t topic = 0; topic < probe_topics.size(); ++topic) {
    v1::Endpoint& endpoint = *participant.add_endpoints() =
        probe_endpoint(topic, (topic == outward_topic) == (participant.probe().interval_ns() > 0));
    for (const v1::Endpoint& entry : assignment.domain().catalogue()) {
      if (entry.topic_name() == endpoint.topic_name() && entry.writer() == endpoint.writer()) {
        endpoint.set_static_id(entry.static_id());
      }
    }
  }
  return assignment;
}

}  // namespace

Probe::Probe(const v1::Assignment& given, Meter& meter)
    : assignment(as_exchange(given)),
      tracker(assignment.participant(), false, *unseen_, meter),
      counters_(meter.counters().probe),
      origin_ns_(run_now_ns()) {
  if (given.participant().probe().interval_ns() > 0) {
    round_trips_.emplace();
  }
}

void Probe::attach(std::uint32_t /*topic*/, std::unique_ptr<SampleWriter> writer) {
  owned_writer_ = std::move(writer);
  writer_ = owned_writer_.get();
}

void Probe::start() {
  if (round_trips_) {
    std::thread([this] { ping(); }).detach();
  }
}

void Probe::write(const Sample& sample) {
  if (SampleWriter* writer = writer_) {
    Tap::probing = true;
    writer->write(sample);
    Tap::probing = false;
  }
}

void Probe::ping() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds median_period{100};  // It takes a walk through the whole histogram
  const std::chrono::nanoseconds interval(assignment.participant().probe().interval_ns());
  Clock::time_point median_due;
  for (auto due = Clock::now();; due = std::max(due + interval, Clock::now())) {
    std::this_thread::sleep_until(due);
    if (const std::lock_guard lock(mutex_); due >= median_due && round_trips_->count() > 0) {
      counters_.median_round_trip_ns = round_trips_->percentile(500'000).value_or(round_trips_->max());
      median_due = due + median_period;
    }
    write(Sample::empty(Kind::measured, run_now_ns() - origin_ns_));
  }
}

void Probe::deliver(const Sample& sample, bool /*first*/) {
  if (!round_trips_) {
    write(sample);
    return;
  }
  const std::uint64_t now = run_now_ns();
  const std::uint64_t round_trip = now - origin_ns_ - sample.number();
  const std::uint64_t before = counters_.answered_ns;
  for (ProbeWindow* window : {&counters_.run, &counters_.phase, &counters_.interval}) {
    raise_to(window->round_trip_ns, round_trip);
    raise_to(window->gap_ns, before == 0 ? 0 : now - before);
  }
  if (before == 0) {
    counters_.median_round_trip_ns = round_trip;
  }
  counters_.answered_ns = now;
  const std::lock_guard lock(mutex_);
  round_trips_->add(round_trip);
}

}  // namespace discobench::exchange
