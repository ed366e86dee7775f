#include "testapp/exchange/session.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <thread>

#include "common/file.hpp"
#include "testapp/exchange/pinger.hpp"
#include "testapp/exchange/streamer.hpp"

namespace discobench::exchange {
namespace {

/// From the last core backwards: the first ones get most interrupts.
void pin_to_core(std::uint32_t place) {
  cpu_set_t cores;
  checked(sched_getaffinity(0, sizeof cores, &cores), "find the allowed cores");
  place %= CPU_COUNT(&cores);
  int core = CPU_SETSIZE - 1;
  while (!CPU_ISSET(core, &cores) || place-- > 0) {
    --core;
  }
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  checked(sched_setaffinity(0, sizeof cores, &cores), "pin the participant to a core");
}

}  // namespace

Session::Session(const v1::Assignment& assignment, bool packs_batches, Tap& tap)
    : counters_(tap.meter.counters()) {
  const v1::Configuration& configuration = assignment.configuration();
  const Setup setup{configuration.exchange(), packs_batches,
                    configuration.tuning().transport() == v1::TRANSPORT_INTRAPROCESS,
                    [&tap] { tap.samples_begin(); }};
  if (setup.exchange.pin_cpu()) {
    pin_to_core(assignment.participant().index());
  }
  for (const v1::Endpoint& endpoint : assignment.participant().endpoints()) {
    if (endpoint.topic() == outward_topic && endpoint.writer()) {
      sender_ = (setup.exchange.echo() ? make_pinger : make_streamer)(setup, counters_.sender);
    } else if (endpoint.topic() == outward_topic) {
      receiver_ = std::make_unique<Receiver>(setup, counters_.receiver);
    }
  }
}

Party& Session::party_of(bool sends) {
  return sends ? static_cast<Party&>(*sender_) : *receiver_;
}

SampleHandler& Session::handler(std::uint32_t topic) {
  return party_of(topic != outward_topic);
}

void Session::attach(std::uint32_t topic, std::unique_ptr<SampleWriter> writer) {
  party_of(topic == outward_topic).attach(std::move(writer));
}

void Session::start(bool only_priming) {
  if (sender_ && !only_priming) {
    sender_->proceed();
  }
  if (std::exchange(started_, true)) {
    return;
  }
  for (Party* party : std::array<Party*, 2>{receiver_.get(), sender_.get()}) {
    if (party != nullptr) {
      std::thread([this, party] {
        prctl(PR_SET_TIMERSLACK, 1);  // Bursts start on time, not up to 50 us late
        // The matches can come while the library still makes the writer.
        while (counters_.complete_ns == 0 || counters_.enabled_ns == 0) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        party->run();
      }).detach();
    }
  }
}

}  // namespace discobench::exchange
