#include "manager/terminal/stalls.hpp"

#include <fmt/format.h>

#include <map>

#include "common/text.hpp"
#include "monitor/results/diagnosis.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_lines = 3;

std::string first_of(const char* label, const std::vector<std::string>& lines) {
  std::string text;
  for (std::size_t line = 0; line < std::min(lines.size(), max_lines); ++line) {
    text += fmt::format("  {:10}{}\n", line == 0 ? label : "", lines[line]);
  }
  return lines.size() > max_lines
             ? text + fmt::format("  {:10}and {} more, in `export --per run`\n", "", lines.size() - max_lines)
             : text;
}

std::string describe_causes(const std::string& title, const v1::Campaign& campaign,
                            const std::vector<v1::Run>& runs, bool progressing) {
  std::map<std::pair<std::uint32_t, std::string>, std::vector<const v1::Run*>> alike;
  for (const v1::Run& run : runs) {
    if (run.has_diagnosis() && run.diagnosis().progressing() == progressing) {
      alike[{run.point(), run.diagnosis().cause()}].push_back(&run);
    }
  }
  std::string text = alike.empty() ? "" : "\n" + title + "\n";
  for (const auto& entry : alike) {
    const v1::Run& run = *entry.second.front();
    const v1::Diagnosis& diagnosis = run.diagnosis();
    text += fmt::format("{}, run {}{}: {}, in the phase of {}, with {} matches missing\n",
                        describe(point_of(campaign, run).settings(), axes_of(campaign)), run.id(),
                        entry.second.size() > 1 ? fmt::format(" and {} more", entry.second.size() - 1) : "",
                        diagnosis.cause(), diagnosis.phase(), diagnosis.matches_missing());
    text += first_of("evidence:", {diagnosis.evidence()}) + first_of("remedy:", {diagnosis.remedy()}) +
            first_of("missing:", describe_gaps(diagnosis)) + first_of("log:", describe_log_groups(run));
  }
  return text;
}

}  // namespace

std::string describe_stalls(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  return describe_causes("Why did it stall?", campaign, runs, false) +
         describe_causes("Why did it run out of time?", campaign, runs, true);
}

}  // namespace discobench
