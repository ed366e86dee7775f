#include "manager/lab/network/wakeups.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cstdint>

namespace discobench {

void ask_for_prompt_wakeups() {
  struct {
    std::uint32_t size = 48, policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t niceness = nice(0);
    std::uint32_t priority = 0;
    std::uint64_t slice_ns = 100'000, deadline_ns = 0, period_ns = 0;
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
  prctl(PR_SET_TIMERSLACK, 1);
}

}  // namespace discobench
