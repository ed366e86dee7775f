#include "testapp/exchange/sender.hpp"

namespace discobench::exchange {

using namespace std::chrono_literals;

void Sender::run() {
  const v1::Exchange& exchange = setup_.exchange;
  const auto lasting = [](Kind kind, std::int64_t ns) {
    return Phase{.kind = kind, .end = Clock::now() + std::chrono::nanoseconds(ns)};
  };
  exchange_marker(Kind::hello);
  send({.kind = Kind::prime, .samples = exchange.instances()});
  exchange_marker(Kind::primed);
  setup_.on_primed();
  counters_.primed_ns = to_ns(Clock::now());
  proceed_.wait_until(Clock::time_point::max());
  if (exchange.warmup_ns() > 0) {
    send(lasting(Kind::warmup, exchange.warmup_ns()));
  }
  exchange_marker(Kind::begin);
  open_window();
  const std::uint64_t sent =
      send(exchange.sample_count() != 0 ? Phase{Kind::measured, exchange.sample_count()}
                                        : lasting(Kind::measured, exchange.duration_ns()));
  exchange_marker(Kind::close, sent);
  close_window();
  counters_.sent = sent;
  conclude();
  counters_.finished_ns = to_ns(Clock::now());
}

void Sender::exchange_marker(Kind kind, std::uint64_t number) {
  // A lost `close` lengthens the receiver's window, so it is repeated soon, and then less often.
  Clock::duration patience = 1ms;
  while (answered_ < kind) {
    const Clock::time_point sent = Clock::now();
    writer_->write(Sample::empty(kind, number));
    writer_->flush();
    while (answered_ < kind && answer_.wait_until(sent + patience)) {
    }
    marker_delay_ = Clock::now() - sent;
    patience = std::min<Clock::duration>(patience * 5 / 4, 100ms);
  }
}

void Sender::deliver(const Sample& sample, bool first) {
  if (!is_marker(sample.kind())) {
    on_echo(sample, first);
    return;
  }
  admit(sample, first);
  marker_ = std::max(marker_, sample.kind());
}

void Sender::drained() {
  if (answered_.load(std::memory_order_relaxed) < marker_) {
    answered_ = marker_;
    answer_.post();
  }
}

}  // namespace discobench::exchange
