#include "manager/plan/exchange_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/network.hpp"
#include "manager/plan/phases.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

void add_endpoints(PlannedParticipant& planned, bool sender) {
  for (const std::uint32_t topic : {0, 1}) {
    v1::Endpoint& endpoint = *planned.participant.add_endpoints();
    endpoint.set_topic(topic);
    endpoint.set_writer(sender == (topic == 0));
    endpoint.set_matches_expected(planned.most_matches.emplace_back(1));
  }
}

void add_samples(const Plan& plan, v1::Phase& phase, bool only_priming) {
  phase.set_look_seldom(true);
  for (const PlannedParticipant& planned : plan.participants) {
    v1::Action& action = *phase.add_actions();
    action.add_processes(planned.participant.index());
    action.mutable_samples()->set_sends(planned.role != v1::ROLE_READER);
    action.mutable_samples()->set_receives(planned.role != v1::ROLE_WRITER);
    action.mutable_samples()->set_only_priming(only_priming);
  }
}

/// `loss` holds from the warm-up on, which then needs a phase of its own.
void add_exchange_phases(Plan& plan, const v1::Settings& settings) {
  add_phases(plan, settings);
  const bool lossy = plan.phases.front().starts_loss();
  plan.phases.front().set_starts_loss(false);
  add_samples(plan, plan.phases.front(), lossy);
  if (lossy) {
    v1::Phase& phase = plan.phases.emplace_back();
    phase.set_name("samples");
    phase.set_starts_loss(true);
    phase.set_timeout_ns(plan.phases.front().timeout_ns());
    add_samples(plan, phase, false);
  }
}

}  // namespace

v1::Exchange exchange_qos(const v1::Settings& settings) {
  v1::Exchange exchange;
  exchange.set_echo(settings.test() == v1::TEST_LATENCY);
  exchange.set_sample_size(settings.sample_size());
  exchange.set_reliable(settings.reliability() == v1::RELIABILITY_RELIABLE);
  exchange.set_depth(settings.history());
  exchange.set_instances(settings.instances());
  exchange.set_batch(settings.batch() / settings.sample_size() >= 2 ? settings.batch() : 0);
  return exchange;
}

v1::Exchange exchange_of(const v1::Settings& settings) {
  v1::Exchange exchange = exchange_qos(settings);
  exchange.set_burst(settings.burst());
  exchange.set_burst_interval_ns(to_duration(settings.burst_interval()).count());
  exchange.set_warmup_ns(to_duration(settings.warmup()).count());
  exchange.set_duration_ns(to_duration(settings.duration()).count());
  exchange.set_sample_count(settings.sample_count());
  exchange.set_pin_cpu(settings.pin_cpu());
  exchange.set_verify(settings.verify());
  return exchange;
}

Plan make_exchange_plan(const v1::Settings& settings, std::span<const v1::Host> hosts, const Layout& layout) {
  Plan plan{.hosts = settings.hosts(), .network = network_of(settings)};
  if (settings.transport() == v1::TRANSPORT_INTRAPROCESS) {
    plan.participants = {{.role = v1::ROLE_BOTH}};
  } else {
    plan.participants = {{.role = v1::ROLE_WRITER}, {.host = plan.hosts - 1, .role = v1::ROLE_READER}};
  }
  add_endpoints(plan.participants.front(), true);
  add_endpoints(plan.participants.back(), false);
  if (is_tcp(settings.transport())) {
    // So that the receiver listens when the sender connects.
    plan.participants.front().start_offset = std::chrono::milliseconds(100);
  }

  v1::Domain& domain = plan.domains.emplace_back();
  domain.set_id(layout.domain_ids.front());
  domain.set_port_gain(layout.port_gain);
  domain.set_participants(static_cast<std::uint32_t>(plan.participants.size()));
  for (const v1::Host& host : hosts.first(plan.hosts)) {
    v1::Domain::Peer& peer = *domain.add_peers();
    peer.set_address(address_of(host, settings.transport()));
    peer.set_participants(domain.participants() / plan.hosts);
  }
  for (std::uint32_t index = 0; index < domain.participants(); ++index) {
    v1::Participant& participant = plan.participants[index].participant;
    participant.set_index(index);
    plan.participants[index].process = index;
    plan.processes.push_back({index});
    participant.set_domain(domain.id());
    participant.set_id(plan.hosts == 1 ? index : 0);
    participant.set_peers_expected(domain.participants() - 1);
  }
  add_exchange_phases(plan, settings);
  return plan;
}

std::array<std::uint64_t, 2> exchange_memory(const v1::Settings& settings) {
  // Beside the histories: the library, 1 KiB for each instance, and the samples in buffers and windows.
  const std::uint64_t size = std::max(settings.sample_size(), settings.batch());
  const std::uint64_t instances = std::max(1U, settings.instances());
  const std::uint64_t fixed = (std::uint64_t{48} << 20U) + (1024 * instances) + (24 * size);
  // A writer's history must be able to hold `history` samples of each instance, and at least one.
  const std::uint64_t history = instances * std::max(1U, settings.history()) * size;
  return {fixed + history, fixed + (settings.test() == v1::TEST_LATENCY ? history : 0)};
}

void check_exchange_limits(const v1::Settings& settings, std::span<const v1::Host> hosts) {
  const auto [sender, receiver] = exchange_memory(settings);
  std::map<std::string, std::uint64_t> needs{{hosts[0].machine(), sender}};
  needs[hosts[settings.hosts() - 1].machine()] += receiver;
  for (const v1::Host& host : hosts.first(settings.hosts())) {
    if (needs[host.machine()] > host.memory_available_bytes()) {
      throw bad_input(fmt::format("sample_size: samples of {}, with instances: {} and history: {}, may need "
                                  "{} of memory on the machine of {}, and it has {} available",
                                  format_bytes(settings.sample_size()), settings.instances(),
                                  to_text(value_of(settings, find_key("history"))),
                                  format_bytes(static_cast<double>(needs[host.machine()])), host.name(),
                                  format_bytes(static_cast<double>(host.memory_available_bytes()))),
                      "use `cases` to pair the large samples with fewer instances");
    }
  }
}

}  // namespace discobench
