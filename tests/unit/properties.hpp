// Property tests. They are seeded, so that a failure can be repeated; RC_PARAMS picks other seeds.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace discobench {

template <typename Property>
void expect_property(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=500", 0);  // RapidCheck reads it once
  EXPECT_TRUE(rc::check(property));
}

/// Within a property: the text with a few pieces cut out of it, and a few of `pieces` put in.
inline std::string damaged(std::string text, const std::vector<std::string>& pieces) {
  const auto below = [](std::size_t end) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, end));
  };
  for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
    const std::size_t at = below(text.size() + 1);
    const std::size_t length = below(2) == 0 ? 0 : below(12);
    text.replace(at, length, below(3) == 0 ? "" : pieces[below(pieces.size())]);
  }
  return text;
}

}  // namespace discobench
