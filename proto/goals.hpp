// A participant's matches, as its Participant message states them.
#pragma once

#include <algorithm>

#include "proto/participant.pb.h"

namespace discobench {

/// A server's client is not told how many peers there are, but has at least its server.
inline std::uint32_t peers_to_authenticate(const v1::Participant& participant) {
  return std::max(1U, participant.peers_expected());
}

inline v1::Goal goal_with_joiners(const v1::Participant& participant) {
  v1::Goal goal;
  goal.set_number(1);
  goal.set_peers(peers_to_authenticate(participant) + participant.peers_later());
  for (int place = 0; place < participant.endpoints_size(); ++place) {
    if (const v1::Endpoint& endpoint = participant.endpoints(place); endpoint.matches_later() > 0) {
      (*goal.mutable_matches())[place] = endpoint.matches_expected() + endpoint.matches_later();
    }
  }
  return goal;
}

}  // namespace discobench
