// Latency: one sample in flight, and the next when it has come back.
#pragma once

#include <memory>

#include "testapp/exchange/sender.hpp"

namespace discobench::exchange {

std::unique_ptr<Sender> make_pinger(Setup setup, ExchangeCounters& counters);

}  // namespace discobench::exchange
