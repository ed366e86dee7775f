// What a standing agent says to systemd.
#pragma once

#include <string_view>

namespace discobench {

/// Tells systemd a state such as READY=1, as sd_notify(3) describes. Does nothing outside of a unit.
void notify_systemd(std::string_view state);

}  // namespace discobench
