#include "manager/plan/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/error.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/steps.hpp"
#include "common/text.hpp"
#include "manager/plan/crowd.hpp"

namespace discobench {
namespace {

bool has_counts(const v1::Settings& settings) {
  return settings.has_writers_per_topic() || settings.has_readers_per_topic();
}

}  // namespace

std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index) {
  return (total / parts) + (index < total % parts ? 1 : 0);
}

std::uint32_t topics_for(const v1::Settings& settings, std::uint32_t participants) {
  if (!settings.has_topics_per_participant()) {
    return settings.has_topics() ? settings.topics() : 1;
  }
  // The allowance keeps 0.7 of 10 from rounding down to 6.
  return std::max(1U, static_cast<std::uint32_t>((settings.topics_per_participant() * participants) + 1e-6));
}

TopicShape shape_of(const v1::Settings& settings, std::uint32_t participants, std::uint32_t topic) {
  if (!has_counts(settings)) {
    const std::uint32_t members = share(participants, topics_for(settings, participants), topic);
    return {members - (members / 2), members / 2};
  }
  const auto rest = [&](std::uint32_t taken) { return participants - std::min(participants, taken); };
  const std::uint32_t writers = settings.writers_per_topic();
  const std::uint32_t readers = settings.readers_per_topic();
  return {writers != 0 ? writers : rest(readers), readers != 0 ? readers : rest(writers)};
}

std::uint32_t first_in_domain(const v1::Settings& settings, std::uint32_t number) {
  if (is_exchange(settings.test())) {
    return 2;
  }
  const std::uint32_t each = participants_per_robot(settings);
  return each == 0 ? 0 : share(planned_participants(settings) / each, settings.domains(), number) * each;
}

std::uint32_t largest_domain(const v1::Settings& settings) {
  return first_in_domain(settings, 0);
}

std::uint32_t topics_in_largest_domain(const v1::Settings& settings) {
  return topics_for(settings, largest_domain(settings));
}

std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings) {
  const TopicShape shape = shape_of(settings, largest_domain(settings), 0);
  return has_counts(settings)
             ? std::uint64_t{topics_in_largest_domain(settings)} * (shape.writers + shape.readers)
             : largest_domain(settings);
}

void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints) {
  const bool numbered = settings.discovery() == v1::DISCOVERY_STATIC;
  if (endpoints * settings.domains() > max_endpoints || (numbered && endpoints > max_static_endpoints)) {
    throw BadKey(largest_crowd(settings).key,
                 fmt::format("their endpoints are past the limit of {}",
                             numbered ? max_static_endpoints : max_endpoints),
                 "use fewer robots");
  }
}

std::uint32_t servers_in_domain(const v1::Settings& settings) {
  return has_servers(settings) ? std::max(1U, settings.servers()) : 0;
}

std::uint32_t all_in_largest_domain(const v1::Settings& settings) {
  std::uint32_t all = largest_domain(settings) + joiners_in_domain(settings, 0);
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    all += first_in_domain(settings_of_group(settings, group), 0);
  }
  return all;
}

std::uint32_t all_robots(const v1::Settings& settings) {
  std::uint32_t robots = counts_robots(settings) ? settings.robots() + all_joining(settings) : 0;
  for (const v1::Settings& group : settings.groups()) {
    robots += group.robots();
  }
  return robots;
}

std::uint32_t participants_per_robot(const v1::Settings& settings) {
  return settings.has_robots() ? planned_participants(settings) / settings.robots() : 1;
}

std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number) {
  return all_joining(settings) == 0
             ? 0
             : share(all_joining(settings), settings.domains(), number) * participants_per_robot(settings);
}

std::uint32_t all_joiners(const v1::Settings& settings) {
  return all_joining(settings) * participants_per_robot(settings);
}

}  // namespace discobench
