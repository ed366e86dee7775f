#include "manager/points/points.hpp"

#include <fmt/format.h>
#include <cmath>

#include "common/text.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/model.hpp"
#include "manager/points/defaults.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr double benchmark_lease_s = 200;

void add_once(google::protobuf::RepeatedPtrField<std::string>& texts, const v1::Settings& settings,
              std::uint32_t group, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) {
    *texts.Add() = about_group(settings, group, text);
  }
}

void note_group(v1::Point& point, const PointSetup& setup, std::uint32_t group, const v1::Host& host) {
  const v1::Settings& settings = point.settings();
  const v1::Settings own = settings_of_group(settings, group);
  const v1::Resolution& resolution = setup.groups[group].resolved->resolution;
  const auto note = [&](const std::string& text) {
    add_once(*point.mutable_overrides(), settings, group, text);
  };
  const bool automatic = settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO;
  if (const std::string ceiling = past_host_ceiling(settings, group, resolution); !ceiling.empty()) {
    note(ceiling + (automatic ? ": `participant_ids: auto` leaves that ceiling in place"
                              : ": assigned ids raise that ceiling, which your own system would hit"));
  }
  if (!automatic && host.testapps().at(own.middleware()).protocol().empty()) {
    note("participant ids and ports are assigned by the plan");
  }
  if (!automatic && resolution.ports_probed() > most_on_a_host(settings, group) && own.qos() != "benchmark") {
    note(
        fmt::format("announcements go only to the ports in use; your own system announces to {} ports of "
                    "each peer, and sends more: `participant_ids: auto` measures that",
                    resolution.ports_probed()));
  }
  if (own.participants_per_process() > 1) {
    note(std::string("participants share processes, with the library's in-process short cut ") +
         (own.in_process_shortcut() ? "on" : "off") +
         ": bytes, CPU time and memory are those of a whole process");
  }
  if (own.transport() == v1::TRANSPORT_UDP4_PLUS_SHM) {
    const bool altered = settings.loss() > 0 || setup.security->protection != v1::PROTECTION_NONE;
    add_once(*point.mutable_warnings(), settings, group,
             std::string("the participants' bytes and packets leave out what goes through shared memory") +
                 (altered ? ", which `loss` and a pre-shared key do not reach either" : ""));
  }
}

void note_discovery(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  if (const std::uint32_t gain = lay_out(settings, hosts, setup.security->domains()).port_gain;
      gain != port::usual_domain_gain) {
    point.add_overrides(
        fmt::format("domains are {} ports apart, not {}, to fit them below the ephemeral ports", gain,
                    port::usual_domain_gain));
  }
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    note_group(point, setup, group, hosts.front());
  }
  if (settings.transport() == v1::TRANSPORT_TCP) {
    point.add_overrides(
        std::string("over TCP, a participant's bytes leave out acknowledgements and retransmissions") +
        (settings.has_probe_interval() ? ", and include the probe's" : "") +
        ": `network_bytes` is the figure to compare with UDP");
  }
  if (settings.transport() == v1::TRANSPORT_TCP && has_servers(settings)) {
    point.add_overrides(
        "the servers start 0.3 s ahead of the participants, so that no connection is refused");
  }
  if (has_any_app(settings)) {
    point.add_overrides("`participant_ids` is auto for all, since an app takes any port that is free");
  }
  if (is_by_wire(settings)) {
    point.add_warnings(
        "completion is read from the wire: it is the arrival of the last announcement, and not the library's "
        "last match");
  }
  if (setup.groups.front().resolved->resolution.keeps_to_one_host().empty() && !settings.has_app()) {
    point.add_overrides("traffic is bound to one address of the lab's interface");
  }
  if (settings.discovery() == v1::DISCOVERY_UNICAST && all_joining(settings) > 0) {
    point.add_overrides(
        "the peer lists hold the late joiners from the start, so the others announce to them, and send more, "
        "before anyone joins");
  }
  if (settings.has_idle_span()) {
    point.add_overrides(
        fmt::format("the idle time is rounded up to {} s, in whole periods of the announcements",
                    format_number(settings.idle_span())));
  } else if (settings.idle() > 0 && settings.idle() < settings.announcement_period()) {
    point.add_warnings(
        "`idle` is shorter than `announcement_period`, so the idle rates depend on whether an announcement "
        "falls within it: make it several periods long");
  }
  const auto is_silent = [](const v1::Step& step) {
    return step.action() == v1::STEP_ACTION_CRASH || step.action() == v1::STEP_ACTION_OUTAGE;
  };
  if (settings.qos() == "benchmark" && settings.lease() == benchmark_lease_s &&
      std::ranges::any_of(settings.steps(), is_silent)) {
    point.add_warnings(
        "`qos: benchmark` has a lease of 200 s, and no crash or outage is noticed sooner: for your own "
        "system's, leave `qos` out, or give your QoS file or `lease`");
  }
  if (is_crowded(settings, hosts) && !is_modelled(settings) && !has_links(settings)) {
    point.add_overrides(
        "participants run at a lower priority than other programs, since so many share a machine");
  }
}

void note_domains_in_files(v1::Point& point, const PointSetup& setup) {
  const v1::Settings& settings = point.settings();
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    if (const v1::Resolution& resolution = setup.groups[group].resolved->resolution;
        resolution.has_domain_in_file() && resolution.domain_in_file() != settings.domain()) {
      add_once(*point.mutable_overrides(), settings, group,
               fmt::format("{} names domain {}, and its settings are measured in domain {}",
                           settings_of_group(settings, group).qos(), resolution.domain_in_file(),
                           settings.domain()));
    }
  }
}

void note_model(v1::Point& point, const v1::Host& machine) {
  const v1::Settings& settings = point.settings();
  if (is_modelled(settings) && settings.slowdown() > 0 &&
      settings.slowdown() < slowdown_at_full_load(settings, machine)) {
    point.add_warnings(
        "at this `slowdown` the machine cannot supply all modelled cores at once, and a shortage of under "
        "0.1 s goes unnoticed: raise it, or use `auto`");
  }
  if (is_modelled(settings) && settings.has_identity()) {
    point.add_warnings(
        "a modelled secure time can be a second off, as a real lab may resend other handshakes than the "
        "model");
  }
  if (has_links(settings) && all_hosts(settings) == 1) {
    point.add_warnings("all participants are on one host, so none of their traffic crosses a link");
  }
  if (has_links(settings) && !is_modelled(settings)) {
    point.add_overrides(
        "participants run at a lower priority than other programs, so that the links keep time");
  }
}

void warn_about_placement(v1::Point& point, std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  if (!settings.pin_cpu() && competes_for_cores(settings, hosts)) {
    point.add_warnings(
        "both sides share one machine, where the latency depends on which cores the kernel gives them: "
        "`pin_cpu: true` fixes those");
  }
}

}  // namespace

void add_scenario_notes(v1::Point& point, const Plan& sketch, std::span<const v1::Host> hosts) {
  std::vector<std::string> ends;
  for (const PlannedParticipant& one : sketch.participants) {
    if (one.participant.has_probe()) {
      ends.push_back(hosts[one.host].name());
    }
  }
  if (!ends.empty()) {
    std::ranges::sort(ends);
    point.add_overrides(
        "the probe runs between participants on " + join(ends, " and ") +
        ", which no step ends; the discovery of its four endpoints, and its CPU time, are in the figures");
  }
  for (const PlannedStep& step : sketch.steps) {
    const auto servers = std::ranges::count_if(step.victims, [&](std::uint32_t process) {
      return sketch.participants[sketch.processes[process].front()].participant.server();
    });
    const v1::Step& line = step_of(point.settings(), step.cycle);
    if (step.cycle.number == 1 && servers > 0 && servers < std::ssize(step.victims) &&
        !fold(line.name()).starts_with("server") && !point.settings().server_on_each_host()) {
      point.add_warnings(
          "`" + describe(line) +
          "` hits a discovery server too, which stands on the same host: `servers_on` moves it");
    }
  }
}

void add_notes(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts,
               const v1::Search* search) {
  const v1::Settings& settings = point.settings();
  if (!is_exchange(settings.test())) {
    note_discovery(point, setup, hosts);
  }
  if (const v1::Protection protection = setup.security->protection; protection != v1::PROTECTION_NONE) {
    point.add_overrides(fmt::format("discobench's wire tap, not {}, does the {} with the pre-shared key",
                                    point.library().vendor(),
                                    protection == v1::PROTECTION_HMAC ? "signing" : "encrypting"));
  }
  note_domains_in_files(point, setup);
  note_model(point, hosts.front());
  warn_about_placement(point, hosts);
  if (search != nullptr && settings.stagger() > 0) {
    point.add_warnings(fmt::format(
        "the first participants wait for the last, so `stagger` alone uses up the search's budget at {:.0f} "
        "participants",
        ((std::floor(search->budget_s() / settings.stagger() + 1e-9) + 1) *
         settings.participants_per_process()) +
            1));
  }
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    for (v1::Obstacle& obstacle : find_obstacles(settings, group, setup.groups[group].resolved->resolution,
                                                 [&] { return setup.plan(settings, hosts); })) {
      if (std::ranges::count(point.obstacles(), obstacle.evidence(), &v1::Obstacle::evidence) == 0) {
        obstacle.set_evidence(about_group(settings, group, obstacle.evidence()));
        point.add_warnings(obstacle.evidence() + ", so expect a stall: " + obstacle.remedy());
        *point.add_obstacles() = std::move(obstacle);
      }
    }
  }
}

}  // namespace discobench
