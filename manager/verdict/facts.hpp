// What a run is judged from. All that judges it is a function of these values.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "manager/plan/plan.hpp"
#include "proto/observation.pb.h"

namespace discobench {

struct Facts {
  const v1::Point& point;
  std::span<const v1::Host> hosts;  // The lab's
  const Plan& plan;
  const v1::Observation& seen;

  [[nodiscard]] const v1::Settings& settings() const { return point.settings(); }
  /// Whether the participants authenticate each other, which is where `identity` applies.
  [[nodiscard]] bool secure() const { return settings().has_identity(); }
};

/// A run and its participants, as they are stored.
struct Verdict {
  v1::Run run;
  std::vector<v1::ParticipantResult> participants;

  template <typename Condition>
  [[nodiscard]] std::size_t count(Condition condition) const {
    return std::ranges::count_if(participants, condition);
  }
};

/// Whether the run waited for it: it was started, and had matches to reach or peers to authenticate.
inline bool is_awaited(const Facts& facts, const v1::ParticipantResult& participant) {
  return participant.role() != v1::ROLE_SERVER &&
         (participant.role() != v1::ROLE_JOINER || facts.seen.joined()) &&
         (participant.matches_expected() > 0 || facts.secure());
}

/// True without security. A server's client is not told how many peers there are, but has met the server.
inline bool has_authenticated(const Facts& facts, const v1::ParticipantResult& participant) {
  const std::uint32_t later =
      facts.seen.joined() ? facts.plan.participants.at(participant.index()).participant.peers_later() : 0;
  return !facts.secure() ||
         participant.peers_authenticated() >= std::max(1U, participant.peers_expected()) + later;
}

/// It was complete, and has lost matches for good since.
inline bool has_lost_matches(const v1::ParticipantResult& participant) {
  return participant.has_discovery_time_s() && participant.matches_lost() > 0 &&
         participant.matches() < participant.matches_expected();
}

}  // namespace discobench
