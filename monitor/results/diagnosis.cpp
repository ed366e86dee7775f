#include "monitor/results/diagnosis.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace discobench {

std::vector<std::string> describe_gaps(const v1::Diagnosis& diagnosis) {
  std::vector<std::string> lines;
  for (const v1::Diagnosis::Gap& gap : diagnosis.gaps()) {
    lines.push_back(fmt::format("{} with {}: {} ({})", gap.host(), gap.peer_host(), gap.matches_missing(),
                                gap.example()));
  }
  return lines;
}

std::vector<std::string> describe_log_groups(const v1::Run& run) {
  std::vector<std::string> lines;
  for (const v1::LogGroup& group : run.log_groups()) {
    lines.push_back(fmt::format("{} from {}: {}", count_of(group.lines(), "line"),
                                count_of(group.participants(), "participant"), group.text()));
  }
  return lines;
}

}  // namespace discobench
