// Whether a campaign's points fit in the lab.
#pragma once

#include <vector>

#include "manager/campaign/request.hpp"
#include "manager/points/setup.hpp"
#include "manager/points/values/libraries.hpp"

namespace discobench {

/// Throws bad input for a point that does not fit. A search may never reach such a size, so it skips it, as
/// long as a smaller one fits.
void check_fit(ResolvedCampaign& campaign);

/// The same for the largest point of a long sweep, which would take long to resolve as a whole.
void check_largest(const std::vector<PointRequest>& requests, const std::vector<v1::Host>& hosts,
                   const Resolver& resolver, bool carries_frames);

/// Whether all of its plans can be made within a few seconds.
bool is_quick_to_plan(const ResolvedCampaign& campaign);

}  // namespace discobench
