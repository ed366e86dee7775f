// The machine's processes, as /proc shows them.
#pragma once

#include <sys/types.h>
#include <string>
#include <vector>

namespace discobench {

/// The ids in /proc, or in the `task` folder of a process; none once that has ended.
std::vector<pid_t> numbered_entries(const std::string& folder);

/// 0 once it has ended.
pid_t parent_of(pid_t process);

/// False too for one that has ended, and that its parent has not yet waited for.
bool is_alive(pid_t process);

}  // namespace discobench
