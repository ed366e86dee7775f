// Tries the network between the hosts, for the checks before a campaign.
#pragma once

#include <functional>

#include "proto/lab.pb.h"
#include "proto/results.pb.h"

namespace discobench {

/// Takes as long as the request says, unless it is `cancelled`. Throws bad input for a wrong request.
v1::SurveyAnswer survey_network(const v1::SurveyRequest& request, const v1::Host& host,
                                const std::function<bool()>& cancelled);

}  // namespace discobench
