#include "manager/points/values/defaults.hpp"

#include <algorithm>
#include <cmath>

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "manager/plan/workload.hpp"
#include "proto/participant.hpp"

namespace discobench {

std::string usual_qos(const v1::Settings& point, const v1::Description& testapp) {
  // ROS 2 leaves a DDS its own timers. Zenoh's `benchmark` is what rmw_zenoh makes of it.
  return is_own_system(point) && testapp.protocol().empty() ? "default" : "benchmark";
}

v1::ParticipantIds usual_participant_ids(const v1::Settings& point) {
  bool as_benchmark = true;
  for (std::uint32_t group = 0; group < group_count(point); ++group) {
    const v1::Settings own = settings_of_group(point, group);
    if (mechanism_of(own.discovery()) == v1::DISCOVERY_UNICAST) {
      return v1::PARTICIPANT_IDS_ASSIGNED;  // The key asks for the plan's list of peers, which has their
                                            // ports
    }
    as_benchmark = as_benchmark && (own.has_qos() ? fold(own.qos()) == "benchmark" : !is_own_system(point));
  }
  return as_benchmark ? v1::PARTICIPANT_IDS_ASSIGNED : v1::PARTICIPANT_IDS_AUTO;
}

bool competes_for_cores(const v1::Settings& point, std::span<const v1::Host> hosts) {
  return point.test() == v1::TEST_LATENCY && point.transport() != v1::TRANSPORT_INTRAPROCESS &&
         point.hosts() <= hosts.size() && hosts[0].cores() > 1 &&
         hosts[0].machine() == hosts[point.hosts() - 1].machine();
}

void complete_workload(v1::Settings& settings) {
  if (counts_robots(settings)) {
    return;
  }
  settings.set_topics(topics_in_largest_domain(settings));
  if (counts_endpoints(settings)) {
    settings.set_writers_per_topic(settings.writers_per_topic());  // One that was left out is the rest
    settings.set_readers_per_topic(settings.readers_per_topic());
  }
}

double budget_as_timeout_s(const v1::Search& search, const v1::Settings& point) {
  return is_slowed(point) ? slowdown_of(point).real_seconds(ModelledTime(search.budget_s())).count()
                          : search.budget_s();
}

double whole_idle_periods_s(const v1::Settings& in_force) {
  const double period = in_force.announcement_period();
  return period > 0 && std::isfinite(period) ? period * std::ceil((in_force.idle() / period) - 1e-9)
                                             : in_force.idle();
}

}  // namespace discobench
