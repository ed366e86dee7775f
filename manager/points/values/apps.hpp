// Points with somebody's own program, and others whose completion is read from the wire.
#pragma once

#include "manager/campaign/request.hpp"

namespace discobench {

/// Fills in `middleware` for each `app`, and `completion` with all that follows from it. Throws bad input for
/// an app that the host does not have.
void complete_apps(PointRequest& request, const v1::Host& host);

}  // namespace discobench
