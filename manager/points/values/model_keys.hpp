// The keys that describe a modelled lab.
#pragma once

#include <vector>

#include "manager/campaign/request.hpp"

namespace discobench {

const std::vector<const Field*>& model_keys();

/// The first key that the user gave of this part, be it a group's; null if there is none.
const Field* model_key(const PointRequest& point, v1::Key::Model part);

/// Keeps only the keys of those parts of the lab that the point models, and fills in their `slowdown`.
void complete_model(PointRequest& point);

}  // namespace discobench
