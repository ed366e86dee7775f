#include "manager/campaign/groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/groups.hpp"
#include "common/text.hpp"

namespace discobench {

void check_groups(PointRequest& point) {
  constexpr int max_groups = 32;
  v1::Settings& settings = point.settings;
  if (settings.groups_size() > max_groups) {
    throw bad_input(point.origins.lower_bound("groups.")->second,
                    fmt::format("groups: there are more than the limit of {}", max_groups), "use fewer");
  }
  std::vector<std::string> names{main_group};
  for (const v1::Settings& group : settings.groups()) {
    if (!group.has_participants() && !counts_robots(group)) {
      throw bad_input(point.origins.lower_bound(in_group(group.name(), ""))->second,
                      "the group " + quote(group.name()) + " has no participants",
                      "give it `participants`, a `topology`, or `robots` of an app");
    }
    names.push_back(group.name());
  }
  if (settings.has_servers_on()) {
    const auto name = std::ranges::find(names, fold(settings.servers_on()), fold);
    if (name == names.end()) {
      throw point.bad_value("servers_on", "there is no group " + quote(settings.servers_on()),
                            suggestion(settings.servers_on(), names));
    }
    settings.set_servers_on(*name);
  }
}

}  // namespace discobench
