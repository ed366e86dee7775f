#include "manager/run/launched.hpp"

#include "proto/counters.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

/// Two launchers on two hosts. The second has started two more participants, in a run of one phase.
class Launched : public testing::Test {
 protected:
  Launched() {
    for (std::uint32_t index = 0; index < 2; ++index) {
      *plans[index].add_processes()->add_participants() = plan.participants[index].participant;
      seen.add_hosts()->mutable_report()->mutable_readings()->add_phases();
      add(index, index);
    }
    add(1, launched_index(1, 1));
    add(1, launched_index(1, 2));
  }

  v1::Readings& readings(std::uint32_t host) {
    return *seen.mutable_hosts(static_cast<int>(host))->mutable_report()->mutable_readings();
  }
  void add(std::uint32_t host, std::uint32_t index) {
    (*readings(host).mutable_participants())[index].set_at_goal(true);
    (*readings(host).mutable_phases(0)->mutable_last()->mutable_processes())[index];
  }

  Plan plan = make_plan(
      from_text<v1::Settings>("test: TEST_DISCOVERY domains: 1 timeout: 10 hosts: 2 robots: 2 "
                              "app: 'robot' completion: COMPLETION_WIRE placement: PLACEMENT_ROBOT_PER_HOST"),
      std::vector(2, from_text<v1::Host>("first_ephemeral_port: 32768")), {0});
  std::vector<v1::HostPlan> plans{2};
  v1::Observation seen;
};

TEST_F(Launched, EachGetsAnIndexAndItsLaunchersRobotAndMustFindAllOthers) {
  EXPECT_EQ(add_launched(plan, plans, seen), 4U);
  EXPECT_EQ(plan.participants.at(3).robot, 2U);
  EXPECT_EQ(plan.participants.at(0).participant.peers_expected(), 3U);
  EXPECT_EQ(plans[1].processes(2).participants(0).index(), 3U);
  EXPECT_TRUE(readings(1).participants().at(3).at_goal());
}

TEST_F(Launched, OneThatLeftIsABystanderAndOneThatCameTooLateIsIncomplete) {
  readings(1).mutable_participants()->at(launched_index(1, 1)).set_left_early(true);
  readings(1).mutable_phases(0)->mutable_last()->mutable_processes()->erase(launched_index(1, 2));
  EXPECT_EQ(add_launched(plan, plans, seen), 3U);
  EXPECT_EQ(plan.participants.at(2).role, v1::ROLE_BYSTANDER);
  EXPECT_FALSE(readings(1).participants().at(3).at_goal());
}

}  // namespace
}  // namespace discobench
