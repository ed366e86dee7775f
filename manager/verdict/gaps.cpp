#include "manager/verdict/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "common/text.hpp"
#include "manager/plan/matches.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

constexpr int max_gaps = 200;  // 12 hosts have 144 pairs

using WireNames = v1::Report::WireNames;

template <typename Visit>
void for_each_speaker(const Plan& plan, const v1::Observation& seen, Visit visit) {
  for (const v1::Observation::Host& host : seen.hosts()) {
    for (const WireNames& names : host.report().wire_names()) {
      if (names.index() < plan.participants.size()) {
        visit(names);
      }
    }
  }
}

class GapFinder {
 public:
  explicit GapFinder(const Facts& facts) : plan_(facts.plan), speakers_(speakers(facts.plan, facts.seen)) {
    for (const PlannedParticipant& planned : facts.plan.participants) {
      for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
        if (facts.is_due(planned.participant.index())) {
          on_topic_[{planned.participant.domain(), endpoint.topic()}].emplace_back(&planned, &endpoint);
        }
      }
    }
  }

  void add(const PlannedParticipant& own, const v1::Matches& matches) {
    std::vector<std::unordered_map<std::uint32_t, int>> matched(own.participant.endpoints_size());
    for (int i = 0; i < std::min(matches.endpoints_size(), matches.peers_size()); ++i) {
      const auto peer = speakers_.find(matches.peers(i));
      if (peer != speakers_.end() && matches.endpoints(i) < matched.size()) {
        ++matched[matches.endpoints(i)][plan_.participants[peer->second].process];
      }
    }
    std::set<std::uint32_t> known{own.process};
    for (const std::uint64_t name : matches.known()) {
      if (const auto peer = speakers_.find(name); peer != speakers_.end()) {
        known.insert(plan_.participants[peer->second].process);
      }
    }
    for (int place = 0; place < own.participant.endpoints_size(); ++place) {
      const v1::Endpoint& endpoint = own.participant.endpoints(place);
      for (const auto& [peer, other] : on_topic_[{own.participant.domain(), endpoint.topic()}]) {
        if (can_match(endpoint, *other) && meets(own.participant, peer->participant) &&
            --matched[place][peer->process] < 0) {
          miss(own, endpoint, *peer);
          ++(known.contains(peer->process) ? by_acquaintance.second : by_acquaintance.first);
        }
      }
    }
  }

  std::map<std::pair<std::uint32_t, std::uint32_t>, v1::Diagnosis::Gap> gaps;
  /// The matches that are missing, by the groups at their two ends, the lower first.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> between_groups;
  std::pair<std::uint64_t, std::uint64_t> by_acquaintance;

 private:
  void miss(const PlannedParticipant& own, const v1::Endpoint& endpoint, const PlannedParticipant& peer) {
    v1::Diagnosis::Gap& gap = gaps[{own.host, peer.host}];
    gap.set_matches_missing(gap.matches_missing() + 1);
    ++between_groups[std::minmax(own.group, peer.group)];
    if (gap.example().empty()) {
      gap.set_example(fmt::format("participant {}'s {} on {} lacks {}participant {}", own.participant.index(),
                                  endpoint.writer() ? "writer" : "reader", topic_name(endpoint),
                                  plan_.processes[peer.process].size() > 1 ? "one in the process of " : "",
                                  peer.participant.index()));
    }
  }

  const Plan& plan_;
  std::unordered_map<std::uint64_t, std::uint32_t> speakers_;
  std::map<std::pair<std::uint32_t, std::uint32_t>,
           std::vector<std::pair<const PlannedParticipant*, const v1::Endpoint*>>>
      on_topic_;
};

GapFinder find_gaps(const Facts& facts, const Verdict& verdict, v1::Diagnosis& diagnosis) {
  GapFinder finder(facts);
  for_each_speaker(facts.plan, facts.seen, [&](const WireNames& names) {
    const v1::ParticipantResult& result = verdict.participants[names.index()];
    if (result.matches() >= result.matches_expected() || !facts.is_due(names.index())) {
      return;
    }
    diagnosis.set_matches_missing(diagnosis.matches_missing() + result.matches_expected() - result.matches());
    if (names.account().has_matches() ||
        result.matches() == 0) {  // Otherwise it has crashed, or did not answer
      finder.add(facts.plan.participants[names.index()], names.account().matches());
    }
  });
  return finder;
}

}  // namespace

std::unordered_map<std::uint64_t, std::uint32_t> speakers(const Plan& plan, const v1::Observation& seen) {
  std::unordered_map<std::uint64_t, std::uint32_t> indexes;
  for_each_speaker(plan, seen, [&](const WireNames& names) {
    for (const std::uint64_t name : names.spoken()) {
      indexes[name] = names.index();
    }
  });
  return indexes;
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> groups_apart(const Facts& facts,
                                                                    const Verdict& verdict) {
  v1::Diagnosis ignored;
  const auto missing = find_gaps(facts, verdict, ignored).between_groups;
  if (missing.empty() ||
      std::ranges::any_of(missing, [](const auto& one) { return one.first.first == one.first.second; })) {
    return std::nullopt;
  }
  return std::ranges::max_element(missing, {}, [](const auto& one) { return one.second; })->first;
}

std::pair<std::uint64_t, std::uint64_t> missing_by_acquaintance(const Facts& facts, const Verdict& verdict) {
  v1::Diagnosis ignored;
  return find_gaps(facts, verdict, ignored).by_acquaintance;
}

void locate_gaps(const Facts& facts, const Verdict& verdict, v1::Diagnosis& diagnosis) {
  GapFinder finder = find_gaps(facts, verdict, diagnosis);
  std::vector<v1::Diagnosis::Gap> gaps;
  for (auto& [hosts, gap] : finder.gaps) {
    gap.set_host(verdict.run.hosts(static_cast<int>(hosts.first)).host());
    gap.set_peer_host(verdict.run.hosts(static_cast<int>(hosts.second)).host());
    gaps.push_back(std::move(gap));
  }
  std::ranges::stable_sort(gaps, std::greater{}, &v1::Diagnosis::Gap::matches_missing);
  gaps.resize(std::min<std::size_t>(gaps.size(), max_gaps));
  diagnosis.mutable_gaps()->Assign(gaps.begin(), gaps.end());
}

std::string host_apart(const Facts& facts, const Verdict& verdict) {
  v1::Diagnosis found;
  locate_gaps(facts, verdict, found);
  std::vector<std::string> apart;
  for (const v1::HostResult& host : verdict.run.hosts()) {
    if (std::ranges::all_of(found.gaps(), [&](const v1::Diagnosis::Gap& gap) {
          return (gap.host() == host.host()) != (gap.peer_host() == host.host());
        })) {
      apart.push_back(host.host());
    }
  }
  return apart.size() == 1 && !found.gaps().empty() ? apart.front() : "";
}

Links links_between_hosts(const Plan& plan, const v1::Observation& seen) {
  const auto indexes = speakers(plan, seen);
  Links links;
  for (std::uint32_t host = 0; host < plan.hosts; ++host) {
    for (const std::uint64_t name : seen.hosts(static_cast<int>(host)).report().heard()) {
      if (const auto found = indexes.find(name);
          found != indexes.end() && plan.participants[found->second].host != host) {
        links.heard.emplace(host, plan.participants[found->second].host);
      }
    }
  }
  // The network did bring what `loss` dropped.
  for (const v1::NetworkReport& report : seen.network()) {
    for (int host = 0; host < report.hosts_size(); ++host) {
      for (const std::uint32_t sender : report.hosts(host).lost_from()) {
        links.heard.emplace(host, sender);
      }
    }
  }
  std::map<std::pair<std::uint32_t, std::string>, const PlannedParticipant*>
      stations;  // One of each that is alike
  for (const auto& speaker : indexes) {
    const PlannedParticipant& one = plan.participants[speaker.second];
    stations.try_emplace(
        {one.host, fmt::format("{} {}", one.domain, one.participant.reach().SerializeAsString())}, &one);
  }
  const auto must_talk = [&](std::uint32_t one, std::uint32_t other) {
    for (const auto& link : {std::pair(one, other), std::pair(other, one)}) {
      if (one != other && !links.heard.contains(link)) {
        links.silent.insert(link);
      }
    }
  };
  for (const PlannedParticipant* one : stations | std::views::values) {
    // Until a server has introduced them, its clients talk to it alone.
    const auto& servers = plan.domains[one->domain].servers();
    for (int place = 0; place < servers.size(); ++place) {
      if (has_place(one->participant.has_servers(), one->participant.servers(), place)) {
        must_talk(one->host, servers[place].host());
      }
    }
    for (const PlannedParticipant* other : stations | std::views::values) {
      if (servers.empty() && meets(one->participant, other->participant)) {
        must_talk(one->host, other->host);
      }
    }
  }
  return links;
}

}  // namespace discobench
