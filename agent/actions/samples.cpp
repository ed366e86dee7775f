#include "agent/run/action.hpp"

namespace discobench {
namespace {

void order_samples(const v1::Action& action, RunningProcess& process, Clock::time_point /*at*/) {
  v1::Order order;
  order.mutable_samples()->set_only_priming(action.samples().only_priming());
  process.give(order);
}

std::optional<std::uint64_t> counts_closed_ns(const v1::Action& action, const RunningProcess& process) {
  const v1::Action::Samples& sides = action.samples();
  const Counters& counters = process.counters();
  const std::uint64_t sender = sides.only_priming() ? counters.sender.primed_ns : counters.sender.finished_ns;
  const std::uint64_t receiver = counters.receiver.finished_ns;
  const bool open =
      (sides.sends() && sender == 0) || (sides.receives() && receiver == 0 && !sides.only_priming());
  return open ? std::nullopt : std::optional(std::max(sender, receiver));
}

const ActionKind samples_action(v1::Action::kSamples, ActionKind::Called::ahead, order_samples,
                                counts_closed_ns);

}  // namespace
}  // namespace discobench
