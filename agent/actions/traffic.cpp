#include "agent/run/running_process.hpp"

namespace discobench {
namespace {

void order_traffic(const v1::Action& /*action*/, RunningProcess& process, Clock::time_point /*at*/) {
  v1::Order order;
  order.mutable_traffic();
  process.give(order);
}

std::optional<std::uint64_t> counts_closed_ns(const v1::Action& action, const RunningProcess& process) {
  const std::uint64_t sender = process.counters().sender.finished_ns;
  const std::uint64_t receiver = process.counters().receiver.finished_ns;
  const bool open =
      (action.traffic().sends() && sender == 0) || (action.traffic().receives() && receiver == 0);
  return open ? std::nullopt : std::optional(std::max(sender, receiver));
}

const ActionKind traffic_action(v1::Action::kTraffic, ActionKind::Called::ahead, order_traffic,
                                counts_closed_ns);

}  // namespace
}  // namespace discobench
