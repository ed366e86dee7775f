// From the two snapshots of each phase after the first to what changed in it. All of it is pure.
#pragma once

#include <vector>

#include "proto/agent.pb.h"

namespace discobench {

/// For the phases that renew the goals. `network` has a report for each phase that began, or none.
std::vector<v1::Report::Change> changes_of(
    const v1::HostPlan& plan, const v1::Readings& readings,
    const google::protobuf::RepeatedPtrField<v1::NetworkReport>& network);

}  // namespace discobench
