#include "agent/run/action.hpp"

namespace discobench {
namespace {

void kill_now(const v1::Action& /*action*/, RunningProcess& process, Clock::time_point /*at*/) {
  process.expect_end(SIGKILL);
  process.signal_kill();
}

const ActionKind kill_action(v1::Action::kKill, ActionKind::Called::at_its_instant, kill_now,
                             ActionKind::until_gone);

}  // namespace
}  // namespace discobench
