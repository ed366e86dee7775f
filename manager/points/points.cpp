#include "manager/points/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/program/program.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/plan/crowd.hpp"
#include "manager/points/domains.hpp"
#include "manager/points/notes.hpp"
#include "manager/points/refusals.hpp"
#include "manager/points/values/apps.hpp"
#include "manager/points/values/defaults.hpp"
#include "manager/points/values/distros.hpp"
#include "manager/points/values/exchange.hpp"
#include "manager/points/values/hosts.hpp"
#include "manager/points/values/layouts.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

void drop_idle_keys(PointRequest& request, const SecurityLevel& security) {
  v1::Settings& settings = request.settings;
  settings.set_security(security.name);
  if (!security.governance) {
    settings.clear_identity();
    settings.clear_key_agreement();
  }
  if (settings.participants_per_process() <= 1) {
    settings.clear_in_process_shortcut();
  }
}

/// Each key that was given gets its value in force, which empties one that turned out not to apply.
void take_values(v1::Settings& given, const v1::Settings& in_force, const std::vector<const Field*>& keys) {
  for (const Field* key : keys) {
    if (value_of(given, key) != Value{}) {
      assign(given, key, value_of(in_force, key));
    }
  }
}

/// A group keeps the keys that it gave, and gains those in which it turns out to differ from the campaign.
void complete_group(v1::Settings& group, const v1::Settings& whole, const v1::Settings& campaign) {
  copy_layout(whole, group, campaign);
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    const Value value = value_of(whole, key);
    const bool differs = value != value_of(campaign, key) && rules_of(key).models() == v1::Key::NOTHING &&
                         key->name() != "hosts";
    const bool is_not_inherited =
        key->name() == "participants" || key->name() == "robots" || key->name() == "uplink";
    if (rules_of(key).in_groups() && (value_of(group, key) != Value{} || differs || is_not_inherited)) {
      assign(group, key, value);
    }
  }
}

/// These follow from other keys, so they are an axis only where they were given.
v1::Settings without_derived_defaults(const PointRequest& request) {
  v1::Settings asked = request.settings;
  for (const char* key : {"qos", "participant_ids", "pin_cpu", "placement", "composition", "ros_endpoints",
                          "endpoint_interval", "uplink", "data", "routed"}) {
    if (!request.origins.contains(key)) {
      assign(asked, find_key(key), {});
    }
  }
  return asked;
}

class PointResolver {
 public:
  PointResolver(const std::vector<v1::Host>& hosts, const Resolver& resolver, bool carries_frames)
      : hosts_(with_absent_middlewares(hosts)),
        libraries_(hosts_, resolver),
        carries_frames_(carries_frames) {
    campaign_.record.mutable_hosts()->Assign(hosts.begin(), hosts.end());
  }

  void add(PointRequest request) {
    left_out_.insert(request.left_out.begin(), request.left_out.end());
    campaign_.file = request.campaign_file.string();
    v1::Point point;
    PointSetup setup = complete(request, point);
    v1::Settings& in_force = *point.mutable_settings();
    if (!seen_.insert(in_force.SerializeAsString()).second) {
      return;
    }
    take_values(request.settings, in_force, keys_in({&request.settings}));
    asked_.push_back(without_derived_defaults(request));
    // A campaign that gives a period longer than `idle` wants the traffic between two announcements.
    const bool between_announcements =
        request.origins.contains("announcement_period") && in_force.idle() < in_force.announcement_period();
    if (const double span = whole_idle_periods_s(in_force);
        span > in_force.idle() && !between_announcements) {
      in_force.set_idle_span(span);
    }
    point.set_id(campaign_.record.points_size() + 1);
    describe_groups(point, setup);
    note_programs(point, request, setup);
    if (const std::optional<v1::Notice> reason = reason_to_skip(point, request, setup)) {
      skip(point, *reason);
    } else {
      note_use_of_keys(request, in_force);
      add_notes(point, setup, hosts_, request.goals->search ? &*request.goals->search : nullptr);
    }
    if (const std::optional<Governance>& governance = setup.security->governance) {
      attach(point, "Governance " + setup.security->name, governance->xml);
    }
    *campaign_.record.add_points() = std::move(point);
    campaign_.setups.push_back(std::move(setup));
  }

  ResolvedCampaign finish() {
    for (const auto& [scenario, fault] : scenario_faults_) {
      if (fault) {
        throw Refused(*fault);
      }
    }
    choose_axes(campaign_.record, asked_);
    for (const v1::Notice& warning : libraries_.warnings()) {
      add_notice(campaign_.record, warning);
    }
    for (const std::string& key : left_out_) {
      add_notice(campaign_.record, notice("key-left-out", key, spelling(asked_.front().test())));
    }
    for (const auto& [key, used] : key_used_) {
      if (!used) {
        add_notice(campaign_.record, notice("key-unused", key, rules_of(find_key(key)).depends_on()));
      }
    }
    campaign_.record.set_name(asked_.front().name());
    return std::move(campaign_);
  }

 private:
  /// Of those that the user gave, and that apply only beside some values of another.
  void note_use_of_keys(const PointRequest& request, const v1::Settings& in_force) {
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      if (!request.origins.contains(key->name())) {
        continue;
      }
      const v1::Key& rules = rules_of(key);
      if (!rules.depends_on().empty() && applies(rules.only(), in_force.test())) {
        key_used_[key->name()] |= v1::Settings::GetReflection()->HasField(in_force, key->declared()) ||
                                  (rules.in_groups() && !in_force.groups().empty());
      }
    }
  }

  /// Fills in the keys that depend on the lab, its libraries and the user's files, and gives the point the
  /// values in force.
  PointSetup complete(PointRequest& request, v1::Point& point) {
    v1::Settings& settings = request.settings;
    const bool exchange = is_exchange(settings.test());
    if (exchange) {
      complete_exchange_hosts(settings, hosts_);
    } else {
      complete_apps(request, hosts_.front());
    }
    if (!exchange && !settings.has_participant_ids()) {
      settings.set_participant_ids(usual_participant_ids(settings));
    }
    std::vector<PointRequest> groups;
    for (std::uint32_t group = 1; group < group_count(settings); ++group) {
      groups.push_back(request_of_group(request, group));
    }
    const auto fleet = fleet_of(request, nullptr);
    take_free_hosts(settings, static_cast<std::uint32_t>(hosts_.size()));
    PointSetup setup{
        .security = security_level(request),
        .size_origin = request.origin(exchange ? "sample_size" : largest_crowd(settings).key),
        .domain_origin = settings.has_domain() ? std::optional(request.origin("domain")) : std::nullopt};
    setup.groups.push_back(resolve(request, settings, 0, fleet, *setup.security));
    const v1::Resolution& resolution = setup.groups.front().resolved->resolution;
    if (!resolution.keeps_to_one_host().empty() && keep_to_one_host(request)) {
      add_notice(point, notice("one-host", resolution.keeps_to_one_host()));
    }
    if (exchange && !settings.has_pin_cpu()) {
      settings.set_pin_cpu(competes_for_cores(settings, hosts_));
    }
    v1::Settings& in_force = *point.mutable_settings() = values_in_force(settings, resolution);
    setup.servers = resolve_servers(request, in_force, setup);
    const auto hubs_of = [](const v1::Settings& own) {
      return own.discovery() == v1::DISCOVERY_HUB ? own.servers() : 0;
    };
    const auto note_loopback = [&](v1::Settings& own, const GroupSetup& group) {
      if (group.resolved->resolution.shape().keeps_to_loopback() && setup.servers &&
          !setup.servers->resolution.shape().brokers()) {
        own.set_keeps_to_loopback(true);
      }
    };
    note_loopback(in_force, setup.groups.front());
    std::uint32_t hubs = hubs_of(in_force);
    for (int place = 0; PointRequest & group : groups) {
      const auto own_fleet = fleet_of(group, &request);
      const GroupSetup& own =
          setup.groups.emplace_back(resolve(group, settings, place + 1, own_fleet, *setup.security));
      take_resolution(group.settings, own.resolved->resolution, in_force);
      note_loopback(group.settings, own);
      hubs = std::max(hubs, hubs_of(group.settings));
      complete_group(*in_force.mutable_groups(place++), group.settings, in_force);
    }
    complete_servers(in_force, hubs);
    return setup;
  }

  /// Null where the servers have the main group's program and QoS. Fills in `router_qos`.
  std::shared_ptr<const Resolved> resolve_servers(const PointRequest& request, v1::Settings& in_force,
                                                  const PointSetup& setup) {
    const bool are_routers = !hosts_.front().testapps().at(in_force.middleware()).protocol().empty();
    in_force.clear_router_qos();
    if (!has_servers(in_force) || (!in_force.has_app() && !are_routers)) {
      return nullptr;
    }
    PointRequest servers = request;
    v1::Settings& own = servers.settings;
    if (in_force.has_app()) {
      own.clear_app();
      own.clear_robots();
      own.set_middleware("fastdds");
      own.set_qos("default");
      return libraries_.resolve(servers, request.settings, 0, *setup.security);
    }
    const Resolved& sessions = *setup.groups.front().resolved;
    if (own.has_router_qos()) {
      own.set_qos(own.router_qos());
      servers.origins["qos"] = request.origin("router_qos");
    } else if (sessions.configuration.has_qos_xml() && !sessions.resolution.shape().is_routers()) {
      own.set_qos("benchmark");
    }
    const auto routers = libraries_.resolve(servers, request.settings, 0, *setup.security);
    in_force.set_router_qos(own.qos());
    if (routers->configuration.has_qos_xml()) {
      in_force.set_routers_called(routers->resolution.shape().hosts_listed());
    }
    return routers;
  }

  /// Holds the point against the table, and tries its plan, which gives it its domain, its footprint and its
  /// successors.
  std::optional<v1::Notice> reason_to_skip(v1::Point& point, const PointRequest& request, PointSetup& setup) {
    if (auto reason = check_in_force(request, point, setup, hosts_, carries_frames_)) {
      return reason;
    }
    campaign_.domains.merge(
        refusing_as("domain-unusable", request, [&] { return choose_domain(point, setup, hosts_, {}); }));
    if (is_exchange(point.settings().test())) {
      setup.security->check_topics(2);
    } else {
      check_endpoints(point.settings(), request, setup);
    }
    if (auto reason = try_scenario(point, request, setup)) {
      return reason;
    }
    return check_plannable(request, point, setup, hosts_, carries_frames_);
  }

  std::shared_ptr<const TopologyFile> fleet_of(PointRequest& request, const PointRequest* campaign) {
    return refusing_as("topology-unplannable", request, [&] { return fleets_.complete(request, campaign); });
  }

  std::shared_ptr<const SecurityLevel> security_level(const PointRequest& request) {
    auto& level = levels_[request.settings.security()];
    if (!level) {
      level = std::make_shared<SecurityLevel>(read_security_level(request));
    }
    return level;
  }

  /// `request` is that of the point's group at this place.
  GroupSetup resolve(PointRequest& request, const v1::Settings& point, std::uint32_t place,
                     const std::shared_ptr<const TopologyFile>& fleet, const SecurityLevel& security) {
    drop_idle_keys(request, security);
    const auto resolved = libraries_.resolve(request, point, place, security);
    return {resolved, fleet ? fleets_.specialise(*fleet, resolved->resolution) : nullptr};
  }

  static v1::Settings values_in_force(v1::Settings settings, const v1::Resolution& resolution) {
    take_resolution(settings, resolution, settings);
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      if (!applies(rules_of(key).only(), settings.test())) {
        assign(settings, key, {});
      }
    }
    if (!is_exchange(settings.test())) {
      complete_workload(settings);
    }
    return settings;
  }

  /// Their libraries and documents.
  void describe_groups(v1::Point& point, const PointSetup& setup) {
    for (std::uint32_t place = 0; place < setup.groups.size(); ++place) {
      const GroupSetup& group = setup.groups[place];
      const v1::Settings own = settings_of_group(point.settings(), place);
      const v1::Library& loaded = hosts_.front().testapps().at(group.resolved->middleware).library();
      *(place == 0 ? point.mutable_library() : point.add_group_libraries()) =
          group.resolved->release_absent.empty() ? loaded
                                                 : library_of_distro(loaded.vendor(), own.ros_distro());
      const std::string whose = place == 0 ? "" : " in " + own.name();
      if (place == 0 || group.resolved != setup.groups.front().resolved) {
        attach(point, "QoS " + own.qos() + " on " + own.middleware() + whose,
               group.resolved->resolution.effective_qos());
      }
      if (place == 0 && own.has_router_qos() && setup.servers != group.resolved) {
        attach(point, "QoS " + own.router_qos() + " of the routers",
               setup.servers->resolution.effective_qos());
      }
      if (group.fleet) {
        attach(point, "Topology " + own.topology() + whose, printable(group.fleet->text));
      }
    }
  }

  /// Also works out the footprint: the largest of any group, with what the topologies' endpoints cost.
  void check_endpoints(const v1::Settings& settings, const PointRequest& request, PointSetup& setup) {
    if (!counts_robots(settings)) {
      setup.security->check_topics(topics_in_largest_domain(settings));
    }
    const std::uint64_t endpoints = refusing_as("topology-unplannable", request, [&] {
      return fleets_.check(settings, setup.groups, *setup.security);
    });
    setup.fleet_endpoints = endpoints;
    for (const GroupSetup& group : setup.groups) {
      v1::Resolution::Footprint own = group.resolved->resolution.footprint();
      own.set_memory_bytes(own.memory_bytes() + (endpoints * own.memory_bytes_per_endpoint()));
      if (own.memory_bytes() > setup.footprint.memory_bytes() || &group == setup.groups.data()) {
        setup.footprint = own;
      }
    }
  }

  /// A point that lacks a target is skipped, as long as some point can play the scenario.
  std::optional<v1::Notice> try_scenario(v1::Point& point, const PointRequest& request,
                                         const PointSetup& setup) {
    const SecurityLevel& security = *setup.security;
    v1::Settings& settings = *point.mutable_settings();
    if (settings.steps().empty() && !settings.has_probe_interval()) {
      return std::nullopt;
    }
    for (const char* topic : probe_topics) {
      if (settings.has_probe_interval() && security.governance) {
        security.check_topic(topic);
      }
    }
    std::string text;
    for (const v1::Step& step : settings.steps()) {
      text += describe(step) + (step.times() > 1 ? fmt::format(", {} times\n", step.times()) : "\n");
    }
    attach(point, "Scenario " + settings.scenario(), text);
    try {
      const Plan plan = setup.plan(settings, hosts_);
      settings.set_successors(0);
      for (const v1::Domain& domain : plan.domains) {
        settings.set_successors(settings.successors() + domain.successors());
      }
      note_scenario(point, plan, hosts_);
      scenario_faults_[settings.scenario()].reset();
      return std::nullopt;
    } catch (const BadKey& error) {
      scenario_faults_.emplace(settings.scenario(),
                               planners_refusal("scenario-unplayable", request.origin(error.key), error));
      return planners_skip("scenario-unplayable", error);
    }
  }

  void attach(v1::Point& point, const std::string& name, const std::string& text) {
    if (text.empty()) {
      return;
    }
    const auto [entry, added] = documents_.emplace(std::pair(name, text), campaign_.record.documents_size());
    if (added) {
      v1::Campaign::Document& document = *campaign_.record.add_documents();
      document.set_name(name);
      document.set_text(text);
    }
    point.add_documents(entry->second);
  }

  const std::vector<v1::Host> hosts_;
  Libraries libraries_;
  bool carries_frames_;
  ResolvedCampaign campaign_;
  std::vector<v1::Settings> asked_;
  std::set<std::string> seen_;
  std::set<std::string> left_out_;
  std::map<std::string, bool> key_used_;
  Fleets fleets_;
  std::map<std::string, std::optional<Refused>> scenario_faults_;  // The first, until a point can play it
  std::map<std::string, std::shared_ptr<const SecurityLevel>> levels_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> documents_;
};

}  // namespace

ResolvedCampaign resolve_campaign(const std::vector<PointRequest>& requests,
                                  const std::vector<v1::Host>& hosts, const Resolver& resolver,
                                  bool carries_frames) {
  PointResolver points(hosts, resolver, carries_frames);
  for (const PointRequest& request : requests) {
    check_interrupt();
    points.add(request);
  }
  return points.finish();
}

}  // namespace discobench
