// From a point's keys to the model of its hosts' cores.
#pragma once

#include "proto/campaign.pb.h"
#include "proto/model.pb.h"

namespace discobench {

v1::LabModel model_of(const v1::Settings& settings);

}  // namespace discobench
