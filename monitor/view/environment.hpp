// The hosts, libraries, settings, overrides and files that the figures came from.
#pragma once

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

void add_environment(const ViewSource& source, v1::View& view);

}  // namespace discobench
