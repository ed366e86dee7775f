#include "monitor/view/parts.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

std::string opening_of(const std::string& yaml, const std::vector<v1::Run>& runs) {
  const v1::Campaign campaign = record_of(yaml);
  const ViewOptions options;
  v1::View view;
  add_opening({campaign, runs, options}, view);
  std::string text;
  for (const v1::View::Sentence& sentence : view.opening()) {
    text += sentence.text() + "\n";
  }
  return text;
}

TEST(Opening, NamesTheBestAndSaysWhenThatMayBeChance) {
  const std::string yaml = "participants: 4\nmiddleware: [a, b, c]";
  EXPECT_THAT(
      opening_of(yaml, runs_with({{3, 3, 3}, {1, 1, 1}, {2, 2, 2}})),
      HasSubstr(
          "With 4 participants, the best discovery time was 1.00 s, for b. The worst was 3.00 s, for a.\n"));
  EXPECT_THAT(opening_of(yaml, runs_with({{3, 3, 3}, {1, 1, 2.5}, {2, 2, 2}})),
              HasSubstr("overlap with those of c"));
  EXPECT_THAT(opening_of(yaml, runs_with({{3}, {1}, {2}})), HasSubstr("One run is too few"));
}

TEST(Opening, TheBestThroughputIsTheHighest) {
  EXPECT_THAT(
      opening_of("test: throughput\nmiddleware: [a, b]", runs_with({{100, 100}, {900, 900}}, "mbit_per_s")),
      HasSubstr("the best throughput was 900 Mbit/s, for b"));
}

TEST(Opening, NeverRanksOneClockAgainstAnother) {
  EXPECT_THAT(opening_of("participants: 4\nslowdown: [1, 10]", runs_with({{2}, {1}})),
              AllOf(HasSubstr("participants, the discovery time was 2.00 s"),
                    HasSubstr("on the slowed clock, the discovery time was 1.00 s")));
}

}  // namespace
}  // namespace discobench
