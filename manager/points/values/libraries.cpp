#include "manager/points/values/libraries.hpp"

#include <fmt/format.h>

#include <ranges>

#include "common/program/user_file.hpp"
#include "common/schema/hosts.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/plan.hpp"
#include "manager/points/values/defaults.hpp"
#include "manager/points/values/distros.hpp"
#include "proto/optional_middlewares.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

bool same_build(const v1::Library& a, const v1::Library& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

}  // namespace

void copy_tuning(const google::protobuf::Message& from, google::protobuf::Message& to) {
  // Found once, since a search resolves thousands of points.
  static const auto keys_by_field = [] {
    std::map<const Field*, const Field*> keys;
    for (const Field* field : fields_of(v1::Tuning::descriptor())) {
      keys[field] = field_of(v1::Settings::descriptor(), field->name());
    }
    return keys;
  }();
  const bool to_keys = to.GetDescriptor() == v1::Settings::descriptor();
  for (const auto& [field, key] : keys_by_field) {
    assign(to, to_keys ? key : field, value_of(from, to_keys ? field : key));
  }
}

std::vector<v1::Host> with_absent_middlewares(std::vector<v1::Host> hosts) {
  for (v1::Host& host : hosts) {
    for (const OptionalMiddleware& one : optional_middlewares) {
      if (!host.testapps().contains(one.name)) {
        (*host.mutable_testapps())[one.name].set_absent(
            fmt::format("{} has no {}: {}", host.name(), one.name, one.how_to_add));
      }
    }
  }
  return hosts;
}

std::string Libraries::middleware_name(const PointRequest& request, HostRange used) const {
  const std::string& wanted = request.settings.middleware();
  const auto squeezed = [](const std::string& name) { return replace_all(fold(name), "-", ""); };
  std::set<std::string> names;
  for (const auto& entry : hosts_.front().testapps()) {
    names.insert(entry.first);
  }
  auto found = names.find(wanted);
  if (found == names.end()) {
    found = std::ranges::find(names, squeezed(wanted), squeezed);
  }
  if (found == names.end()) {
    throw bad_input(request.origin("middleware"), "middleware: there is no test application " + quote(wanted),
                    suggestion(wanted, {names.begin(), names.end()}) + " (--testapp NAME=PATH adds one)");
  }
  for (const v1::Host& host : hosts_ | std::views::drop(used.first) | std::views::take(used.count)) {
    if (!host.testapps().contains(*found)) {
      const std::string key = request.settings.has_app() ? "app" : "middleware";
      throw bad_input(request.origin(key),
                      key + ": " + host.name() + " has no working " +
                          (request.settings.has_app() ? "program " : "test application ") + quote(*found),
                      "install it and its libraries there");
    }
  }
  return *found;
}

std::shared_ptr<const Resolved> Libraries::resolve(PointRequest& request, const v1::Settings& point,
                                                   std::uint32_t group, const SecurityLevel& security) {
  v1::Settings& settings = request.settings;
  const HostRange used = hosts_of_group(point, group);
  settings.set_middleware(middleware_name(request, used));
  // The first host resolves for all, and the main group's program is that of the servers too.
  std::vector<const v1::Host*> hosts{&hosts_.front()};
  for (const HostRange range : {used, group == 0 && has_servers(settings) ? hosts_of_servers(point) : used}) {
    for (const v1::Host& host : hosts_ | std::views::drop(range.first) | std::views::take(range.count)) {
      hosts.push_back(&host);
    }
  }
  const auto [program, absent] = program_of_distro(settings.middleware(), settings.ros_distro(), hosts);
  middlewares_.insert(program);
  if (settings.has_app()) {
    settings.set_qos("default");
  } else if (!settings.has_qos()) {
    settings.set_qos(usual_qos(point, hosts_.front().testapps().at(settings.middleware())));
  }
  const std::vector<std::string> profiles{"benchmark", "default"};
  const bool built_in = std::ranges::find(profiles, fold(settings.qos())) != profiles.end();
  v1::Configuration configuration;
  if (built_in) {
    settings.set_qos(fold(settings.qos()));
  }
  configuration.set_profile(settings.qos());
  copy_tuning(settings, *configuration.mutable_tuning());
  if (v1::Tuning& tuning = *configuration.mutable_tuning();
      mechanism_of(tuning.discovery()) != tuning.discovery()) {
    tuning.set_discovery(mechanism_of(tuning.discovery()));
    tuning.clear_servers();
  }
  configuration.set_any_interface(has_own_wiring(point));
  if (!has_computers(point)) {
    configuration.mutable_tuning()->clear_interfaces();
  }
  configuration.set_automatic_ids(settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO);
  configuration.set_secure(security.governance.has_value());
  configuration.set_protection(security.protection);
  configuration.set_shares_process(settings.participants_per_process() > 1);
  configuration.set_quiet_ns(to_duration(settings.quiet_time()).count());
  configuration.set_launcher(is_launcher(settings));
  if (!settings.has_app() && (settings.has_ros_distro() || settings.has_endpoint_interval())) {
    v1::Ros& ros = *configuration.mutable_ros();
    ros.set_distro(settings.ros_distro());
    ros.set_endpoint_interval_ns(to_duration(settings.endpoint_interval()).count());
    ros.set_long_gids(has_distro(point, v1::ROS_DISTRO_HUMBLE));
  }
  if (is_exchange(settings.test())) {
    // Two participants need no multicast, which not every network has.
    configuration.mutable_tuning()->set_discovery(v1::DISCOVERY_UNICAST);
    *configuration.mutable_exchange() = exchange_qos(settings);
  }

  auto& resolved = resolved_[{program + absent, configuration.SerializeAsString()}];
  if (resolved) {
    return resolved;
  }
  if (!hosts_.front().testapps().at(settings.middleware()).absent().empty()) {
    resolved = std::make_shared<Resolved>(Resolved{settings.middleware(), configuration});
    return resolved;
  }
  const std::filesystem::path file =
      built_in ? settings.qos() : request.locate("qos", settings.qos()).string();
  if (!built_in) {
    if (std::error_code ignored; !std::filesystem::exists(file, ignored) && !file.has_extension()) {
      throw bad_input(request.origin("qos"),
                      "qos: " + quote(settings.qos()) + " is neither a profile nor a file",
                      suggestion(settings.qos(), profiles));
    }
    configuration.set_qos_xml(read_user_file(file, request.origin("qos")));
  }
  v1::Resolution resolution = resolver_(program, configuration);
  if (!absent.empty()) {  // What another release cannot do says nothing of the distro's
    if (resolution.has_refusal()) {
      configuration.set_profile("default");
      resolution = resolver_(program, configuration);
    }
    resolution.clear_unsupported();
    resolution.clear_known_limit();
    resolution.clear_discovers_by_shared_memory();
  }
  resolved = std::make_shared<Resolved>(Resolved{program, configuration, std::move(resolution), absent});
  if (const auto& refusal = resolved->resolution.refusal(); resolved->resolution.has_refusal()) {
    throw bad_input({file.string(), refusal.line()}, refusal.cause(), refusal.hint());
  }
  return resolved;
}

std::vector<v1::Notice> Libraries::warnings() const {
  std::vector<v1::Notice> found;
  const auto& first = hosts_.front().testapps();
  for (const std::string& name : middlewares_) {
    for (const std::string& other : middlewares_) {
      if (name < other && same_build(first.at(name).library(), first.at(other).library())) {
        found.push_back(notice("same-builds", name, other, first.at(name).library().vendor(),
                               first.at(name).library().version()));
      }
    }
    for (const v1::Host& host : hosts_) {
      const auto there = host.testapps().find(name);
      if (there != host.testapps().end() && there->second.absent().empty() &&
          first.at(name).absent().empty() && !is_port(host, hosts_.front(), name) &&
          !same_build(there->second.library(), first.at(name).library())) {
        found.push_back(notice("builds-differ", name, host.name(), there->second.library().version(),
                               hosts_.front().name()));
      }
    }
  }
  return found;
}

}  // namespace discobench
