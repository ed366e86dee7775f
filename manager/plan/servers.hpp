// Where a domain's discovery servers or routers stand, and who calls which.
#pragma once

#include <vector>

#include "manager/plan/plan.hpp"

namespace discobench {

/// Whether each host of the group has a server that its participants use alone. Those of any other group are
/// clients of all servers.
bool has_own_servers(const v1::Settings& settings, std::uint32_t group);

/// Whether the routers' file has them call nobody.
bool routers_stay_apart(const v1::Settings& settings);

/// In each domain, if the campaign's own participants have their own.
std::uint32_t count_own_servers(const v1::Settings& settings);

/// For the domain at this place, whose members have their hosts. They lack their ids and processes. `earlier`
/// is how many the domains before it have.
std::vector<PlannedParticipant> place_servers(const Plan& plan, const v1::Settings& settings,
                                              std::uint32_t domain, std::size_t earlier);

/// Fills in Participant.servers, unless the test applications know whom to call. Those that a step will move
/// must be marked on the site.
void call_servers(Plan& plan, const v1::Settings& settings);

/// The router that a client calls first, as its place among the domain's servers.
std::uint32_t first_router(const Site& site, const v1::Domain& domain, const v1::Participant& client);

}  // namespace discobench
