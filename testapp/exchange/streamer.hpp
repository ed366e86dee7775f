// Throughput: bursts of samples.
#pragma once

#include <memory>

#include "testapp/exchange/sender.hpp"

namespace discobench::exchange {

std::unique_ptr<Sender> make_streamer(Setup setup, ExchangeCounters& counters);

}  // namespace discobench::exchange
