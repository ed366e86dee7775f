#pragma once

#include "proto/results.pb.h"

namespace discobench {

/// Throws bad input, naming the first difference, unless runs of `now` may join the results of `stored`.
/// What counts is what is measured: the points, their QoS, governance and libraries, and the lab.
void check_unchanged(const v1::Campaign& stored, const v1::Campaign& now);

}  // namespace discobench
