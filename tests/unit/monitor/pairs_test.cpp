#include "monitor/captures/findings/pairs.hpp"

#include "tests/unit/properties.hpp"

namespace discobench::captures {
namespace {

int below(int end) {
  return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

Endpoint any_endpoint() {
  const std::array partitions{"", "a", "b", "a*"};
  const auto library = static_cast<rtps::Library>(below(3));
  Endpoint made{.appeared_ns = below(6)};
  made.left_ns = made.appeared_ns + below(8);
  made.announcement.type.name = below(8) == 0 ? "B" : "A";
  made.announcement.policies = {.writer = below(2) == 0,
                                .reliable = below(4) > 0,
                                .liveliness_lease_s = static_cast<double>(below(3)),
                                .deadline_s = below(5) == 0 ? rtps::forever : below(4),
                                .latency_budget_s = static_cast<double>(below(2)),
                                .partitions = {partitions.at(below(2) * below(4))},
                                .names_partitions = true,
                                .library = library};
  return made;
}

rtps::TypeMatch no_witness(const Party& /*writer*/, const Party& /*reader*/) {
  return rtps::TypeMatch::undecided;
}

std::vector<Party> parties_of(const std::vector<Endpoint>& endpoints) {
  std::vector<Party> parties;
  for (const Endpoint& endpoint : endpoints) {
    parties.push_back({&endpoint, endpoint.left_ns});
  }
  return parties;
}

TEST(Pairs, AreCountedAsByVisitingEach) {
  expect_property([] {
    std::vector<Endpoint> endpoints(below(30));
    std::ranges::generate(endpoints, any_endpoint);
    std::vector<Party> parties = parties_of(endpoints);
    std::int64_t effort = usual_effort;
    RC_ASSERT(count_pairs(parties, no_witness, effort).counted);
    for (const Party& party : parties) {
      Party visited;
      for (const Endpoint& other : endpoints) {
        const Endpoint& own = *party.endpoint;
        const rtps::Match match = rtps::match(own.announcement.policies, other.announcement.policies);
        if (match.meet && own.appeared_ns <= other.left_ns && other.appeared_ns <= own.left_ns) {
          ++(match && own.announcement.type == other.announcement.type ? visited.matches : visited.refusals);
        }
      }
      RC_ASSERT(party.matches == visited.matches);
      RC_ASSERT(party.refusals == visited.refusals);
    }
  });
}

TEST(Pairs, TenTimesTheEndpointsWithOwnDeadlinesTakeUnderFifteenTimesTheSteps) {
  const auto steps = [](std::size_t count) {
    std::vector<Endpoint> endpoints(count);
    for (std::size_t place = 0; place < count; ++place) {
      endpoints[place].announcement.policies = {.writer = place % 2 == 0,
                                                .deadline_s = static_cast<double>(place)};
    }
    std::vector<Party> parties = parties_of(endpoints);
    std::int64_t effort = usual_effort;
    EXPECT_EQ(count_pairs(parties, no_witness, effort).refused.at("deadline").pairs,
              count / 2 * (count / 2 - 1) / 2);
    return usual_effort - effort;
  };
  EXPECT_LT(steps(20'000), 15 * steps(2000));
}

TEST(Pairs, AreUnknownAcrossAnUnnoticedRestartAndUncountedPastTheEffort) {
  std::vector<Endpoint> endpoints(3);
  endpoints[0].announcement.policies.writer = true;
  std::vector<Party> parties = parties_of(endpoints);
  parties[2].era = 1;
  std::int64_t effort = usual_effort;
  count_pairs(parties, no_witness, effort);
  EXPECT_EQ(std::pair(parties[0].matches, parties[0].unknown), std::pair(1UL, 1UL));
  effort = 3;
  EXPECT_FALSE(count_pairs(parties, no_witness, effort).counted);
}

}  // namespace
}  // namespace discobench::captures
