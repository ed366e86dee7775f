#include <fmt/format.h>
#include <algorithm>
#include <map>
#include "common/text.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {

std::vector<std::string> merge_warnings(std::span<const v1::Point* const> points,
                                        std::span<const v1::Run* const> runs) {
  std::vector<std::string> texts;
  const auto add = [&](const std::string& text) {
    if (std::ranges::find(texts, text) == texts.end()) {
      texts.push_back(text);
    }
  };
  for (const v1::Point* point : points) {
    std::ranges::for_each(point->warnings(), add);
  }
  std::map<v1::Disturbance::Kind, std::vector<const v1::Disturbance*>> disturbances;
  for (const v1::Run* run : runs) {
    for (const std::string& text : run->warnings()) {
      const auto disturbance = std::ranges::find(run->disturbances(), text, &v1::Disturbance::text);
      if (disturbance == run->disturbances().end()) {
        add(text);
      } else {
        disturbances[disturbance->kind()].push_back(&*disturbance);
      }
    }
  }
  for (const auto& [kind, all] : disturbances) {
    const std::string& largest = std::ranges::max(all, {}, &v1::Disturbance::size)->text();
    add(runs.size() == 1 ? largest
                         : fmt::format("{} (in {} of {} runs{})", largest, all.size(), runs.size(),
                                       all.size() > 1 ? ", of which this is the worst" : ""));
  }
  return texts;
}

std::string warnings_cell(const v1::Campaign& campaign, const std::vector<std::string>& own) {
  std::vector<std::string> warnings(campaign.warnings().begin(), campaign.warnings().end());
  warnings.insert(warnings.end(), own.begin(), own.end());
  return join(warnings, "; ");
}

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
