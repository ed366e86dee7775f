// What a campaign asks `advise`.
#pragma once

#include <string>
#include <vector>

#include "manager/campaign/request.hpp"

namespace discobench {

struct Question {
  /// As they were read, and named: the system as it is, and then the campaign's further cases.
  std::vector<PointRequest> cases;
  std::uint32_t target = 0;          // The largest size that the campaign gives
  std::vector<std::string> without;  // The names of the cures that the user rules out

  /// That case at another size.
  [[nodiscard]] PointRequest at(std::size_t place, std::uint32_t size) const;
};

/// Throws bad input unless each case is one system, and the test is of discovery.
Question question_in(const std::vector<PointRequest>& points);

}  // namespace discobench
