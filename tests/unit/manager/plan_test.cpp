#include "manager/plan/plan.hpp"

#include <map>
#include <numeric>
#include <set>

#include "manager/plan/limits.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {
namespace {

std::vector<v1::Host> blank_hosts(std::uint32_t size) {
  v1::Host host;
  host.set_first_ephemeral_port(32768);
  return {size, host};
}

v1::Settings settings_of(std::uint32_t participants, std::uint32_t hosts) {
  v1::Settings settings;
  settings.set_test(v1::TEST_DISCOVERY);
  settings.set_participants(participants);
  settings.set_hosts(hosts);
  settings.set_domains(1);
  settings.set_timeout(10);
  return settings;
}

TEST(Plan, MakesOnlyAMachinesCrowdNicerThanItsAgents) {
  const auto niceness = [](std::uint32_t participants, const std::vector<std::string>& machines) {
    std::vector<v1::Host> hosts = blank_hosts(static_cast<std::uint32_t>(machines.size()));
    for (std::size_t host = 0; host < hosts.size(); ++host) {
      hosts[host].set_machine(machines[host]);
    }
    return niceness_of(
        make_plan(settings_of(participants, static_cast<std::uint32_t>(hosts.size())), hosts, {0}), hosts);
  };
  EXPECT_THAT(niceness(100, {"a", "a"}), testing::ElementsAre(0, 0));
  EXPECT_THAT(niceness(600, {"a", "a"}), testing::ElementsAre(15, 15));
  EXPECT_THAT(niceness(300, {"a", "b", "a"}), testing::ElementsAre(10, 0, 10));
  EXPECT_THAT(niceness(3000, {"a"}), testing::ElementsAre(19));
}

TEST(Plan, CountsTheMatchesThatPairingEveryEndpointWouldAndGivesNoIdTwice) {
  expect_property([] {
    v1::Settings settings = settings_of(*rc::gen::inRange(18U, 50U), *rc::gen::inRange(1U, 13U));
    settings.set_domains(*rc::gen::inRange(1U, 4U));
    settings.set_topics(*rc::gen::inRange(1U, 4U));
    settings.set_late_joiners(*rc::gen::inRange(0U, 6U));
    if (*rc::gen::arbitrary<bool>()) {
      settings.set_writers_per_topic(*rc::gen::inRange(1U, 5U));
      settings.set_readers_per_topic(*rc::gen::inRange(0U, 12U));
    }
    const Plan plan = make_plan(settings, blank_hosts(settings.hosts()), {0, 1, 2});
    RC_ASSERT(plan.participants.size() == settings.participants() + settings.late_joiners());

    std::set<std::array<std::uint32_t, 3>> ids;
    std::vector<int> loads(settings.hosts());
    for (const PlannedParticipant& planned : plan.participants) {
      const v1::Participant& one = planned.participant;
      const std::uint32_t host = planned.host;
      RC_ASSERT(ids.insert({host, one.domain(), one.id()}).second);
      ++loads[host];
      for (std::size_t place = 0; const v1::Endpoint& own : one.endpoints()) {
        std::array<std::uint32_t, 2> partners{};
        for (const PlannedParticipant& other : plan.participants) {
          for (const v1::Endpoint& theirs : other.participant.endpoints()) {
            const bool pair = other.participant.domain() == one.domain() && theirs.topic() == own.topic() &&
                              theirs.writer() != own.writer();
            partners[other.phase > planned.phase ? 1 : 0] += pair ? 1 : 0;
          }
        }
        const std::uint32_t most = planned.most_matches[place++];
        RC_ASSERT(own.matches_expected() == partners[0] && most == partners[0] + partners[1]);
      }
    }
    RC_ASSERT(std::ranges::max(loads) - std::ranges::min(loads) <= 1);
  });
}

TEST(Plan, GivesEveryHostWritersAndReadersAlike) {
  for (const std::uint32_t hosts : {7, 12}) {
    std::map<std::uint32_t, int> surplus;
    for (const PlannedParticipant& one :
         make_plan(settings_of(100, hosts), blank_hosts(hosts), {0}).participants) {
      surplus[one.host] += one.role == v1::ROLE_WRITER ? 1 : -1;
    }
    for (const auto& [host, writers] : surplus) {
      EXPECT_LE(std::abs(writers), 2) << host << " of " << hosts;
    }
  }
}

TEST(Plan, NarrowsTheDomainsToKeepTheirPortsBelowTheEphemeralOnes) {
  std::vector<std::uint32_t> domains(231);
  std::iota(domains.begin(), domains.end(), 0);
  v1::Settings settings = settings_of(3000, 12);
  settings.set_domains(100);
  EXPECT_EQ(lay_out_ports(settings, blank_hosts(12), domains).port_gain, 250);
  settings.set_domains(150);
  EXPECT_EQ(lay_out_ports(settings, blank_hosts(12), domains).port_gain, 14);
}

}  // namespace
}  // namespace discobench
