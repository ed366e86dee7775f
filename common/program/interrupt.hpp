#pragma once

namespace discobench {

/// From now on SIGINT, SIGTERM and SIGHUP only set a flag. A second one ends the process at once.
void catch_interrupts();

/// Throws an Error with the status `interrupted` if the flag is set.
void check_interrupt();

}  // namespace discobench
