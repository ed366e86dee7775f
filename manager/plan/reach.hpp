// Whom discovery introduces to whom, where a layout or a robot's own network keeps some apart.
#pragma once

#include "manager/plan/plan.hpp"

namespace discobench {

/// False if all participants of each of the campaign's `domains` meet.
bool may_cut_matches(const v1::Settings& settings);

/// Fills in Participant.reach and Participant.peers, for a plan whose domains have their peers and servers.
void give_reach(Plan& plan, const v1::Settings& settings);

/// Whether a participant with these settings can send to the site's hosts from there.
bool has_path_to_site(const PlannedHost& host, const v1::Settings& own);

}  // namespace discobench
