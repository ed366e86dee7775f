#include "agent/run/goals.hpp"

#include <algorithm>

#include "common/schema/living.hpp"

namespace discobench {
namespace {

std::uint32_t peers_for(const Member& member, const v1::Phase& phase, const v1::Goal& planned) {
  if (member.is_by_wire()) {
    return peers_among(phase.living(), member.participant).participants;
  }
  return member.participant.server() ? 0 : std::max(planned.peers(), member.peers());
}

}  // namespace

void GoalGiver::give(const v1::Phase& phase, const v1::Command::Begin& begin, Processes& processes) {
  const v1::Phase::Departure& departing = phase.departing();
  const auto known = std::ssize(gone_);
  if (departing.for_good() && !departing.of_peers()) {
    gone_.insert(gone_.end(), begin.departing().begin(), begin.departing().end());
  }
  for (RunningProcess& process : processes) {
    for (std::uint32_t place = 0; process.start && !process.removed && place < process.members.size();
         ++place) {
      Member& member = process.members[place];
      const auto planned = phase.goals().find(member.participant.index());
      v1::Order order;
      order.set_participant(place);
      v1::Goal& goal = *order.mutable_goal() = planned == phase.goals().end() ? v1::Goal() : planned->second;
      goal.set_number(begin.phase());
      goal.set_peers(peers_for(member, phase, goal));
      goal.mutable_gone()->Add(gone_.begin() + (member.has_first_goal() ? 0 : known), gone_.end());
      // After an outage, a lease can still run out until the peer has been heard again.
      goal.set_heard_since_ns(phase.has_departing() && !departing.for_good() ? begin.at_ns() + phase.from_ns()
                                                                             : 0);
      if (!process.departing) {
        *goal.mutable_departing() = begin.departing();
        goal.set_departing_peers(departing.of_peers());
        goal.set_awaits_departing(departing.awaited());
      }
      member.aim(goal);
      if (place == 0 || !process.is_launcher()) {  // All of a launcher's taps read its first one's
        process.give(order);
      }
    }
  }
}

v1::Living living_among(const Processes& processes) {
  v1::Living living;
  for (const RunningProcess& process : processes) {
    for (const Member& member : process.members) {
      if (member.is_by_wire() && member.counters.name != 0 && !member.has_left() && !process.removed) {
        count_in(living, member.participant, member.counters.has_graph != 0);
      }
    }
  }
  return living;
}

void tell_of_living(const v1::Living& living, Processes& processes) {
  for (RunningProcess& process : processes) {
    for (Member& member : process.members) {
      const PeersMet others = peers_among(living, member.participant);
      member.counters.peers_due = others.participants;
      member.counters.graph_peers_due = others.with_graph;
    }
  }
}

std::optional<std::uint64_t> all_reached_ns(const Processes& processes) {
  std::optional<std::uint64_t> last_ns = 0;
  for (const RunningProcess& process : processes) {
    if (process.start && !process.removed) {
      for (const Member& member : process.members) {
        const std::optional<std::uint64_t> ns = member.reached_ns();
        last_ns = last_ns && ns ? std::max(last_ns, ns) : std::nullopt;
      }
    }
  }
  return last_ns;
}

bool are_settled(const Processes& processes, Clock::time_point since) {
  const auto is_settled = [](const Member& member) {
    return member.has_left() ||
           (member.counters.enabled_ns != 0 &&
            (member.counters.peers_found_ns != 0 || member.participant.peers_expected() == 0));
  };
  return std::ranges::all_of(processes, [&](const RunningProcess& process) {
    return !process.start || *process.start < since || std::ranges::all_of(process.members, is_settled);
  });
}

}  // namespace discobench
