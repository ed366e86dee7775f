#include <algorithm>

#include "common/figures/numbers.hpp"
#include "common/figures/sample_counts.hpp"

namespace discobench {
namespace {

bool plays(const v1::Participant& participant, bool sender) {
  return std::ranges::any_of(participant.endpoints(), [&](const v1::Endpoint& endpoint) {
    return endpoint.topic() == 0 && endpoint.writer() == sender;
  });
}

double cpu_percent(const ExchangeCounters& side) {
  return 100 * number(side.cpu_ns) / number(side.window_ns);
}

void read_latency(const ExchangeCounters& sender, v1::ParticipantResult& result) {
  using Result = v1::ParticipantResult;
  if (sender.received == 0) {
    return;
  }
  result.set_latency_min_us(one_way_us(sender.min_ns));
  result.set_latency_max_us(one_way_us(sender.max_ns));
  result.set_latency_mean_us(one_way_us(sender.mean_ns));
  result.set_latency_stddev_us(one_way_us(sender.stddev_ns));
  constexpr std::array setters{&Result::set_latency_p50_us, &Result::set_latency_p90_us,
                               &Result::set_latency_p99_us, &Result::set_latency_p9999_us,
                               &Result::set_latency_p999999_us};
  static_assert(setters.size() == percentiles_ppm.size());
  for (std::size_t i = 0; i < setters.size(); ++i) {
    if (sender.percentile_ns[i] != 0) {
      (result.*setters[i])(one_way_us(sender.percentile_ns[i]));
    }
  }
}

/// Of the side at which the samples end.
void read_arrivals(const ExchangeCounters& side, const v1::Exchange& exchange,
                   v1::ParticipantResult& result) {
  if (exchange.instances() != 0) {
    result.set_instances_seen(number(side.instances));
  }
  if (side.finished_ns == 0) {
    return;
  }
  result.set_samples(number(side.received));
  result.set_samples_lost(number(side.expected) - number(side.received));
  result.set_samples_lost_percent(100 * result.samples_lost() / number(side.expected));
  result.set_measured_s(number(side.window_ns) / 1e9);
  if (exchange.echo()) {
    read_latency(side, result);
  } else {
    result.set_samples_per_s(result.samples() / result.measured_s());
    result.set_mbit_per_s(result.samples_per_s() * exchange.sample_size() * 8 / 1e6);
  }
}

}  // namespace

void read_exchange(const Counters& counters, const v1::Participant& participant, const v1::Exchange& exchange,
                   v1::ParticipantResult& result) {
  const bool finished = (!plays(participant, true) || counters.sender.finished_ns != 0) &&
                        (!plays(participant, false) || counters.receiver.finished_ns != 0);
  result.set_complete(result.complete() && finished);
  result.set_samples_damaged(number(counters.sender.damaged) + number(counters.receiver.damaged));
  if (plays(participant, exchange.echo())) {
    read_arrivals(exchange.echo() ? counters.sender : counters.receiver, exchange, result);
  }
  // One process that plays both sides has one figure, which stands as the sender's.
  if (plays(participant, true)) {
    result.set_samples_sent(number(counters.sender.sent));
    if (finished) {
      result.set_sender_cpu_percent(cpu_percent(counters.sender));
    }
  } else if (finished) {
    result.set_receiver_cpu_percent(cpu_percent(counters.receiver));
  }
}

}  // namespace discobench
