// Counts the lines that a host's participants write, by what they say.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// A line with # for each of its numbers, addresses and GUIDs.
std::string pattern_of(std::string_view line);

class LogGroups {
 public:
  void add(std::uint32_t participant, std::string_view line);
  [[nodiscard]] std::vector<v1::LogGroup> groups() const;

 private:
  struct Tally {
    std::uint64_t lines = 0;
    std::set<std::uint32_t> participants;
  };

  std::map<std::string, Tally> tallies_;
};

}  // namespace discobench
