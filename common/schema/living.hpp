// Counts of participants, and how many of them one meets.
#pragma once

#include <string>

#include "proto/agent.pb.h"
#include "proto/participant.hpp"

namespace discobench {

/// Its part, which is made if need be.
inline v1::Living::Part& part_of(v1::Living& living, std::uint32_t domain, const v1::Reach& reach) {
  std::string key = std::to_string(domain);
  for (const auto* circles : {&reach.announces_in(), &reach.heard_in()}) {
    key += ';';
    for (const std::uint32_t circle : *circles) {
      key += ' ' + std::to_string(circle);
    }
  }
  v1::Living::Part& part = (*living.mutable_parts())[key];
  part.set_domain(domain);
  *part.mutable_reach() = reach;
  return part;
}

inline void count_in(v1::Living& living, const v1::Participant& participant, bool has_graph = false) {
  v1::Living::Part& part = part_of(living, participant.domain(), participant.reach());
  part.set_participants(part.participants() + 1);
  part.set_with_graph(part.with_graph() + (has_graph ? 1 : 0));
}

struct PeersMet {
  std::uint32_t participants = 0;
  std::uint32_t with_graph = 0;
};

/// Less one of each, which is itself.
inline PeersMet peers_among(const v1::Living& living, const v1::Participant& participant) {
  PeersMet met;
  for (const auto& [key, part] : living.parts()) {
    if (part.domain() == participant.domain() && meets(participant.reach(), part.reach())) {
      met = {met.participants + part.participants(), met.with_graph + part.with_graph()};
    }
  }
  return {std::max(met.participants, 1U) - 1, std::max(met.with_graph, 1U) - 1};
}

}  // namespace discobench
