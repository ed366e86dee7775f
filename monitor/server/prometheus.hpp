// The text of /metrics. docs/prometheus.md lists the metrics.
#pragma once

#include <string>

#include "monitor/results/store.hpp"
#include "proto/live.pb.h"

namespace discobench {

/// Of the campaign's progress, the run under way, the hosts and the problems.
std::string live_metrics(const v1::Live& live);
/// Of the points.
std::string result_metrics(const Store& store);

}  // namespace discobench
