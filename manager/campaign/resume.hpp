// Whether further runs may join the results of a campaign that was begun before.
#pragma once

#include <string>

#include "proto/results.pb.h"

namespace discobench {

/// Throws bad input for the results of another release, naming the keys that measure the same system with
/// this one, and for a `label` that would rename the stored runs.
void check_resumable(const v1::Campaign& stored, const std::string& label);

/// Throws bad input, naming the first difference, unless runs of `now` may join the results of `stored`.
/// What counts is what is measured: the points, their QoS, governance and libraries, and the lab. A sweep may
/// have more repetitions.
void check_unchanged(const v1::Campaign& stored, const v1::Campaign& now);

}  // namespace discobench
