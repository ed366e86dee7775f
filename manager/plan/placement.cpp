#include <algorithm>

#include "manager/plan/placement.hpp"

namespace discobench {
namespace {

int surplus_of_writers(std::span<const PlannedParticipant> process) {
  int surplus = 0;
  for (const PlannedParticipant& member : process) {
    for (const v1::Endpoint& endpoint : member.participant.endpoints()) {
      surplus += endpoint.writer() ? 1 : -1;
    }
  }
  return surplus;
}

/// How many of these from the first on are alike.
template <typename Alike>
std::size_t stretch_of(std::span<const PlannedParticipant> members, Alike alike) {
  return std::ranges::find_if(members,
                              [&](const PlannedParticipant& one) { return !alike(members.front(), one); }) -
         members.begin();
}

bool may_share_process(const PlannedParticipant& one, const PlannedParticipant& other) {
  return one.robot == other.robot && one.computer_place == other.computer_place &&
         one.participant.bridges() == other.participant.bridges();
}

bool keeps_robots_whole(const v1::Settings& own) {
  return counts_robots(own) && own.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
}

std::uint32_t rounded_up(std::uint32_t total, std::uint32_t parts) {
  return share(total, std::max(1U, parts), 0);
}

/// Of one group alone.
std::uint32_t most_of_group(const v1::Settings& settings, std::uint32_t group) {
  const v1::Settings own = settings_of_group(settings, group);
  const std::uint32_t hosts = hosts_of_group(settings, group).count;
  const std::uint32_t first = first_in_domain(own, 0);
  const std::uint32_t late = joiners_in_domain(own, 0);
  const std::uint32_t per_robot = participants_per_robot(own);
  // A robot's own domain has its bridge, and the fleet's has one for each robot.
  if (own.discovery() == v1::DISCOVERY_DOMAIN_PER_ROBOT && counts_robots(own)) {
    return std::max(per_robot + 1, (first + late) / per_robot / (keeps_robots_whole(own) ? hosts : 1) + 1);
  }
  if (keeps_robots_whole(own)) {
    return rounded_up((first + late) / per_robot, hosts) * per_robot;
  }
  const std::uint32_t per_process = std::max(1U, own.participants_per_process());
  const std::uint32_t processes =
      counts_robots(own) ? (first + late) / per_robot * rounded_up(per_robot, per_process)
                         : rounded_up(first, per_process) +
                               std::min(late, rounded_up(late, per_process) +
                                                  static_cast<std::uint32_t>(cycles_of(own).size()));
  return std::min(first + late, rounded_up(processes, hosts) *
                                    (counts_robots(own) ? std::min(per_process, per_robot) : per_process));
}

}  // namespace

// Hosts take processes in rounds, one each, so that their counts stay even. Within a round the writers go to
// the hosts that have fewest: going round in order would, with an even number of hosts, put all writers on
// one half and all readers on the other.
void Placer::spread(std::span<Process> processes, HostRange hosts) {
  for (std::size_t first = 0; first < processes.size(); first += hosts.count) {
    const std::span round =
        processes.subspan(first, std::min<std::size_t>(hosts.count, processes.size() - first));
    std::vector<std::uint32_t> turn(round.size());
    std::ranges::generate(turn, [&] { return hosts.first + (turns_[hosts.first]++ % hosts.count); });
    std::ranges::stable_sort(round, {}, [](Process process) { return -surplus_of_writers(process); });
    std::ranges::stable_sort(turn, {}, [&](std::uint32_t host) { return surplus_[host]; });
    for (std::size_t i = 0; i < round.size(); ++i) {
      std::ranges::for_each(round[i], [&](PlannedParticipant& member) { member.host = turn[i]; });
      surplus_[turn[i]] += surplus_of_writers(round[i]);
    }
  }
}

void Placer::place(Plan& plan, std::size_t first) {
  const auto start_together = [](const PlannedParticipant& one, const PlannedParticipant& other) {
    return one.group == other.group && one.phase == other.phase;
  };
  std::map<std::uint32_t, std::uint32_t> hosts_of_robots;
  while (first < plan.participants.size()) {
    const std::span rest = std::span(plan.participants).subspan(first);
    std::span members = rest.first(stretch_of(rest, start_together));
    const v1::Settings own = settings_of_group(settings_, members.front().group);
    const HostRange hosts = hosts_of_group(settings_, members.front().group);
    std::vector<Process> processes;
    while (!members.empty()) {
      const std::span most = members.first(std::min<std::size_t>(
          members.size(),
          members.front().participant.bridges() ? 2 : std::max(1U, own.participants_per_process())));
      const Process process = processes.emplace_back(most.first(stretch_of(most, may_share_process)));
      members = members.subspan(process.size());
      plan.processes.emplace_back();
      for (PlannedParticipant& member : process) {
        member.process = static_cast<std::uint32_t>(plan.processes.size() - 1);
        plan.processes.back().push_back(static_cast<std::uint32_t>(first++));
      }
    }
    if (!keeps_robots_whole(own)) {
      spread(processes, hosts);
      continue;
    }
    for (const Process process : processes) {
      const auto [robot, added] = hosts_of_robots.try_emplace(
          process.front().robot, hosts.first + (robots_[hosts.first] % hosts.count));
      robots_[hosts.first] += added ? 1 : 0;
      for (PlannedParticipant& member : process) {
        member.host = member.computer_place == 0
                          ? robot->second
                          : plan.site[robot->second].first_inner + member.computer_place - 1;
      }
    }
  }
}

std::uint32_t most_on_a_host(const v1::Settings& settings, std::uint32_t group) {
  std::uint32_t most = 0;
  for (std::uint32_t other = 0; other < group_count(settings); ++other) {
    most += hosts_of_group(settings, other) == hosts_of_group(settings, group)
                ? most_of_group(settings, other)
                : 0;
  }
  // Its turns go to the groups between the first participants and the late ones, which may then meet on a
  // host.
  const bool parted = all_joining(settings) > 0 && participants_in_groups(settings) > 0 &&
                      hosts_of_group(settings, group).first == 0;
  return most + (parted ? settings.participants_per_process() : 0);
}

}  // namespace discobench
