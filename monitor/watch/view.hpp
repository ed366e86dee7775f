// A watch as its page shows it.
#pragma once

#include "monitor/watch/watch.hpp"
#include "proto/view.pb.h"

namespace discobench::watch {

v1::View view_of(const Watch& watch);

}  // namespace discobench::watch
