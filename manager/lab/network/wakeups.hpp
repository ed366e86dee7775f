// For the lab's threads that must act at an instant, however busy the participants keep the machine.
#pragma once

namespace discobench {

/// For the calling thread. From Linux 6.12 on, one with a short slice runs as soon as it wakes. It needs no
/// right.
void ask_for_prompt_wakeups();

}  // namespace discobench
