#include "manager/plan/model.hpp"

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "manager/plan/site.hpp"

namespace discobench {

v1::LabModel model_of(const v1::Settings& settings) {
  v1::LabModel model;
  model.set_has_clock(is_modelled(settings));
  model.set_least_slowdown(settings.slowdown());
  for (const PlannedHost& planned : site_of(settings)) {
    const v1::Settings own = settings_of_group(settings, planned.group);
    v1::LabModel::Host& host = *model.add_hosts();
    host.set_cores(own.host_cores());
    host.set_core_speed(own.core_speed());
  }
  return model;
}

}  // namespace discobench
