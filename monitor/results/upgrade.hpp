// Brings the records of earlier releases to the form that this one writes.
#pragma once

#include "proto/results.pb.h"

namespace discobench {

void upgrade(v1::Campaign& campaign);
void upgrade(v1::Run& run);

}  // namespace discobench
