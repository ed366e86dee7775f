// What a run is judged from. All that judges it is a function of these values.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "manager/plan/plan.hpp"
#include "proto/observation.pb.h"
#include "proto/participant.hpp"

namespace discobench {

struct Facts {
  const v1::Point& point;
  std::span<const v1::Host> hosts;  // The lab's
  const Plan& plan;
  const v1::Observation& seen;

  [[nodiscard]] const v1::Settings& settings() const { return point.settings(); }
  /// Whether the participants authenticate each other, which is where `identity` applies.
  [[nodiscard]] bool secure() const { return settings().has_identity(); }
  /// The place of the last phase that began, or of the first if none did.
  [[nodiscard]] std::uint32_t phase() const { return std::max(1U, seen.phases_begun()) - 1; }
  [[nodiscard]] bool is_due(std::uint32_t participant) const {
    return plan.participants.at(participant).is_there_after(phase());
  }
  /// Whether that phase timed nothing, so that only matches that were had can be missing.
  [[nodiscard]] bool was_waiting() const {
    return plan.phases[phase()].figures() != v1::Phase::FIGURES_TIMES;
  }
  /// The scenario's step at which the run's time ran out; null if there is none.
  [[nodiscard]] const PlannedStep* failed_step() const {
    return seen.timed_out() ? plan.step_in(phase()) : nullptr;
  }
  /// By index; null for a participant that gave none.
  [[nodiscard]] std::vector<const v1::Account*> accounts() const {
    std::vector<const v1::Account*> all(plan.participants.size());
    for (const v1::Observation::Host& host : seen.hosts()) {
      for (const v1::Report::WireNames& names : host.report().wire_names()) {
        if (names.has_account() && names.index() < all.size()) {
          all[names.index()] = &names.account();
        }
      }
    }
    return all;
  }
  /// As it was after the last phase.
  [[nodiscard]] const v1::NetworkReport& network() const {
    return seen.network().empty() ? v1::NetworkReport::default_instance() : *seen.network().rbegin();
  }
};

/// A run and its participants, as they are stored.
struct Verdict {
  v1::Run run;
  std::vector<v1::ParticipantResult> participants;
  std::vector<v1::IntervalResult> intervals;
  std::vector<v1::TopicResult> topics;
  std::string server_noun = "discovery server";

  template <typename Condition>
  [[nodiscard]] std::size_t count(Condition condition) const {
    return std::ranges::count_if(participants, condition);
  }
};

/// Whether the run waited for it: it was started, and had matches to reach or peers to authenticate.
inline bool is_awaited(const Facts& facts, const v1::ParticipantResult& participant) {
  return participant.role() != v1::ROLE_SERVER && facts.is_due(participant.index()) &&
         (participant.matches_expected() > 0 || facts.secure() ||
          (is_by_wire(facts.settings()) && participant.role() != v1::ROLE_BYSTANDER));
}

/// True without security.
inline bool has_authenticated(const Facts& facts, const v1::ParticipantResult& participant) {
  std::uint32_t peers = peers_to_authenticate(facts.plan.participants.at(participant.index()).participant);
  for (const v1::Phase& phase : std::span(facts.plan.phases).first(facts.phase() + 1)) {
    const auto goal = phase.goals().find(participant.index());
    peers = goal == phase.goals().end() ? peers : std::max(peers, goal->second.peers());
  }
  return !facts.secure() || participant.peers_authenticated() >= peers;
}

/// Before it was told to.
inline bool has_exited(const v1::ParticipantResult& participant) {
  return !participant.exit().empty();
}

/// It was complete, and has lost matches for good since.
inline bool has_lost_matches(const v1::ParticipantResult& participant) {
  return participant.has_discovery_time_s() && participant.matches_lost() > 0 &&
         participant.matches() < participant.matches_expected();
}

}  // namespace discobench
