#include "agent/run/action.hpp"

namespace discobench {
namespace {

void order_goodbye(const v1::Action& /*action*/, RunningProcess& process, Clock::time_point /*at*/) {
  process.expect_end(0);
  v1::Order order;
  order.mutable_leave();
  process.give(order);
}

const ActionKind leave_action(v1::Action::kLeave, ActionKind::Called::at_its_instant, order_goodbye,
                              ActionKind::until_gone);

}  // namespace
}  // namespace discobench
