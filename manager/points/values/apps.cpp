#include "manager/points/values/apps.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace discobench {
namespace {

constexpr double usual_quiet_time_s = 1;
/// A launcher's processes take different times to load, and launch files hold some back for seconds.
constexpr double launchers_quiet_time_s = 5;

/// An app is a value of `middleware` too, so that one axis can hold both kinds.
void name_app(const PointRequest& request, v1::Settings& own, const std::string& group,
              const v1::Host& host) {
  std::vector<std::string> apps;
  for (const auto& [name, description] : host.testapps()) {
    if (description.app()) {
      apps.push_back(name);
    }
  }
  std::ranges::sort(apps);
  const auto found = std::ranges::find(apps, fold(own.has_app() ? own.app() : own.middleware()), fold);
  if (own.has_app() && found == apps.end()) {
    throw request.bad_value(in_group(group, "app"),
                            host.name() + " has no program called " + quote(own.app()),
                            (apps.empty() ? "" : suggestion(own.app(), apps) + " ") +
                                "(--app NAME=COMMAND names one, whose program must be on the hosts)");
  }
  if (found != apps.end()) {
    own.set_app(*found);
    own.set_middleware(*found);
  }
}

}  // namespace

void complete_apps(PointRequest& request, const v1::Host& host) {
  v1::Settings& settings = request.settings;
  name_app(request, settings, "", host);
  for (v1::Settings& group : *settings.mutable_groups()) {
    name_app(request, group, group.name(), host);
  }
  if (has_any_app(settings)) {
    if (!settings.has_completion()) {
      settings.set_completion(v1::COMPLETION_WIRE);
    }
    settings.set_participant_ids(v1::PARTICIPANT_IDS_AUTO);  // An app takes any port that is free
  }
  if (!is_by_wire(settings)) {
    settings.clear_quiet_time();
  } else if (!settings.has_quiet_time()) {
    settings.set_quiet_time(has_any_launcher(settings) ? launchers_quiet_time_s : usual_quiet_time_s);
  }
}

}  // namespace discobench
