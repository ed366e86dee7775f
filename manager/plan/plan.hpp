// From a point's settings to each participant's host, id, endpoints and matches. All of it is pure.
// An error's cause starts with the key at fault and a colon.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// Fills in the workload keys that were left out with the values that apply.
void complete_workload(v1::Settings& settings);

std::uint32_t largest_domain(const v1::Settings& settings);
std::uint32_t topics_in_largest_domain(const v1::Settings& settings);
std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings);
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
};

struct Plan {
  std::uint32_t hosts = 0;  // It uses the lab's first ones
  std::vector<v1::Domain> domains;
  std::vector<PlannedParticipant> participants;  // By index; servers come last
  std::uint64_t matches = 0;                     // Each pair counts at its writer and at its reader
};

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains);

}  // namespace discobench
