#include "monitor/view/remarks.hpp"

#include <fmt/format.h>

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Remarks, ThatDifferOnlyInTheirFiguresAreOneBriefLineFromTheFourthOn) {
  Remarks remarks;
  for (std::uint32_t point = 2; point <= 4; ++point) {
    remarks.add(fmt::format("the plan has {}", 30 * point), point);
    remarks.add("ids are assigned", point);
  }
  EXPECT_EQ(remarks.brief_lines(9), remarks.lines(9));
  remarks.add("the plan has 7.5", 8);
  EXPECT_THAT(remarks.brief_lines(9), testing::ElementsAre("the plan has 60 (point 2, and likewise 3-4, 8)",
                                                           "ids are assigned (points 2-4)"));
  EXPECT_EQ(remarks.lines(9).size(), 5);
}

TEST(Remarks, OfOnePointAreCounted) {
  Remarks remarks;
  for (int host = 1; host <= 5; ++host) {
    remarks.add(fmt::format("host{} is busy", host), 1);
  }
  EXPECT_THAT(remarks.brief_lines(1), testing::ElementsAre("host1 is busy, and 4 more of its kind"));
}

}  // namespace
}  // namespace discobench
