#include "monitor/analysis/compare/trend.hpp"

#include <fmt/format.h>

#include <set>

#include "common/text.hpp"

namespace discobench {
namespace {

/// One point's member in each result that has it.
using Line = std::vector<std::pair<std::size_t, const Side::Member*>>;

Side only(const Side& whole, const std::set<const v1::Point*>& points) {
  Side part = whole;
  std::erase_if(part.members, [&](const Side::Member& one) { return !points.contains(one.point); });
  return part;
}

const Side::Member* member_of(const Side& side, const v1::Point* point) {
  return &*std::ranges::find(side.members, point, &Side::Member::point);
}

/// A point goes on from the latest result that had its twin.
std::vector<Line> lines_through(const std::vector<NamedSide>& results) {
  std::vector<Line> lines;
  for (std::size_t now = 0; now < results.size(); ++now) {
    const Side& side = results[now].side;
    std::set<const v1::Point*> free;
    for (const Side::Member& member : side.members) {
      if (!member.runs.empty()) {
        free.insert(member.point);
      }
    }
    for (std::size_t before = now; before-- > 0 && !free.empty();) {
      std::map<const v1::Point*, Line*> ends;
      std::set<const v1::Point*> open;
      for (Line& line : lines) {
        if (line.back().first == before) {
          ends[line.back().second->point] = &line;
          open.insert(line.back().second->point);
        }
      }
      const Side base = only(results[before].side, open);
      const Side next = only(side, free);
      for (const Pair& pair : open.empty() ? std::vector<Pair>() : pair_points(base, next, nullptr).pairs) {
        if (open.erase(pair.base->point) > 0 && free.erase(pair.next->point) > 0) {
          ends.at(pair.base->point)->emplace_back(now, member_of(side, pair.next->point));
        }
      }
    }
    for (const Side::Member& member : side.members) {
      if (free.contains(member.point)) {
        lines.push_back({{now, &member}});
      }
    }
  }
  return lines;
}

Track track_of(const Line& line, const Criterion& criterion, const std::vector<NamedSide>& results) {
  const v1::Settings& settings = line.front().second->point->settings();
  Track track{
      describe(settings, axes_of(*results[line.front().first].side.campaign)) + clock_remark(settings),
      criterion};
  auto level = line.front();
  for (const auto& [result, member] : line) {
    const Finding finding = judge_alone({level.second, member}, criterion);
    const bool first = track.entries.empty();
    track.entries.push_back(
        {result, finding.next, first ? std::nullopt : std::optional(finding), level.first});
    // A level with too few runs could never show a change.
    if (finding.change == Change::better || finding.change == Change::worse ||
        (finding.change == Change::too_few && finding.next.runs > finding.base.runs)) {
      level = {result, member};
    }
  }
  return track;
}

std::vector<std::string> differences_between(const std::vector<NamedSide>& results) {
  constexpr std::size_t most_named = 3;
  std::map<std::string, std::vector<std::string>> steps_by_warning;
  for (std::size_t now = 1; now < results.size(); ++now) {
    for (const std::string& warning :
         texts_of(pair_points(results[now - 1].side, results[now].side, nullptr).warnings)) {
      steps_by_warning[warning].push_back(
          fmt::format("base {}, new {}", results[now - 1].name, results[now].name));
    }
  }
  std::vector<std::string> lines;
  lines.reserve(steps_by_warning.size());
  for (const auto& [warning, steps] : steps_by_warning) {
    lines.push_back(fmt::format("{} ({})", warning, abridged_list(steps, most_named, "; ")));
  }
  return lines;
}

}  // namespace

Trend trend_of(const std::vector<NamedSide>& results, const std::vector<Criterion>& criteria) {
  for (const NamedSide& one : results) {
    if (const v1::Test test = test_of(*one.side.campaign), first = test_of(*results[0].side.campaign);
        test != first) {
      throw bad_input(fmt::format("{} is a {} test, and {} a {} test", quote(results[0].name),
                                  spelling(first), quote(one.name), spelling(test)),
                      "give results of one kind");
    }
  }
  Trend trend{.warnings = differences_between(results)};
  for (const Line& line : lines_through(results)) {
    for (const Criterion& criterion : criteria) {
      Track track = track_of(line, criterion, results);
      if (std::ranges::any_of(track.entries,
                              [](const Track::Entry& entry) { return entry.sample.runs > 0; })) {
        trend.tracks.push_back(std::move(track));
      }
    }
  }
  return trend;
}

}  // namespace discobench
