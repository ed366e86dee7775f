#include "agent/run/log_groups.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(LogGroups, MaskNumbersAddressesAndGuidsButNoWords) {
  EXPECT_EQ(pattern_of("bad face 01.0f.ab.cd|0.0.1.c1 at [2001:2::7]:7410, in UDPv4 (0xff)."),
            "bad face # at [#::#]:#, in UDPv4 (#).");
}

TEST(LogGroups, StayFewHoweverManyLinesDiffer) {
  LogGroups groups;
  for (int line = 0; line < 5000; ++line) {
    groups.add(line % 2, "word" + std::to_string(line));
  }
  const std::vector<v1::LogGroup> all = groups.groups();
  ASSERT_EQ(all.size(), 101);
  EXPECT_EQ(all.front().text(), "(other lines)");
  EXPECT_EQ(all.front().lines(), 4900);
  EXPECT_EQ(all.front().participants(), 2);
}

}  // namespace
}  // namespace discobench
