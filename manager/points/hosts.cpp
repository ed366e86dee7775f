#include "manager/points/hosts.hpp"

#include <fmt/format.h>

#include "manager/plan/crowd.hpp"
#include "manager/plan/limits.hpp"

namespace discobench {

void take_free_hosts(v1::Settings& settings, std::uint32_t in_lab) {
  if (!settings.has_hosts()) {
    settings.set_hosts(in_lab - std::min(in_lab - 1, all_hosts(settings)));
  }
}

bool keep_to_one_host(PointRequest& request) {
  v1::Settings& settings = request.settings;
  if (request.origins.contains("hosts") ||
      (request.origins.contains("placement") && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST)) {
    return false;
  }
  settings.set_hosts(1);
  if (settings.has_placement()) {
    settings.set_placement(v1::PLACEMENT_SPREAD);
  }
  for (v1::Settings& group : *settings.mutable_groups()) {
    if (!request.origins.contains(in_group(group.name(), "hosts"))) {
      group.clear_hosts();
    }
  }
  return true;
}

void check_lab_size(const PointRequest& request, std::uint32_t in_lab) {
  const v1::Settings& settings = request.settings;
  const std::uint32_t needed = all_hosts(settings);
  if (needed <= in_lab) {
    return;
  }
  const bool by_robots = settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
  std::string key = by_robots ? largest_crowd(settings).key : "hosts";
  std::uint32_t of_groups = 0;  // That they were given
  for (const v1::Settings& group : settings.groups()) {
    if (const std::string own = in_group(group.name(), "hosts");
        request.origins.contains(own) && group.has_hosts()) {
      of_groups += group.hosts();
      key = settings.hosts() <= in_lab ? own : key;
    }
  }
  std::string hint =
      needed <= max_local_hosts
          ? fmt::format("use a larger lab, such as --lab local:{}", needed)
          : fmt::format("use a larger lab; the local one has at most {} hosts", max_local_hosts);
  if (by_robots && of_groups < in_lab) {
    hint += fmt::format(". Or let the robots share hosts, with `placement: spread` or `hosts: {}`",
                        in_lab - of_groups);
  }
  refuse_if(true, request, key,
            key == "hosts" && needed == settings.hosts()
                ? fmt::format("{} are asked for, and the lab has {}", needed, in_lab)
                : fmt::format("{} hosts are needed in all{}, and the lab has {}", needed,
                              by_robots ? ", with one for each robot" : "", in_lab),
            hint);
}

}  // namespace discobench
