// What of a campaign's results fits one screen.
#pragma once

#include "monitor/view/view.hpp"

namespace discobench {

/// Without its opening. Its remarks have a line for each cause of a stall, and for each of the gravest
/// notices.
Recap digest_of(const ViewSource& source);

}  // namespace discobench
