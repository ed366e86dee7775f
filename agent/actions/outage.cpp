#include <limits>

#include "agent/run/running_process.hpp"

namespace discobench {
namespace {

void schedule_outage(const v1::Action& action, RunningProcess& process, Clock::time_point at) {
  v1::Order order;
  order.mutable_outage()->set_from_ns(to_ns(at));
  order.mutable_outage()->set_until_ns(action.outage().has_for_ns()
                                           ? to_ns(at) + action.outage().for_ns()
                                           : std::numeric_limits<std::int64_t>::max());
  process.give(order);
}

const ActionKind outage_action(v1::Action::kOutage, ActionKind::Called::ahead, schedule_outage);

}  // namespace
}  // namespace discobench
