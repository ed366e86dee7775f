// From a point's settings to its participants, processes and phases. All of it is pure.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "common/units.hpp"
#include "manager/plan/workload.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// Empty if it has none for that transport.
const std::string& address_of(const v1::Host& host, v1::Transport transport);

/// What can be said of a plan without making it.
struct Layout {
  std::vector<std::uint32_t> domain_ids;
  std::uint32_t port_gain = 0;
  std::uint32_t most_on_a_host = 0;  // Of one domain
};

/// Takes the lowest of `allowed_domains`. Throws bad input if the settings cannot be planned.
Layout lay_out(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains);

struct PlannedParticipant {
  v1::Participant participant;
  std::uint32_t host = 0;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::uint32_t phase = 0;  // The one that starts it
};

struct Plan {
  std::uint32_t hosts = 0;  // It uses the lab's first ones
  std::vector<v1::Domain> domains;
  std::vector<PlannedParticipant> participants;       // By index; servers come last
  std::vector<std::vector<std::uint32_t>> processes;  // The participants of each, which share a host
  std::vector<v1::Phase> phases;
  std::uint64_t matches = 0;            // Each pair counts at its writer and at its reader
  bool has_incompatible_pairs = false;  // That are not meant to match
};

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topology* topology = nullptr);

/// For a plan that has its participants.
void add_phases(Plan& plan, const v1::Settings& settings);

/// Each host's processes, and the phases with what they ask of that host, on top of `common`.
std::vector<v1::HostPlan> share_out(const Plan& plan, const v1::HostPlan& common);

// The plan of a latency or throughput test: a sender, a receiver, and a topic each way.

/// The part that decides the QoS, which many points share.
v1::Exchange exchange_qos(const v1::Settings& settings);
v1::Exchange exchange_of(const v1::Settings& settings);

Plan make_exchange_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
                        std::uint32_t domain_id);

/// Of the sender and of the receiver.
std::array<std::uint64_t, 2> exchange_memory(const v1::Settings& settings);

/// Throws bad input if the point does not fit in the hosts' memory.
void check_exchange_limits(const v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench
