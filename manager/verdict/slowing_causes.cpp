#include "manager/verdict/slowing_causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/model.hpp"
#include "manager/verdict/load.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/symptoms.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// Healthy runs lose a few datagrams too, and mend that at once.
constexpr double telling_share_of_drops = 0.01;
/// A full CPU does not show how long the participants waited for it, and drops are its usual effect.
constexpr double weight_of_full_cpu = 0.1;
// In a healthy run a server uses a few times a client's CPU time, and a small part of a core.
constexpr double busy_server_ratio = 10;
constexpr double busy_server_cores = 0.2;
/// A secure handshake and the endpoints' exchange take about this many one-way trips.
constexpr double trips_of_discovery = 20;
/// Up to this, repeats get through in a time that can be waited for.
constexpr double bearable_loss_percent = 50;

struct Suspect {
  double weight = 0;  // The share of the datagrams, or of the time, that it took from the run
  LikelyCause cause;
};

using Suspects = std::vector<std::optional<Suspect>>;

std::optional<LikelyCause> heaviest(const Suspects& suspects) {
  const auto& most =
      *std::ranges::max_element(suspects, {}, [](const auto& one) { return one ? one->weight : -1; });
  return most ? std::optional(most->cause) : std::nullopt;
}

Cure outwait_loss(const Facts& facts, const Verdict& verdict, double percent) {
  // How long the samples of an exchange would take cannot be told.
  return percent <= bearable_loss_percent && !is_exchange(facts.settings().test())
             ? more_time(facts, verdict).with(cures::frequent_announcements(facts.settings()))
             : Cure();
}

std::optional<Suspect> full_link(const Facts& facts, const Verdict& verdict) {
  const std::optional<Symptom> drops = link_drops(facts, verdict.run);
  if (!has_full_link(verdict.run) && (!drops || drops->size < telling_share_of_drops)) {
    return {};
  }
  const auto busiest = std::ranges::max_element(verdict.run.hosts(), {}, &v1::HostResult::link_busy_percent);
  const v1::Network::Links& link = busiest_link(facts, verdict.run);
  return Suspect{std::max(has_full_link(verdict.run) ? busiest->link_busy_percent() / 100 : 0,
                          drops ? drops->size / (1 + drops->size) : 0),
                 {v1::CAUSE_SATURATED_LINK,
                  fmt::format("{} was {:.0f}% busy{}",
                              link.has_radio() ? "the air"
                              : link.shared()  ? "the shared medium"
                                               : "the link of " + busiest->host(),
                              busiest->link_busy_percent(), drops ? "; " + drops->evidence : ""),
                  {cures::faster_links(facts.settings())}}};
}

std::optional<Suspect> lost_multicast(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  std::uint64_t lost = 0;
  std::uint64_t sent = 0;
  for (const v1::HostResult& host : verdict.run.hosts()) {
    lost += host.link_multicast_lost();
    sent += host.link_frames_sent();
  }
  // The hosts' kernels send a few multicast frames whatever the participants do.
  if (lost == 0 || !needs_multicast(settings)) {
    return {};
  }
  const double percent = worst_multicast_loss(settings);
  // Participants are found by multicast alone. Once they are, its frames count as any others.
  const bool lacks_peers = verdict.count([&](const v1::ParticipantResult& one) {
    return is_awaited(facts, one) && one.peers_found() < std::max(1U, one.peers_expected());
  }) > 0;
  const double share =
      lacks_peers ? percent / 100 : static_cast<double>(lost) / static_cast<double>(lost + sent);
  if (!lacks_peers && share < telling_share_of_drops) {
    return {};
  }
  Remedy remedy = cures::without_multicast(settings, facts.hosts.front());
  remedy.insert(remedy.end(), {outwait_loss(facts, verdict, percent), cures::no_multicast_loss(settings)});
  return Suspect{
      share, {v1::CAUSE_LOSS, fmt::format("`multicast_loss` dropped {}", count_of(lost, "frame")), remedy}};
}

std::optional<Suspect> long_link(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  const double needed_s = trips_of_discovery * settings.link_delay();
  if (own_timeout(settings).seconds() >= needed_s) {
    return {};
  }
  return Suspect{
      1 - (own_timeout(settings).seconds() / needed_s),
      {v1::CAUSE_SHORT_TIMEOUT,
       fmt::format("only {} had passed, and each message takes a `link_delay` of {}",
                   format_seconds(own_timeout(settings).seconds()), format_seconds(settings.link_delay())),
       {more_time(facts, verdict)}}};
}

std::optional<Suspect> injected_loss(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  std::uint64_t dropped = 0;
  for (const v1::ParticipantResult& one : verdict.participants) {
    dropped += one.datagrams_dropped();
  }
  if (dropped == 0) {
    return {};
  }
  return Suspect{settings.loss() / 100,
                 {v1::CAUSE_LOSS,
                  fmt::format("`loss` dropped {}", count_of(dropped, "datagram")),
                  {outwait_loss(facts, verdict, settings.loss()), cures::no_loss(settings)}}};
}

std::optional<Suspect> overflow(const Facts& facts, const Verdict& verdict) {
  const std::optional<Symptom> drops = kernel_drops(facts, verdict.run);
  if (!drops || drops->size < telling_share_of_drops) {
    return {};
  }
  // Larger buffers keep the datagrams, and the rest of the work still needs its time.
  const bool saturated = verdict.run.saturated() || has_full_cores(verdict.run);
  return Suspect{drops->size,
                 {v1::CAUSE_BUFFER_OVERFLOW,
                  drops->evidence + (saturated ? "; a CPU was saturated too" : ""),
                  {drops->remedy.front().with(
                      saturated || progress(facts, verdict) ? more_time(facts, verdict) : Cure())}}};
}

std::optional<Suspect> quota(const Facts& facts, const Verdict& verdict) {
  std::optional<Symptom> found = throttling(facts);
  const auto starved = [](const std::optional<MachineLoad>& load) { return load && load->starved(); };
  if (!found || std::ranges::none_of(machine_loads(facts), starved)) {
    return {};
  }
  found->remedy.push_back(more_time(facts, verdict));
  return Suspect{std::min(1.0, found->size), {v1::CAUSE_CPU_QUOTA, found->evidence, found->remedy}};
}

std::optional<Suspect> neighbours(const Facts& facts, const Verdict& verdict) {
  std::optional<Symptom> found = other_load(facts);
  if (!found || !is_crowded_out(facts)) {
    return {};
  }
  found->remedy.push_back(more_time(facts, verdict));
  return Suspect{weight_of_full_cpu, {v1::CAUSE_OTHER_LOAD, found->evidence, found->remedy}};
}

std::optional<Suspect> busy_server(const Facts& facts, const Verdict& verdict) {
  const v1::ParticipantResult* server = nullptr;
  std::vector<double> clients;
  for (const v1::ParticipantResult& one : verdict.participants) {
    if (one.role() == v1::ROLE_SERVER) {
      server = server == nullptr || one.cpu_s_total() > server->cpu_s_total() ? &one : server;
    } else if (one.has_cpu_s_total()) {
      clients.push_back(one.cpu_s_total());
    }
  }
  // The server's total ends with the first phase.
  if (server == nullptr || clients.empty() || facts.phase() > 0) {
    return {};
  }
  const double ratio = server->cpu_s_total() / median(clients);
  const v1::Settings& settings = facts.settings();
  const double cores = server->cpu_s_total() * (is_modelled(settings) ? 1 / settings.core_speed() : 1) /
                       Seconds(std::chrono::nanoseconds(facts.plan.phases[0].timeout_ns())).count();
  if (ratio < busy_server_ratio || cores < busy_server_cores) {
    return {};
  }
  return Suspect{
      std::min(1.0, cores),
      {v1::CAUSE_SERVER_LOAD,
       fmt::format("{} used {} of CPU time, {:.0f} times the median client's",
                   name_of(verdict, server->index()), format_seconds(server->cpu_s_total()), ratio),
       {more_time(facts, verdict)}}};
}

std::optional<Suspect> full_cpu(const Facts& facts, const Verdict& verdict) {
  const auto& hosts = verdict.run.hosts();
  if (has_full_cores(verdict.run)) {
    const auto& busiest = *std::ranges::max_element(hosts, {}, &v1::HostResult::modelled_cpu_percent);
    return Suspect{weight_of_full_cpu,
                   {v1::CAUSE_SATURATED_CPU,
                    fmt::format("the modelled cores of {} were {:.0f}% busy", busiest.host(),
                                busiest.modelled_cpu_percent()),
                    {more_time(facts, verdict)}}};
  }
  if (!verdict.run.saturated()) {
    return {};
  }
  const auto& busiest = *std::ranges::max_element(hosts, {}, &v1::HostResult::cpu_busy_percent);
  return Suspect{weight_of_full_cpu,
                 {v1::CAUSE_SATURATED_CPU,
                  fmt::format("the CPU of {} was {:.0f}% busy", busiest.host(), busiest.cpu_busy_percent()),
                  {more_time(facts, verdict), cures::slower_clock(facts.settings())}}};
}

Suspects on_links(const Facts& facts, const Verdict& verdict) {
  return {full_link(facts, verdict), lost_multicast(facts, verdict), long_link(facts, verdict)};
}

Suspects in_network(const Facts& facts, const Verdict& verdict) {
  Suspects suspects = on_links(facts, verdict);
  suspects.insert(suspects.end(), {injected_loss(facts, verdict), overflow(facts, verdict)});
  return suspects;
}

}  // namespace

std::optional<LikelyCause> slow_links(const Facts& facts, const Verdict& verdict) {
  return heaviest(on_links(facts, verdict));
}

std::optional<LikelyCause> find_cause_in_network(const Facts& facts, const Verdict& verdict) {
  return heaviest(in_network(facts, verdict));
}

std::optional<LikelyCause> find_slowing_cause(const Facts& facts, const Verdict& verdict) {
  Suspects suspects = in_network(facts, verdict);
  // Load slows a run, and does not stop it. A slowed run is meant to keep its machine busy.
  if (is_gaining(facts) && !is_slowed(facts.settings())) {
    suspects.insert(suspects.end(), {quota(facts, verdict), neighbours(facts, verdict),
                                     busy_server(facts, verdict), full_cpu(facts, verdict)});
  }
  return heaviest(suspects);
}

}  // namespace discobench
