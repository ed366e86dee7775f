// The catalogue, how its notices are worded and merged, and what becomes of the sentences of earlier results.
#include "common/schema/notice.hpp"

#include <set>

#include "common/schema/json.hpp"
#include "manager/points/refusal_table.hpp"
#include "monitor/results/upgrade.hpp"
#include "monitor/results/warnings.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Notices, EachHasACodeOfItsOwnAndAWordingThatCanBeFilledIn) {
  std::vector<std::pair<std::string, std::string_view>> all;
  for (const NoticeKind& kind : catalogue::kinds) {
    all.emplace_back(kind.code, kind.wording);
  }
  for (const Refusal& entry : refusal_table()) {
    all.emplace_back(entry.code, entry.reason);
  }
  std::set<std::string> codes;
  for (const auto& [code, wording] : all) {
    EXPECT_THAT(code, testing::MatchesRegex("[a-z]+(-[a-z]+)*"));
    EXPECT_TRUE(codes.insert(code).second) << code;
    EXPECT_EQ(fill_in(wording, std::vector<Value>(count_fields(wording), 2.0)).text().find_first_of("{}$"),
              std::string::npos)
        << code;
  }
}

TEST(Notices, KeepTheirFieldsAsValuesBesideTheirWords) {
  const v1::Notice drops = notice("kernel-drops", 1, 12.345, "host{2}", 212992);
  EXPECT_EQ(drops.text(),
            "the kernel dropped 1 datagram (12.3%), most on host{2}, where receive buffers had 208 KiB");
  EXPECT_EQ(to_json(drops.fields(1)), R"({"name":"percent","number":12.345})");
  EXPECT_EQ(to_json(drops.fields(2)), R"({"name":"host","text":"host{2}"})");
  EXPECT_THAT(notice("cpu-quota", 0.5, "a", 1, 2).text(),
              testing::StartsWith("a CPU quota of 0.5 cores throttled"));
  EXPECT_THAT(notice("cpu-quota", 0, "a", 1, 2).text(), testing::StartsWith("a CPU quota throttled"));
}

TEST(Notices, APointShowsEachWarningOnceAndTheWorstOfThoseWithFigures) {
  v1::Campaign campaign;
  add_notice(campaign, notice("key-left-out", "idle", "latency"));
  add_notice(campaign, notice("key-left-out", "stagger", "latency"));
  v1::Point point;
  add_notice(point, notice("assigned-ids"));
  std::array<v1::Run, 3> runs;
  for (const int percent : {30, 70}) {
    v1::Notice load = notice("other-load", percent, "host1");
    load.set_size(percent);
    add_notice(runs[percent / 50], load);
    add_notice(runs[percent / 50], notice("captured"));
  }
  const Notices merged = merge_warnings(std::array{&point}, std::array{runs.data(), &runs[1], &runs[2]});
  EXPECT_THAT(texts_of(merged), ElementsAre(HasSubstr("were captured"),
                                            "other programs took 70% of the CPU on the machine of host1 (in "
                                            "2 of 3 runs, of which this is the worst)"));
  EXPECT_EQ(warning_codes_cell(campaign, merged), "key-left-out; captured; other-load");
  EXPECT_TRUE(is_disturbed(runs[0]) && !is_disturbed(runs[2]));
}

TEST(Notices, TheSentencesOfEarlierResultsBecomeNotices) {
  v1::Campaign campaign;
  ASSERT_EQ(parse_json(R"({"warnings": ["a"], "hosts": [{"runs_phases": true, "runs_scenarios": true}],
                           "points": [{"warnings": ["b"], "overrides": ["c"]}]})",
                       campaign),
            "");
  upgrade(campaign);
  v1::Run run;
  ASSERT_EQ(parse_json(R"({"warnings": ["d", "e", "f"], "disturbances": [
      {"kind": "KIND_LATE_LINKS", "size": 2, "text": "d"}, {"kind": "KIND_DROPS", "text": "e"}]})",
                       run),
            "");
  upgrade(run);
  const Notices merged = merge_warnings(std::array{&campaign.points(0)}, std::array{&run});
  EXPECT_EQ(warnings_cell(campaign, merged), "a; b; f; e; d");
  EXPECT_EQ(warning_codes_cell(campaign, merged), "uncoded; kernel-drops; late-links");
  EXPECT_THAT(texts_of(overrides_of(campaign.points(0))), ElementsAre("c"));
  EXPECT_TRUE(is_disturbed(run));
}

}  // namespace
}  // namespace discobench
