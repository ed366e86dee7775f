// The campaign reader, and the YAML below it.
#include "manager/campaign/campaign.hpp"

#include <rapidcheck.h>

#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/campaign/yaml.hpp"
#include "manager/points/requests.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

using Texts = std::vector<std::string>;

/// Each point's values of the keys, as "a=1 b=2".
Texts read(const std::string& yaml, const Texts& names = {"participants"}, const Texts& sets = {}) {
  std::vector<const Field*> keys;
  std::ranges::transform(names, std::back_inserter(keys), find_key);
  Texts points;
  for (const PointRequest& point : expand_campaign(yaml, "c.yaml", sets)) {
    points.push_back(describe(point.settings, keys));
  }
  return points;
}

std::string sizes(const std::string& yaml, const Texts& sets = {}) {
  return replace_all(join(read(yaml, {"participants"}, sets), " "), "participants=", "");
}

void expect_refusals(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { read(one.first); }), HasSubstr(one.second)) << one.first.substr(0, 200);
  }
}

TEST(Campaign, IsTheProductOfItsAxesForEachCaseAndSetBeatsAll) {
  const std::string yaml =
      "participants: [2, 3]\nlease: [1s, 2 min]\ncases:\n- {}\n- {participants: 9, lease: 5}";
  const Texts keys{"participants", "lease"};
  EXPECT_THAT(read(yaml, keys),
              ElementsAre("participants=2 lease=1s", "participants=3 lease=1s", "participants=2 lease=120s",
                          "participants=3 lease=120s", "participants=9 lease=5s"));
  EXPECT_THAT(read(yaml, keys, {"participants=4", "Lease_s = 7"}), testing::Each("participants=4 lease=7s"));
  EXPECT_THAT(read("participants: 2", {"name", "repetitions", "timeout"}),
              ElementsAre("name=c repetitions=3 timeout=120s"));
  EXPECT_THAT(read("participants: 4\ntopics: 2", {"topics", "topics_per_participant"},
                   {"topics_per_participant=0.5"}),
              ElementsAre("topics_per_participant=0.5"));
  EXPECT_THAT(read("participants: 2\nlease: {from: 0.1, to: 0.3, step: 100ms}", {"lease"}),
              ElementsAre("lease=0.1s", "lease=0.2s", "lease=0.3s"));
}

TEST(Campaign, ReadsAsPeopleTypeIt) {
  for (const char* yaml :
       {"participants: 10, 20", "```yaml\nparticipants: [10,20]\n```\n", "Participants: [10, 20,]",
        "participants:\n\t- 10\n\t- '20'\n", "participants:\u00a0[1e1, +20]",
        "participants: [\u201c10\u201d, \u201c20\u201d]",
        "---\nparticipants: {from: 10, to: 25, step: 10}\n...\n---\n", "{\"participants\": [10.0, 20]}",
        "cases:\n- &a {participants: 10}\n- {<<: *a, participants: 20}"}) {
    EXPECT_EQ(sizes(yaml), "10 20") << yaml;
  }
  EXPECT_EQ(sizes("", {"participants=10,20"}), "10 20");
}

TEST(Campaign, ASectionWhoseEntriesAreCommentedOutIsLeftOutOnlyAtTheTop) {
  EXPECT_EQ(sizes("participants: 2\ngroups:\n#  g: {participants: 1}\nscenarios: {}\nthresholds:\n"), "2");
  expect_refusals(
      {{"participants: 2\ngroups: {g: {participants: 1}}\ncases: [{groups: {}}]", "c.yaml:3: groups: "}});
}

TEST(Campaign, AStepThatCouldBeMisreadIsRefusedWithItsCause) {
  const std::string start = "participants: 2\nscenarios:\n  s: ";
  expect_refusals(
      {{start + "{crash: 1, For: 1s, for: 2s}", "c.yaml:3: scenarios.s, step 1: duplicate key 'for'"},
       {start + "{crash: 1, for: 1,5s}", "a comma splits a number"},
       {"participants: 2\nscenario:\n- crash: 1", "c.yaml:2: scenario: this key takes a scenario's name"}});
}

TEST(Campaign, RefusesWithTheLineAndTheCause) {
  expect_refusals(
      {{"", "`participants` is missing"},
       {"name: a\npartcipants: 2", "c.yaml:2: unknown key 'partcipants' | did you mean 'participants'?"},
       {"participants: 2\nParticipants: 3", "c.yaml:2: duplicate key"},
       {"participants:\n- 2\n- 1", "c.yaml:3: participants: '1' is out of range"},
       {"participants: 2.5", "not a whole number"},
       {"participants: 1,000", "ambiguous"},
       {"participants: 2.000", "ambiguous"},
       {"participants: [500, 2,000]", "a comma splits a number"},
       {"participants: [2,500, 3,500]", "a comma splits a number"},
       {"participants: 2\nloss: [0,5, 1,5]", "a comma splits a number"},
       {"cases:\n\t- participants: 2\n    loss: 1", "indented with tabs"},
       {"participants: []", "the list is empty"},
       {"participants:\nname: a", "c.yaml:1: participants: no value"},
       {"participants:2", "a space after the colon"},
       {"participants: {from: 9, to: 3}", "no smaller"},
       {"participants: 2\nrepetitions: [1, 2]", "cannot be an axis"},
       {"participants: 2\ncases: [{seed: 2}]", "the same for the whole campaign"},
       {"participants: [2\nname: a", "not valid YAML"},
       {"participants: 2\n---\nparticipants: 3", "c.yaml:3: a second YAML document"}});
}

TEST(Campaign, RefusesWhatWouldExhaustTheMachine) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 10; ++level) {
    bomb += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [" +
            join(Texts(9, "*a" + std::to_string(level - 1)), ", ") + "]\n";
  }
  expect_refusals(
      {{bomb, "with its aliases expanded"},
       {"a: &a x\nb: [" + join(Texts(1001, "*a"), ", ") + "]", "1000 aliases"},
       {"a: &a [*a]", "refers to the value that holds it"},
       {"a: " + std::string(100'000, '['), "c.yaml:1: "},
       {"a: " + std::string(40, '[') + std::string(40, ']'), "limit of 32 levels"},
       {"participants: {from: 2, to: 1e300}", "limit of 10000 points"},
       {"participants: {from: 2, to: 102}\nlease: {from: 1, to: 100, step: 1}", "limit of 10000 points"},
       {"participants: [2, 3]\nrepetitions: 100000", "limit of 100000 runs"}});
}

TEST(Campaign, PathsStartAtTheFileThatNamesThem) {
  const PointRequest point =
      expand_campaign("participants: 2\nqos: q.xml", "in/c.yaml", {"security=g.xml"})[0];
  EXPECT_EQ(point.locate("qos", "q.xml"), "in/q.xml");
  EXPECT_EQ(point.locate("security", "g.xml"), "g.xml");
}

TEST(Campaign, ASearchsRangeStandsWhereItWasGiven) {
  const std::string yaml = "search: {budget: 5s, to: 30, step: 10}\n";
  EXPECT_EQ(sizes(yaml), "10 20 30");
  EXPECT_EQ(sizes(yaml, {"search.to=20"}), "10 20");
  EXPECT_EQ(sizes(yaml, {"participants=4,5"}), "4 5");
  EXPECT_EQ(sizes(yaml + "cases: [{}, {participants: [7, 8]}]"), "10 20 30 7 8");
  EXPECT_EQ(sizes("participants: [7, 8]", {"search=1s"}), "7 8");
  EXPECT_EQ(sizes("participants: [7, 8]", {"search={budget: 1s, to: 3}"}), "2 3");

  const std::string robot = DISCOBENCH_UNIT_TESTS "/../../campaigns/robot.json";
  EXPECT_THAT(read("search: {budget: 1, to: 2}\ntopology: " + robot, {"robots"}),
              ElementsAre("robots=1", "robots=2"));
  EXPECT_THAT(read(yaml, {"timeout"}, {"search=3s", "slowdown=4"}), testing::Each("timeout=24s"));
  expect_refusals({{"search: {to: 9}", "c.yaml:1: search: the budget is missing"},
                   {"search: 5s", "the largest size to try is missing"},
                   {"search:\n  budget: 5s\n  upto: 9", "c.yaml:3: search: it has no part 'upto'"},
                   {"search: {budget: 0, to: 9}", "out of range"},
                   {yaml + "participants: 5", "keep one"},
                   {yaml + "timeout: 4s", "c.yaml:2: timeout: it would end runs"},
                   {yaml + "stop_after: 1", "decides for itself"},
                   {yaml + "test: latency", "only a discovery test"},
                   {"participants: 2\ncases: [{search: 1s}]", "the same for the whole campaign"}});
}

TEST(Campaign, ThresholdsAreInTheirColumnsUnits) {
  const auto limits = [](const std::string& yaml, const Texts& sets = {}) {
    const v1::Campaign record = record_of(yaml, sets);
    Texts all;
    for (const v1::Threshold& one : record.thresholds()) {
      all.push_back((one.has_min() ? to_text(one.min()) : "") + ".." +
                    (one.has_max() ? to_text(one.max()) : ""));
    }
    return all;
  };
  const std::string start = "participants: 2\nthresholds:\n  ";
  EXPECT_THAT(
      limits(start + "cpu_s_max: 250ms\n  RSS_bytes_max: <= 2 MiB\n  idle_bytes_sent_per_s_max: 1 kB/s\n"
                     "  runs_complete: '>= 3'\n  cpu_s_exponent: {min: -1, max: 2}",
             {"thresholds.cpu_s_max=1"}),
      ElementsAre("..1", "..2097152", "..1000", "3..", "-1..2"));
  EXPECT_THAT(limits("test: latency\nthresholds: {latency_p50_us: 80, latency_p99_us: 0.1 ms}"),
              ElementsAre("..80", "..100"));
  EXPECT_THAT(limits("test: throughput\nthresholds: {mbit_per_s: {min: 900 Mbit/s}}"), ElementsAre("900.."));
  expect_refusals({{start + "discovery_time_s: 1",
                    "c.yaml:3: thresholds: 'discovery_time_s' is no figure of this campaign | did you mean "
                    "'discovery_time_s_max'?"},
                   {start + "holds_up_to: {min: 1}", "no figure of this campaign"},
                   {start + "cpu_s_max: 5 MB", "not the unit of a duration"},
                   {start + "cpu_s_max: {min: 2, max: 1}", "no figure could meet"},
                   {start + "cpu_s_max: {below: 2}", "one `min`, one `max`"},
                   {start + "runs_complete: 3", "which kind of limit"},
                   {start + "1s", "must be a map"}});
}

TEST(Campaign, AnyListOfSizesComesBackHoweverItIsWritten) {
  expect_property([] {
    Texts numbers;
    for (const int size :
         *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(2, 100'001)))) {
      numbers.push_back(std::to_string(size));
    }
    for (const std::string& written :
         {" [" + join(numbers, ", ") + "]", " " + join(numbers, ", "), "\n- " + join(numbers, "\n- ")}) {
      RC_ASSERT(sizes("participants:" + written) == join(numbers, " "));
    }
  });
}

TEST(Campaign, AnotherEncodingMattersOnlyInAValue) {
  const auto refusal = [](const char* bytes) {
    return refusal_of([&] { read(decode_text(bytes, "c.yaml")); });
  };
  EXPECT_EQ(refusal("# B\xFCro\nparticipants: 4 # caf\xE9\n"), "(accepted)");
  EXPECT_THAT(refusal("participants: 4\nname: B\xFCro\n"),
              AllOf(HasSubstr("c.yaml:2"), HasSubstr("not in UTF-8")));
}

TEST(Campaign, ADamagedFileIsReadOrRefusedWithItsName) {
  expect_property([] {
    const std::string yaml = damaged(
        "name: a\nsearch: {budget: 5s, to: 9}\nlease: [1s, 2 min]\nthresholds: {cpu_s_max: {min: 1}}\n"
        "cases:\n  - &c {participants: {from: 2, to: 6, step: 2}}\n  - {<<: *c, security: 'none'}\n",
        {"[", "]", "{", "}", ",", ": ", "\n", "- ", "&c ", "*c", "\"", "!!", "? ", "|", "---\n", "1e9", "\t",
         "\xff", "."});
    const std::string refusal = refusal_of([&] { read(decode_text(yaml, "c.yaml")); });
    RC_ASSERT(refusal == "(accepted)" || refusal.starts_with("c.yaml"));
  });
}

}  // namespace
}  // namespace discobench
