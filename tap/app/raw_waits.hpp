#pragma once

namespace discobench::app {

/// Whether some thread of this process is, right now, in a timed wait that it did not ask the C library for.
bool has_raw_wait();

}  // namespace discobench::app
