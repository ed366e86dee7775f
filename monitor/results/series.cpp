#include "monitor/results/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// A series that has none of the keys is named for that.
std::string name_of(const v1::Point& point, const std::vector<const Field*>& keys) {
  v1::Settings settings = point.settings();
  std::vector<std::string> unset;
  for (const Field* key : keys) {
    assign(settings, key, values_at(point, {key}).front());
    unset.push_back(key->name() + "=unset");
  }
  const std::string name = describe(settings, keys);
  return name.empty() && !is_modelled(settings) ? join(unset, " ") : name;
}

}  // namespace

const Field* size_key(const v1::Settings& settings) {
  return find_key(counts_robots(settings) ? "robots" : "participants");
}

std::uint32_t size_of(const v1::Point& point) {
  const v1::Settings& settings = point.settings();
  return counts_robots(settings) ? std::max(1U, settings.robots()) : settings.participants();
}

std::vector<Value> values_at(const v1::Point& point, const std::vector<const Field*>& keys) {
  std::vector<Value> values;
  for (const Field* key : keys) {
    const bool method =
        is_modelled(point.settings()) && !point.differs_by_slowdown() && key->name() == "slowdown";
    values.push_back(method ? Value{} : own_value(point.settings(), key));
  }
  return values;
}

std::vector<const Field*> series_axes(const v1::Campaign& campaign) {
  const std::vector<const Field*> axes = axes_of(campaign);
  // A case that gives the larger sizes a longer timeout or fewer repetitions continues the series.
  std::vector<const Field*> measured = axes;
  std::erase_if(measured, std::not_fn(sets_systems_apart));
  std::set<std::vector<Value>> seen;
  const bool all_differ = std::ranges::all_of(campaign.points(), [&](const v1::Point& point) {
    return seen.insert(values_at(point, measured)).second;
  });
  return all_differ ? measured : axes;
}

Notices warnings_of(const Series& series, const std::vector<v1::Run>& runs) {
  std::map<std::uint32_t, const v1::Point*> own;
  for (const v1::Point* point : series.points) {
    own[point->id()] = point;
  }
  std::vector<const v1::Point*> tried;
  std::vector<const v1::Run*> findings;
  for (const v1::Run& run : runs) {
    if (own.contains(run.point()) && is_finding(run)) {
      tried.push_back(own[run.point()]);
      findings.push_back(&run);
    }
  }
  return merge_warnings(tried, findings);
}

std::vector<Series> series_of(const v1::Campaign& campaign, const std::vector<const Field*>& along) {
  std::vector<const Field*> keys = series_axes(campaign);
  std::erase_if(keys, [&](const Field* key) {
    return along.empty() ? is_size_key(key) : std::ranges::count(along, key) > 0;
  });
  std::vector<Series> all;
  std::map<std::vector<Value>, std::size_t> places;
  for (const v1::Point& point : campaign.points()) {
    const auto [place, added] = places.emplace(values_at(point, keys), all.size());
    if (added) {
      all.push_back({.name = name_of(point, keys)});
    }
    all[place->second].points.push_back(&point);
  }
  for (Series& series : all) {
    std::ranges::stable_sort(series.points, {}, [](const v1::Point* point) { return size_of(*point); });
  }
  return all;
}

}  // namespace discobench
