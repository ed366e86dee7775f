// Points with somebody's own program, and others whose completion is read from the wire.
#include <fmt/format.h>

#include "common/text.hpp"
#include "manager/points/points.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

constexpr double usual_quiet_time_s = 1;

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
  refuse_if(own.has_app() && found == apps.end(), request, in_group(group, "app"),
            host.name() + " has no program called " + quote(own.app()),
            (apps.empty() ? "" : suggestion(own.app(), apps) + " ") +
                "(--app NAME=COMMAND names one, whose program must be on the hosts)");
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
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    refuse_if(own.has_app() && own.has_topology(), request,
              in_group(group == 0 ? "" : own.name(), "topology"), "an app has its own endpoints",
              "give it `participants`; beside a topology, make it a group, or give the group a `middleware`");
  }
  if (has_any_app(settings)) {
    refuse_if(settings.completion() == v1::COMPLETION_LIBRARY, request, "completion",
              "an app tells nobody of its matches", "leave it out, or use `wire`");
    settings.set_completion(v1::COMPLETION_WIRE);
    settings.set_participant_ids(v1::PARTICIPANT_IDS_AUTO);  // An app takes any port that is free
  }
  if (!is_by_wire(settings)) {
    settings.clear_quiet_time();
  } else if (!settings.has_quiet_time()) {
    settings.set_quiet_time(usual_quiet_time_s);
  }
}

std::vector<std::string> keys_lost_on_apps(const PointRequest& request) {
  std::vector<std::string> keys{"qos"};
  for (const Field* key : fields_of(v1::Tuning::descriptor())) {
    keys.push_back(key->name());
  }
  std::vector<std::string> warnings;
  for (const std::string& key : request.settings.has_app() ? keys : std::vector<std::string>()) {
    if (request.origins.contains(key) && key != "transport") {
      warnings.push_back(fmt::format("`{}` does not reach the app {}, which has its own settings", key,
                                     request.settings.app()));
    }
  }
  return warnings;
}

std::string why_not_by_wire(const v1::Settings& own, const Resolved& resolved, const v1::Host& host) {
  if (!is_by_wire(own)) {
    return {};
  }
  const v1::Tuning& tuning = own.has_app() ? resolved.configuration.tuning() : resolved.resolution.in_force();
  const std::vector<std::pair<bool, std::string>> faults{
      {!host.testapps().at(own.middleware()).by_wire(), own.middleware()},
      {resolved.configuration.secure(), "DDS Security"},
      {tuning.discovery() == v1::DISCOVERY_SERVER, "a discovery server"},
      {tuning.discovery() == v1::DISCOVERY_STATIC, "static discovery"},
      {!is_udp(tuning.transport()) || tuning.transport() == v1::TRANSPORT_UDP4_PLUS_SHM,
       spelling(tuning.transport())},
      {own.participants_per_process() > 1, "several participants in a process"},
      {own.has_probe_interval(), "a probe"}};
  for (const auto& [applies, what] : faults) {
    if (applies) {
      return "completion cannot be read from the wire with " + what;
    }
  }
  return own.has_app() && host.address4().starts_with("127.")
             ? "an app would send on all of this machine's networks, since the lab has none of its own"
             : "";
}

}  // namespace discobench
