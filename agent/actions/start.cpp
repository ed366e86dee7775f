#include "agent/run/action.hpp"

namespace discobench {
namespace {

void schedule_start(const v1::Action& /*action*/, RunningProcess& process, Clock::time_point at) {
  process.start = at;
  process.due = true;
  v1::Order order;
  order.mutable_start()->set_at_ns(to_ns(at));
  process.give(order);
}

const ActionKind start_action(v1::Action::kStart, ActionKind::Called::ahead, schedule_start);

}  // namespace
}  // namespace discobench
