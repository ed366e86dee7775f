// The text of a watch's /metrics. docs/watch.md lists the metrics.
#pragma once

#include <string>

#include "monitor/watch/watch.hpp"

namespace discobench::watch {

std::string metrics_of(const Watch& watch);

}  // namespace discobench::watch
