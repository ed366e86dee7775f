// What `advise` runs next. docs/advise.md explains it.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "monitor/analysis/advice/entrants.hpp"

namespace discobench {

/// The sizes that lead up to the one that is asked about, each about five eighths of the next.
std::vector<std::uint32_t> ladder_to(std::uint32_t target, std::uint32_t smallest);

/// One more run of a cure.
struct Heat {
  std::string cure;
  std::uint32_t size = 0;
  double patience_s = 0;  // How long it is worth waiting for, on the participants' clock. It may be infinite
};

/// The names of cures to enter together, as one more.
using Combination = std::vector<std::string>;

/// The real time that one run is expected to take.
using CostOf = std::function<double(const std::string& cure, std::uint32_t size)>;

/// Nothing once more runs would change nothing, or none fits in what is left.
std::variant<std::monostate, Heat, Combination> next_move(const v1::Campaign& campaign,
                                                          const std::vector<v1::Run>& runs,
                                                          const CostOf& cost_of, double left_s);

}  // namespace discobench
