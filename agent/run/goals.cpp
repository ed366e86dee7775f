#include "agent/run/goals.hpp"

#include <algorithm>
#include <set>

namespace discobench {

void GoalGiver::give(const v1::Phase& phase, const v1::Command::Begin& begin, Processes& processes) {
  const v1::Phase::Parting& parting = phase.parting();
  const std::set<std::uint32_t> parting_processes(parting.processes().begin(), parting.processes().end());
  const auto known = std::ssize(gone_);
  gone_.insert(gone_.end(), begin.gone().begin(), begin.gone().end());
  if (parting.for_good() && !parting.of_peers()) {
    gone_.insert(gone_.end(), begin.parting().begin(), begin.parting().end());
  }
  for (RunningProcess& process : processes) {
    const bool lasting = phase.converged().lasting() && process.start && !process.excused;
    for (std::uint32_t place = 0; place < process.members.size(); ++place) {
      Member& member = process.members[place];
      const auto planned = phase.goals().find(member.participant.index());
      if (planned == phase.goals().end() && !lasting) {
        continue;
      }
      v1::Order order;
      order.set_participant(place);
      v1::Goal& goal = *order.mutable_goal() = planned == phase.goals().end() ? v1::Goal() : planned->second;
      goal.mutable_gone()->Add(gone_.begin() + (member.has_had_lasting_goal() ? known : 0), gone_.end());
      if (lasting) {
        goal.set_lasting(true);
        goal.set_number(begin.phase() + 1);
        goal.set_peers(member.is_by_wire()           ? phase.converged().participants() - 1
                       : member.participant.server() ? 0
                                                     : 1);
        // After an outage, a lease can still run out until the peer has been heard again.
        goal.set_heard_since_ns(
            phase.has_parting() && !parting.for_good() ? begin.at_ns() + phase.converged().from_ns() : 0);
      }
      if (lasting && !parting_processes.contains(process.index())) {
        *goal.mutable_parting() = begin.parting();
        goal.set_parting_peers(parting.of_peers());
        goal.set_awaits_parting(parting.awaited());
      }
      member.aim(goal);
      process.give(order);
    }
  }
}

std::optional<std::uint64_t> all_reached_ns(Processes& processes) {
  std::optional<std::uint64_t> last_ns = 0;
  for (RunningProcess& process : processes) {
    if (process.start && !process.excused) {
      process.note_late_authentication();
      for (const Member& member : process.members) {
        const std::optional<std::uint64_t> ns = member.reached_ns();
        last_ns = last_ns && ns ? std::max(last_ns, ns) : std::nullopt;
      }
    }
  }
  return last_ns;
}

bool are_settled(const Processes& processes, bool with_peers) {
  const auto is_settled = [&](const Member& member) {
    return member.counters.enabled_ns != 0 &&
           (!with_peers || member.counters.peers_found_ns != 0 || member.participant.peers_expected() == 0);
  };
  return std::ranges::all_of(processes, [&](const RunningProcess& process) {
    return !process.start || std::ranges::all_of(process.members, is_settled);
  });
}

}  // namespace discobench
