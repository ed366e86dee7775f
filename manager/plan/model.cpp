#include "manager/plan/model.hpp"

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"

namespace discobench {

v1::LabModel model_of(const v1::Settings& settings) {
  v1::LabModel model;
  model.set_has_clock(is_modelled(settings));
  model.set_least_slowdown(settings.slowdown());
  while (std::cmp_less(model.hosts_size(), all_hosts(settings))) {
    v1::LabModel::Host& host = *model.add_hosts();
    host.set_cores(settings.host_cores());
    host.set_core_speed(settings.core_speed());
  }
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    const HostRange hosts = hosts_of_group(settings, group);
    const v1::Settings own = settings_of_group(settings, group);
    for (std::uint32_t place = hosts.first; hosts.first > 0 && place < hosts.first + hosts.count; ++place) {
      model.mutable_hosts(static_cast<int>(place))->set_cores(own.host_cores());
      model.mutable_hosts(static_cast<int>(place))->set_core_speed(own.core_speed());
    }
  }
  return model;
}

}  // namespace discobench
