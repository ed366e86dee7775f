#include "monitor/view/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/analysis/advice/decision.hpp"
#include "monitor/analysis/answers.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/view/point_tables.hpp"
#include "monitor/view/remarks.hpp"

namespace discobench {
namespace {

/// The notices of one code.
struct NoticeGroup {
  v1::Notice shown;  // The largest, or else the last
  std::set<std::uint32_t> points;
  Remarks texts;
};

/// The gravest first, and of those the ones about most points.
std::vector<NoticeGroup> grouped_notices(const v1::Campaign& campaign,
                                         std::span<const PointSummary> summaries) {
  std::map<std::string, NoticeGroup> by_code;
  const auto add = [&](const Notices& notices, std::uint32_t point) {
    for (const v1::Notice& one : notices) {
      NoticeGroup& group = by_code[one.code()];
      if (one.size() >= group.shown.size()) {
        group.shown = one;
      }
      group.points.insert(point);
      group.texts.add(one.text(), point);
    }
  };
  for (const PointSummary& summary : summaries) {
    for (const Notices& notices : {warnings_of(campaign), summary.warnings, overrides_of(*summary.point)}) {
      add(summary.skipped() ? Notices() : notices, summary.point->id());
    }
  }
  std::vector<NoticeGroup> groups;
  std::ranges::move(by_code | std::views::values, std::back_inserter(groups));
  std::ranges::stable_sort(groups, std::greater(), [](const NoticeGroup& one) {
    return std::pair(one.shown.severity(), one.points.size());
  });
  return groups;
}

void add_notices(const ViewSource& source, std::span<const PointSummary> summaries, std::size_t most,
                 std::vector<std::string>& lines) {
  std::vector<std::string> others;
  for (const NoticeGroup& group : grouped_notices(source.campaign, summaries)) {
    if (most > 0 && group.shown.severity() > v1::Notice::SEVERITY_OVERRIDE) {
      lines.push_back((group.shown.severity() >= v1::Notice::SEVERITY_WARNING ? "warning: " : "note: ") +
                      group.texts.line_for_all(group.shown.text(), source.summaries.size()));
      --most;
    } else {
      others.push_back(group.shown.code());
    }
  }
  if (!others.empty()) {
    lines.push_back(fmt::format("Further notices, which --verbose and the report have: {}.",
                                abridged_list(others, 4, ", ")));
  }
}

/// The opening has the evidence of the commonest.
void add_remedies(const ViewSource& source, std::vector<std::string>& lines) {
  constexpr std::size_t most = 3;
  Remarks remedies;
  std::map<std::string, std::string> first;  // By cause
  for (const v1::Run& run : source.runs) {
    if (const v1::Diagnosis& diagnosis = run.diagnosis(); run.has_diagnosis()) {
      const std::string& remedy = first.try_emplace(diagnosis.cause(), diagnosis.remedy()).first->second;
      remedies.add("incomplete by " + diagnosis.cause() + (remedy.empty() ? "" : ": " + remedy), run.point());
    }
  }
  const std::vector<std::string> all = remedies.lines(source.summaries.size());
  std::ranges::copy(all | std::views::take(most), std::back_inserter(lines));
}

}  // namespace

Recap digest_of(const ViewSource& source) {
  Recap recap{.points = is_exchange(source.test) ? brief_points_table(source) : headline_table(source)};
  if (source.campaign.has_advice() || source.campaign.has_search()) {
    recap.points.rows.clear();  // Its points are only the way to its answer
  }
  if (source.campaign.has_advice()) {
    // Only those that the answer rests on: the best cure's, and those of the system as it is.
    const Decision decision = decide(source.campaign, source.runs);
    std::vector<PointSummary> decisive;
    for (std::size_t place = 0; place < decision.ranking.size(); ++place) {
      const Entrant& one = decision.ranking[place].entrant;
      if (!one.rungs.empty() &&
          (place == decision.recommended.value_or(0) || one.cure == &source.campaign.advice().cures(0))) {
        decisive.push_back(source.summaries.at(one.rungs.rbegin()->second.point->id() - 1));
      }
    }
    add_notices(source, decisive, 2, recap.remarks);
    return recap;
  }
  add_remedies(source, recap.remarks);
  add_notices(source, source.summaries, 4, recap.remarks);
  recap.answers = answers(source.campaign, source.runs, true);
  return recap;
}

}  // namespace discobench
