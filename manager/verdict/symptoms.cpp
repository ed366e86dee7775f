#include "manager/verdict/symptoms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/load.hpp"

namespace discobench {
namespace {

/// A pace at which the rest would take this many timeouts is a trickle, not progress.
constexpr double most_timeouts_left = 50;

/// The host at which `size` is largest, among those whose load meets the condition.
template <typename Size>
std::optional<std::pair<const v1::Host*, MachineLoad>> worst_host(const Facts& facts,
                                                                  bool (MachineLoad::*condition)() const,
                                                                  Size size) {
  std::optional<std::pair<const v1::Host*, MachineLoad>> worst;
  const std::vector<std::optional<MachineLoad>> loads = machine_loads(facts);
  for (std::size_t host = 0; host < loads.size(); ++host) {
    if (loads[host] && ((*loads[host]).*condition)() &&
        (!worst || size(*loads[host]) > size(worst->second))) {
      worst = {&facts.hosts[host], *loads[host]};
    }
  }
  return worst;
}

}  // namespace

std::optional<NoticedSymptom> kernel_drops(const Facts& facts, const v1::Run& run) {
  std::uint64_t dropped = 0;
  std::uint64_t arrived = 0;
  for (const v1::HostResult& host : run.hosts()) {
    dropped += host.udp_drops();
    arrived += host.udp_drops() + host.udp_packets_received();
  }
  if (dropped == 0) {
    return std::nullopt;
  }
  const v1::HostResult& worst = *std::ranges::max_element(run.hosts(), {}, &v1::HostResult::udp_drops);
  const double share = static_cast<double>(dropped) / static_cast<double>(arrived);
  const v1::Host& host = *std::ranges::find(facts.hosts, worst.host(), &v1::Host::name);
  return NoticedSymptom{
      share,
      notice("kernel-drops", dropped, 100 * share, worst.host(), worst.receive_buffer_granted_bytes()),
      {cures::larger_receive_buffer(facts.settings(), worst, host.rmem_max_bytes())}};
}

std::optional<NoticedSymptom> throttling(const Facts& facts) {
  const auto share = [](const MachineLoad& load) { return load.throttled_s / load.span_s; };
  const auto worst = worst_host(facts, &MachineLoad::throttled, share);
  if (!worst) {
    return std::nullopt;
  }
  const auto& [host, load] = *worst;
  return NoticedSymptom{
      share(load),
      notice("cpu-quota", host->cpu_quota_cores(), host->name(), load.throttled_s, load.span_s),
      {{"lift the CPU limit of the container, the job or the control group"}}};
}

std::optional<NoticedSymptom> other_load(const Facts& facts) {
  const auto percent = [](const MachineLoad& load) { return load.percent(load.other_cores); };
  const auto worst = worst_host(facts, &MachineLoad::disturbed_by_others, percent);
  if (!worst) {
    return std::nullopt;
  }
  return NoticedSymptom{percent(worst->second),
                        notice("other-load", percent(worst->second), worst->first->name()),
                        {{"stop the other programs"}}};
}

std::optional<NoticedSymptom> logged_hazard(const Facts& facts) {
  for (const v1::Resolution::Hazard& hazard : facts.point.hazards()) {
    std::uint64_t participants = 0;
    for (const v1::Observation::Host& host : facts.seen.hosts()) {
      for (const v1::LogGroup& group : host.report().log_groups()) {
        const bool tells = !hazard.log().empty() && group.text().find(hazard.log()) != std::string::npos;
        participants += tells ? group.participants() : 0;
      }
    }
    if (participants > 0) {
      return NoticedSymptom(static_cast<double>(participants),
                            notice("library-fault", hazard.evidence(), participants), {{hazard.remedy()}});
    }
  }
  return {};
}

std::optional<Symptom> progress(const Facts& facts, const Verdict& verdict) {
  double matches_per_s = 0;
  double peers_per_s = 0;
  double span_s = 0;
  for (const v1::Observation::Host& host : facts.seen.hosts()) {
    if (const v1::Pace& pace = host.report().pace(); pace.span_s() > 0) {
      span_s = std::max(span_s, pace.span_s());
      matches_per_s += static_cast<double>(pace.matches()) / pace.span_s();
      peers_per_s += static_cast<double>(pace.peers()) / pace.span_s();
    }
  }
  double matches_left = 0;
  double peers_left = 0;
  for (const v1::ParticipantResult& one : verdict.participants) {
    if (is_awaited(facts, one)) {
      const double peers = std::max(1U, one.peers_expected());
      matches_left += std::max(0.0, static_cast<double>(one.matches_expected()) - one.matches());
      peers_left += std::max(0.0, peers - one.peers_found()) +
                    (facts.secure() ? std::max(0.0, peers - one.peers_authenticated()) : 0);
    }
  }
  const auto gets_there = [&](double left, double per_s) {
    return per_s > 0 && left / per_s <= most_timeouts_left * facts.settings().timeout();
  };
  const bool matching = gets_there(matches_left, matches_per_s);
  if (!facts.seen.timed_out() || !(matching || gets_there(peers_left, peers_per_s))) {
    return std::nullopt;
  }
  const double per_s = matching ? matches_per_s : peers_per_s;
  const std::string left = matches_left > 0 ? fmt::format(", with {:.0f} matches to go", matches_left) : "";
  const double left_s = (matching ? matches_left : peers_left) / per_s;
  return Symptom{
      left_s,
      fmt::format("it was still progressing, by {} {} a second over the last {}{}{}", rounded(per_s),
                  matching         ? "matches"
                  : facts.secure() ? "peers found or authenticated"
                                   : "peers found",
                  format_seconds(span_s), is_slowed(facts.settings()) ? " of real time" : "", left),
      {cures::longer_timeout(facts.settings(), left_s)}};
}

bool is_gaining(const Facts& facts) {
  return facts.seen.timed_out() && std::ranges::any_of(facts.seen.hosts(), [](const auto& host) {
           return host.report().pace().matches() > 0 || host.report().pace().peers() > 0;
         });
}

Cure more_time(const Facts& facts, const Verdict& verdict) {
  const std::optional<Symptom> pace = progress(facts, verdict);
  const double trickle_s = is_gaining(facts) ? most_timeouts_left * facts.settings().timeout() : 0;
  return cures::longer_timeout(facts.settings(), pace ? pace->size : trickle_s);
}

std::string name_of(const Verdict& verdict, std::uint32_t index) {
  if (index >= verdict.participants.size()) {
    return fmt::format("participant {}", index);
  }
  const v1::ParticipantResult& one = verdict.participants[index];
  if (one.robot() > 0 && one.writers() + one.readers() == 0 && one.role() == v1::ROLE_BOTH) {
    return fmt::format("the launcher of robot {} on {}", one.robot(), one.host());
  }
  return one.role() == v1::ROLE_SERVER ? "the " + verdict.server_noun + " on " + one.host()
                                       : fmt::format("participant {} on {}", index, one.host());
}

}  // namespace discobench
