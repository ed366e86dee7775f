// From the points that were asked for to those that this lab's libraries will really run.
#pragma once

#include <memory>
#include <span>
#include <vector>
#include "manager/campaign/campaign.hpp"
#include "manager/plan/plan.hpp"
#include "manager/points/domains.hpp"
#include "manager/points/fleet.hpp"
#include "manager/security/level.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// What a point's runs need, beyond its record.
struct PointSetup {
  std::vector<GroupSetup> groups;  // The main one first
  std::shared_ptr<const SecurityLevel> security;
  v1::Resolution::Footprint footprint;
  Origin size_origin;  // To blame if it does not fit

  [[nodiscard]] Plan plan(const v1::Settings& settings, std::span<const v1::Host> hosts) const {
    return make_plan(settings, hosts, security->domains(), topologies_of(groups));
  }
};

struct ResolvedCampaign {
  v1::Campaign record;
  std::vector<PointSetup> setups;   // One for each of record.points
  std::set<std::uint32_t> domains;  // Those whose ids or ports the points use

  [[nodiscard]] const v1::Point& point(std::uint32_t id) const {
    return record.points(static_cast<int>(id) - 1);
  }
  [[nodiscard]] const PointSetup& setup(std::uint32_t id) const { return setups.at(id - 1); }
};

/// Fills in the values in force, drops the points that then equal an earlier one, and marks those to
/// skip. Throws bad input for a point that cannot be planned.
ResolvedCampaign resolve_campaign(const std::vector<PointRequest>& requests,
                                  const std::vector<v1::Host>& hosts, const Resolver& resolver,
                                  const DomainChoice& domains = {});

/// For a point that is not skipped. `search` is null in a sweep.
void add_notes(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts,
               const v1::Search* search);

/// Where its probe runs, and which steps hit a server without naming it.
void add_scenario_notes(v1::Point& point, const Plan& sketch, std::span<const v1::Host> hosts);

/// Why the libraries cannot run a point, whose settings are those in force; empty if they can.
std::string reason_to_skip(const v1::Settings& settings, const PointSetup& setup,
                           std::span<const v1::Host> hosts);

/// The text, with the group that it is about if that is not the main one.
std::string about_group(const v1::Settings& settings, std::uint32_t group, const std::string& text);

// Apps, and completion by the wire.

/// Fills in `middleware` for each `app`, and `completion` with all that follows from it. Throws bad input.
void complete_apps(PointRequest& request, const v1::Host& host);

/// For a point, or one group's request.
std::vector<std::string> keys_lost_on_apps(const PointRequest& request);

/// Empty if it can be, or need not.
std::string why_not_by_wire(const v1::Settings& own, const Resolved& resolved, const v1::Host& host);

// What a point of a latency or throughput test needs filled in, and what rules it out.

/// Fills in `hosts`, `duration` and `timeout` where they were left out. Throws bad input.
void complete_exchange(PointRequest& request, std::size_t lab_hosts);

/// Why no library can run the point; empty if that is up to the library.
std::string why_no_exchange(const v1::Settings& settings, const v1::Configuration& configuration);

/// Records who makes the point's batches.
void label_batches(v1::Point& point, const v1::Resolution& resolution);

// Whether a campaign's points fit in the lab.

/// Throws bad input for a point that does not fit. A search may never reach such a size, so it skips it, as
/// long as a smaller one fits.
void check_fit(ResolvedCampaign& campaign);

/// The same for the largest point of a long sweep, which would take long to resolve as a whole.
void check_largest(const std::vector<PointRequest>& requests, const std::vector<v1::Host>& hosts,
                   const Resolver& resolver);

/// Whether all of its plans can be made within a few seconds.
bool is_quick_to_plan(const ResolvedCampaign& campaign);

}  // namespace discobench
