// From what a lab's `loss` dropped at each port to what each process lost. All of it is pure.
#pragma once

#include "proto/agent.pb.h"

namespace discobench {

/// Adds to `datagrams_dropped` of each process's first participant all that was dropped on the way to its
/// ports, in the phases in which it ran. Processes that share a port, as for multicast, each lost what was
/// for it. `network` has a report for each phase that began, or none.
void add_losses(const google::protobuf::RepeatedPtrField<v1::NetworkReport>& network, int host,
                v1::Report& report);

}  // namespace discobench
