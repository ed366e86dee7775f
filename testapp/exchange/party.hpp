// What the sender and the receiver have in common.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <ctime>
#include <functional>

#include "common/units.hpp"
#include "proto/counters.hpp"
#include "testapp/exchange/sample.hpp"

namespace discobench::exchange {

/// Lets a listener wake a side's own thread without a lock. Not std::counting_semaphore, which
/// spins before it sleeps.
class Wakeup {
 public:
  Wakeup() { sem_init(&semaphore_, 0, 0); }
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup() { sem_destroy(&semaphore_); }

  void post() { sem_post(&semaphore_); }
  /// False if the time came first.
  bool wait_until(Clock::time_point deadline);

 private:
  sem_t semaphore_{};
};

/// For a counter that one thread at a time writes, which needs no locked instruction.
inline void bump(Counter& counter, std::uint64_t amount = 1) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

struct Setup {
  v1::Exchange exchange;
  bool packed = false;       // The application packs batches
  bool same_thread = false;  // The library may deliver a sample inside the call that writes it
  std::function<void()> on_primed;
};

class Party : public SampleHandler {
 public:
  Party(Setup setup, ExchangeCounters& counters);

  void attach(std::unique_ptr<SampleWriter> writer) { writer_ = std::move(writer); }
  /// Plays its part, on a thread of its own, once its endpoints are matched.
  virtual void run() = 0;

 protected:
  /// How many samples it holds. One that is damaged holds none, and is counted.
  std::uint32_t admit(const Sample& sample, bool first);
  void open_window();
  void close_window();
  /// How long to wait before a write that found no room is tried again.
  static constexpr std::chrono::microseconds retry_pause{100};

  const Setup setup_;
  const Format format_;
  ExchangeCounters& counters_;
  std::unique_ptr<SampleWriter> writer_;
  Wakeup wakeup_;

 private:
  Clock::time_point opened_;
  std::clock_t cpu_at_opening_ = 0;
};

}  // namespace discobench::exchange
