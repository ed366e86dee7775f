#include "manager/plan/starts.hpp"

#include <algorithm>
#include <map>

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Of the robots that the first phase starts, in the order of their numbers.
std::map<std::uint32_t, Clock::duration> switch_on(const Plan& plan, const v1::Settings& settings) {
  std::map<std::uint32_t, Clock::duration> offsets;
  for (const PlannedParticipant& one : plan.participants) {
    if (settings.power_on() > 0 && one.robot > 0 && one.phase == 0) {
      offsets[one.robot];
    }
  }
  const double gaps = std::max(1.0, static_cast<double>(offsets.size()) - 1);
  for (int earlier = 0; auto& [robot, offset] : offsets) {
    offset = slowdown_of(settings).real(ModelledTime(settings.power_on() * earlier++ / gaps));
  }
  return offsets;
}

}  // namespace

ModelledTime servers_lead(const v1::Settings& settings) {
  if (!has_servers(settings)) {
    return {};
  }
  // A refused connection is tried again only after a second or so.
  if (is_tcp(settings.transport())) {
    return ModelledTime(0.3);
  }
  // A new server repeats its announcement for half a second, which a fleet's has long done.
  return ModelledTime(has_any_robots(settings) ? 0.6 : 0);
}

void schedule_starts(Plan& plan, const v1::Settings& settings) {
  const Slowdown slowdown = slowdown_of(settings);
  const std::map<std::uint32_t, Clock::duration> switched_on = switch_on(plan, settings);
  const bool each_with_server = any_stated(settings, &v1::Settings::server_on_each_host);
  std::map<std::uint32_t, Clock::duration> hosts_on;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::int64_t> started;  // By phase, and robot switched on
  for (std::uint32_t process = 0; process < plan.processes.size(); ++process) {
    const PlannedParticipant& first = plan.first_of(process);
    const auto robot = switched_on.find(first.robot);
    Clock::duration offset = robot == switched_on.end() ? Clock::duration() : robot->second;
    if (!first.participant.server()) {
      if (first.phase == 0) {
        Clock::duration& host_on = hosts_on.emplace(first.host, offset).first->second;
        host_on = std::min(host_on, offset);
      }
      offset += slowdown.real(first.phase == 0 ? servers_lead(settings) : ModelledTime()) +
                (slowdown.real(ModelledTime(settings.stagger())) *
                 started[{first.phase, robot == switched_on.end() ? 0 : first.robot}]++);
    } else if (each_with_server && first.phase == 0) {  // Servers come last, so its host's instant is known
      offset = hosts_on[first.host];
    }
    for (const std::uint32_t index : plan.processes[process]) {
      plan.participants[index].start_offset = offset;
      plan.participants[index].participant.set_times_peers(!switched_on.empty() && first.phase == 0 &&
                                                           !first.participant.server());
    }
  }
}

}  // namespace discobench
