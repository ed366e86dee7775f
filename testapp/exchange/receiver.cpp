#include "testapp/exchange/receiver.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace discobench::exchange {

Receiver::Receiver(Setup setup, ExchangeCounters& counters) : Party(std::move(setup), counters) {
  if (setup_.exchange.echo()) {
    buffer_ = format_.make_buffer();
  }
}

void Receiver::run() {
  running_ = true;
  while (wakeup_.wait_until(Clock::time_point::max()) && postponed_.stamp != 0) {
    for (const Sample sample = std::exchange(postponed_, {}); !writer_->write(sample);) {
      std::this_thread::sleep_for(retry_pause);
    }
  }
}

void Receiver::deliver(const Sample& sample, bool first) {
  const std::uint32_t count = admit(sample, first);
  if (is_marker(sample.kind())) {
    marker_ = Sample{sample.stamp};
    return;
  }
  if (setup_.exchange.echo()) {
    echo(sample);
  }
  if (sample.kind() == Kind::measured) {
    bump(counters_.received, count);
  }
}

void Receiver::echo(const Sample& sample) {
  // Only a reliable writer lacks room, and then no other sample comes until this one is answered.
  if (!writer_->write(sample) && setup_.exchange.reliable() && sample.payload.size() <= buffer_.size()) {
    std::ranges::copy(sample.payload, buffer_.begin());
    postponed_ = {sample.stamp, sample.instance, std::span(buffer_).first(sample.payload.size())};
    wakeup_.post();
  }
}

void Receiver::drained() {
  if (!marker_ || !running_) {
    return;
  }
  const Sample marker = *std::exchange(marker_, std::nullopt);
  if (marker.kind() == Kind::primed && !std::exchange(primed_, true)) {
    setup_.on_primed();
  } else if (marker.kind() == Kind::begin && counters_.received == 0) {
    open_window();  // Anew at each repeat: the sender starts only once it has an answer
  } else if (marker.kind() == Kind::close && counters_.finished_ns == 0) {
    close_window();
    counters_.expected = marker.number();
    counters_.finished_ns = to_ns(Clock::now());
    wakeup_.post();
  }
  writer_->write(marker);  // If this fails, the marker comes again
  writer_->flush();
}

}  // namespace discobench::exchange
