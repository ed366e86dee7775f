#include "manager/points/points.hpp"

#include <fmt/format.h>
#include <cmath>

#include "common/text.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/model.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

void note_discovery(v1::Point& point, const PointSetup& setup, const v1::Resolution& resolution,
                    std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  const bool automatic = settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO;
  if (const std::uint32_t gain = lay_out(settings, hosts, setup.security->domains()).port_gain;
      gain != port::usual_domain_gain) {
    point.add_overrides(
        fmt::format("domains are {} ports apart, not {}, to fit them below the ephemeral ports", gain,
                    port::usual_domain_gain));
  }
  if (const std::string ceiling = past_host_ceiling(settings, resolution); !ceiling.empty()) {
    point.add_overrides(ceiling +
                        (automatic ? ": `participant_ids: auto` leaves that ceiling in place"
                                   : ": assigned ids raise that ceiling, which your own system would hit"));
  }
  if (!automatic) {
    point.add_overrides("participant ids and ports are assigned by the plan");
  }
  if (!automatic &&
      resolution.ports_probed() > lay_out(settings, hosts, setup.security->domains()).most_on_a_host &&
      settings.qos() != "benchmark") {
    point.add_overrides(
        fmt::format("announcements go only to the ports in use; your own system announces to {} ports of "
                    "each peer, and sends "
                    "more: `participant_ids: auto` measures that",
                    resolution.ports_probed()));
  }
  if (resolution.keeps_to_one_host().empty()) {
    point.add_overrides("traffic is bound to one address of the lab's interface");
  }
  if (settings.discovery() == v1::DISCOVERY_UNICAST && settings.late_joiners() > 0) {
    point.add_overrides(
        "the peer lists hold the late joiners from the start, so the others announce to them, and send more, "
        "before anyone joins");
  }
  if (settings.idle() > 0 && settings.idle() < settings.announcement_period()) {
    point.add_warnings(
        "`idle` is shorter than `announcement_period`, so the idle rates depend on whether an announcement "
        "falls within it: make it several periods long");
  }
  if (is_crowded(settings, hosts) && !is_modelled(settings) && !has_links(settings)) {
    point.add_overrides(
        "participants run at a lower priority than other programs, since so many share a machine");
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
  if (has_links(settings) && settings.hosts() == 1) {
    point.add_warnings("all participants are on one host, so none of their traffic crosses a link");
  }
  if (has_links(settings) && !is_modelled(settings)) {
    point.add_overrides(
        "participants run at a lower priority than other programs, so that the links keep time");
  }
}

void warn_about_placement(v1::Point& point, std::span<const v1::Host> hosts) {
  const v1::Settings& settings = point.settings();
  if (settings.test() == v1::TEST_LATENCY && !settings.pin_cpu() && hosts[0].cores() > 1 &&
      settings.transport() != v1::TRANSPORT_INTRAPROCESS &&
      hosts[0].machine() == hosts[settings.hosts() - 1].machine()) {
    point.add_warnings(
        "both sides share one machine, where the latency depends on which cores the kernel gives them: "
        "`pin_cpu: true` fixes those");
  }
}

}  // namespace

void add_notes(v1::Point& point, const PointSetup& setup, const v1::Resolution& resolution,
               std::span<const v1::Host> hosts, const v1::Search* search) {
  const v1::Settings& settings = point.settings();
  if (!is_exchange(settings.test())) {
    note_discovery(point, setup, resolution, hosts);
  }
  if (const v1::Protection protection = setup.security->protection; protection != v1::PROTECTION_NONE) {
    point.add_overrides(fmt::format("discobench's wire tap, not {}, does the {} with the pre-shared key",
                                    point.library().vendor(),
                                    protection == v1::PROTECTION_HMAC ? "signing" : "encrypting"));
  }
  note_model(point, hosts.front());
  warn_about_placement(point, hosts);
  if (search != nullptr && settings.stagger() > 0) {
    point.add_warnings(fmt::format(
        "the first participants wait for the last, so `stagger` alone uses up the search's budget at {:.0f} "
        "participants",
        std::floor(search->budget_s() / settings.stagger() + 1e-9) + 2));
  }
  for (v1::Obstacle& obstacle :
       find_obstacles(settings, resolution, [&] { return setup.plan(settings, hosts); })) {
    point.add_warnings(obstacle.evidence() + ", so expect a stall: " + obstacle.remedy());
    *point.add_obstacles() = std::move(obstacle);
  }
}

}  // namespace discobench
