#include "manager/points/notes.hpp"

#include <algorithm>
#include <cmath>

#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/plan/caveats.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/obstacles.hpp"
#include "manager/plan/placement.hpp"
#include "manager/plan/starts.hpp"
#include "manager/points/values/defaults.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

constexpr double benchmark_lease_s = 200;

void note_if(bool condition, v1::Point& point, const v1::Notice& note) {
  if (condition) {
    add_notice(point, note);
  }
}

/// What holds for the main group too is not said again.
void note_for_group(v1::Point& point, std::uint32_t group, const v1::Notice& note) {
  note_if(std::ranges::count(point.notices(), note.text(), &v1::Notice::text) == 0, point,
          about_group(point.settings(), group, note));
}

void note_group(v1::Point& point, const PointSetup& setup, std::uint32_t group, const v1::Host& host) {
  const v1::Settings& settings = point.settings();
  const v1::Settings own = settings_of_group(settings, group);
  const v1::Resolution& resolution = setup.groups[group].resolved->resolution;
  const bool automatic = settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO;
  if (const std::string ceiling = past_host_ceiling(settings, group, resolution); !ceiling.empty()) {
    note_for_group(point, group,
                   automatic ? notice("ceiling-kept", ceiling) : notice("ceiling-raised", ceiling));
  }
  if (!automatic && host.testapps().at(own.middleware()).protocol().empty()) {
    note_for_group(point, group, notice("assigned-ids"));
  }
  if (!automatic && resolution.ports_probed() > most_on_a_host(settings, group) && own.qos() != "benchmark") {
    note_for_group(point, group, notice("fewer-ports-probed", resolution.ports_probed()));
  }
  if (const std::uint32_t listed = resolution.shape().hosts_listed();
      own.discovery() == v1::DISCOVERY_UNICAST && listed > 0 && listed < site_hosts(settings)) {
    note_for_group(point, group, notice("list-completed", listed));
  }
  if (const auto& file = setup.groups[group].fleet; file && !file->topology.unused_keys.empty()) {
    const std::set<std::string>& keys = file->topology.unused_keys;
    note_for_group(point, group,
                   notice("topology-keys-unused", own.topology(), join({keys.begin(), keys.end()}, ", ")));
  }
  if (own.participants_per_process() > 1) {
    note_for_group(point, group, notice("shared-processes", own.in_process_shortcut() ? "on" : "off"));
  }
  if (own.transport() == v1::TRANSPORT_UDP4_PLUS_SHM) {
    const bool altered = settings.loss() > 0 || setup.security->protection != v1::PROTECTION_NONE;
    note_for_group(point, group, notice("shared-memory-unseen", altered));
  }
}

void note_discovery(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  const std::uint32_t gain = lay_out_ports(settings, hosts, setup.security->domains()).port_gain;
  note_if(gain != port::usual_domain_gain, point, notice("port-spacing", gain, port::usual_domain_gain));
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    note_group(point, setup, group, hosts.front());
  }
  const bool over_tcp = is_tcp(settings.transport());
  note_if(over_tcp, point, notice("tcp-bytes", settings.has_probe_interval()));
  const double lead_s = servers_lead(settings).seconds();
  note_if(lead_s > 0, point, notice("servers-first", lead_s));
  if (settings.has_app() && setup.servers && setup.servers->release_absent.empty()) {
    const v1::Library& library = hosts.front().testapps().at(setup.servers->middleware).library();
    add_notice(point, notice("servers-for-app", library.vendor(), library.version()));
  }
  note_if(has_any_app(settings), point, notice("automatic-ids"));
  note_if(is_by_wire(settings), point, notice("completion-by-wire"));
  note_if(is_by_wire(settings) && settings.power_on() > 0, point, notice("waits-by-wire"));
  note_if(setup.groups.front().resolved->resolution.keeps_to_one_host().empty() && !settings.has_app() &&
              !has_own_wiring(settings),
          point, notice("one-address"));
  note_if(mechanism_of(settings.discovery()) == v1::DISCOVERY_UNICAST && all_joining(settings) > 0, point,
          notice("joiners-listed"));
  note_if(settings.has_idle_span(), point, notice("idle-rounded", settings.idle_span()));
  note_if(
      !settings.has_idle_span() && settings.idle() > 0 && settings.idle() < settings.announcement_period(),
      point, notice("short-idle"));
  const auto is_silent = [](const v1::Step& step) {
    return step.action() == v1::STEP_ACTION_CRASH || is_network_fault(step.action());
  };
  note_if(settings.qos() == "benchmark" && settings.lease() == benchmark_lease_s &&
              std::ranges::any_of(settings.steps(), is_silent),
          point, notice("long-lease"));
  note_if(is_crowded(settings, hosts) && !is_modelled(settings) && !has_links(settings), point,
          notice("priority-for-crowd"));
}

void note_batches(v1::Point& point, const v1::Resolution& resolution) {
  if (exchange_qos(point.settings()).batch() == 0) {
    add_notice(point, notice("batch-too-small"));
    return;
  }
  point.set_batched_by(resolution.packs_batches() ? "application" : "library");
  note_if(resolution.packs_batches(), point, notice("application-batches", point.library().vendor()));
}

void note_model(v1::Point& point) {
  const v1::Settings& settings = point.settings();
  note_if(models_handshakes(settings), point, notice("modelled-handshakes"));
  note_if(has_links(settings) && all_hosts(settings) == 1, point, notice("links-unused"));
  note_if(has_links(settings) && !is_modelled(settings), point, notice("priority-for-links"));
  for (const v1::Settings& group : settings.groups()) {
    note_if(settings.has_wifi() && group.has_link_rate() && !group.has_wifi(), point,
            notice("wired-group", group.name()));
  }
}

void note_obstacles(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  std::vector<std::pair<std::uint32_t, const Resolved*>> programs;
  for (const GroupSetup& group : setup.groups) {
    programs.emplace_back(programs.size(), group.resolved.get());
  }
  if (settings.has_router_qos()) {
    programs.emplace_back(0, setup.servers.get());
  }
  for (const auto& [group, program] : programs) {
    for (const v1::Resolution::Hazard& hazard : program->resolution.hazards()) {
      if (std::ranges::count(point.hazards(), hazard.evidence(), &v1::Resolution::Hazard::evidence) == 0) {
        *point.add_hazards() = hazard;
      }
    }
    for (v1::Obstacle& obstacle :
         find_obstacles(settings, group, program->resolution, [&] { return setup.plan(settings, hosts); })) {
      if (std::ranges::count(point.obstacles(), obstacle.evidence(), &v1::Obstacle::evidence) == 0) {
        const v1::Notice stall = notice("stall-expected", spelling(obstacle.cause()), obstacle.evidence());
        note_for_group(point, group, with_remedy_in_words(stall, obstacle.remedy()));
        obstacle.set_evidence(about_group(settings, group, obstacle.evidence()));
        *point.add_obstacles() = std::move(obstacle);
      }
    }
  }
}

void note_keys_missing_app(v1::Point& point, const PointRequest& request, const v1::Settings& own,
                           std::uint32_t group) {
  std::vector<std::string> keys{"qos"};
  std::ranges::transform(fields_of(v1::Tuning::descriptor()), std::back_inserter(keys), &Field::name);
  std::erase(keys, "transport");
  std::erase_if(keys, [&](const std::string& key) {
    return key == "discovery" ? own.has_discovery()
                              : has_servers(own) && (key == "servers" || key == "client");
  });
  for (const std::string& key : keys) {
    note_if(
        request.origins.contains(key) || (group > 0 && request.origins.contains(in_group(own.name(), key))),
        point, notice("key-misses-app", key, own.app()));
  }
}

}  // namespace

void note_programs(v1::Point& point, const PointRequest& request, const PointSetup& setup) {
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    for (const std::string& change : setup.groups[group].resolved->resolution.overrides()) {
      note_for_group(point, group, notice("library-override", change));
    }
    if (const v1::Settings own = settings_of_group(point.settings(), group); own.has_app()) {
      note_keys_missing_app(point, request, own, group);
    }
  }
  if (point.settings().has_router_qos() && setup.servers != setup.groups.front().resolved &&
      setup.servers->configuration.has_qos_xml()) {
    for (const std::string& change : setup.servers->resolution.overrides()) {
      add_notice(point, notice("library-override", "for the routers, " + change));
    }
  }
  if (const std::optional<Governance>& governance = setup.security->governance) {
    for (const std::string& change : governance->mended) {
      add_notice(point, notice("governance-mended", change));
    }
  }
}

void note_scenario(v1::Point& point, const Plan& plan, std::span<const v1::Host> hosts) {
  std::vector<std::string> ends;
  for (const PlannedParticipant& one : plan.participants) {
    if (one.participant.has_probe()) {
      ends.push_back(hosts[one.host].name());
    }
  }
  std::ranges::sort(ends);
  note_if(!ends.empty(), point, notice("probe-ends", join(ends, " and ")));
  for (const PlannedStep& step : plan.steps) {
    const auto servers = std::ranges::count_if(step.victims, [&](std::uint32_t process) {
      return plan.participants[plan.processes[process].front()].participant.server();
    });
    const v1::Step& line = step_of(point.settings(), step.cycle);
    if (step.cycle.number == 1 && servers > 0 && servers < std::ssize(step.victims) &&
        !fold(line.name()).starts_with("server") && !point.settings().server_on_each_host()) {
      add_notice(point, notice("step-hits-server", describe(line)));
    }
  }
}

void note_domain(v1::Point& point, const PointSetup& setup) {
  auto& notices = *point.mutable_notices();
  notices.erase(std::ranges::remove(notices, "domain-in-file", &v1::Notice::code).begin(), notices.end());
  const v1::Settings& settings = point.settings();
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    if (const v1::Resolution& resolution = setup.groups[group].resolved->resolution;
        resolution.has_domain_in_file() && resolution.domain_in_file() != settings.domain()) {
      note_for_group(point, group,
                     notice("domain-in-file", settings_of_group(settings, group).qos(),
                            resolution.domain_in_file(), settings.domain()));
    }
  }
}

void add_notes(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts,
               const v1::Search* search) {
  const v1::Settings& settings = point.settings();
  if (!is_exchange(settings.test())) {
    note_discovery(point, setup, hosts);
  }
  if (settings.batch() > 0) {
    note_batches(point, setup.groups.front().resolved->resolution);
  }
  const v1::Protection protection = setup.security->protection;
  note_if(protection != v1::PROTECTION_NONE, point,
          notice("tap-protects", point.library().vendor(),
                 protection == v1::PROTECTION_HMAC ? "signing" : "encrypting"));
  note_model(point);
  note_if(!settings.pin_cpu() && competes_for_cores(settings, hosts), point, notice("unpinned-latency"));
  if (search != nullptr && settings.stagger() > 0) {
    const double processes = std::floor((search->budget_s() / settings.stagger()) + 1e-9) + 1;
    add_notice(point, notice("stagger-uses-budget", (processes * settings.participants_per_process()) + 1));
  }
  note_obstacles(point, setup, hosts);
  // A search has too many points to plan, so its runs get these.
  if (search == nullptr && may_have_caveats(settings)) {
    for (const v1::Notice& caveat : caveats_of(setup.plan(settings, hosts), settings, hosts)) {
      add_notice(point, caveat);
    }
  }
}

}  // namespace discobench
