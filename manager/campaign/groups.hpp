// The names of a point's groups.
#pragma once

#include "manager/campaign/request.hpp"

namespace discobench {

/// Throws bad input for a group without a size, and for a `servers_on` that names none. Spells that as the
/// group does.
void check_groups(PointRequest& point);

}  // namespace discobench
