// From the points that were asked for to those that this lab's libraries will really run.
#pragma once

#include <vector>

#include "manager/campaign/request.hpp"
#include "manager/points/setup.hpp"
#include "manager/points/values/libraries.hpp"

namespace discobench {

/// Fills in the values in force, drops the points that then equal an earlier one, and marks those to skip. A
/// point without a `domain` gets the lowest. Throws what the table of refusals says, and bad input for a file
/// or a program that cannot be used. `carries_frames` is true for the local lab, whose network is
/// discobench's own.
ResolvedCampaign resolve_campaign(const std::vector<PointRequest>& requests,
                                  const std::vector<v1::Host>& hosts, const Resolver& resolver,
                                  bool carries_frames = true);

}  // namespace discobench
