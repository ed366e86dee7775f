// A series is the points of a campaign that differ only in their size.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>
#include "common/schema/keys.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/warnings.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// `robots` where there is a topology, and otherwise `participants`.
const Field* size_key(const v1::Settings& settings);
std::uint32_t size_of(const v1::Point& point);

/// The values of these keys.
std::vector<Value> values_at(const v1::Point& point, const std::vector<const Field*>& keys);

struct Series {
  std::vector<const v1::Point*> points;  // By ascending size; never empty
  std::string name;                      // "security=none"; empty if the campaign has one series

  [[nodiscard]] const v1::Settings& settings() const { return points.front()->settings(); }
  [[nodiscard]] std::string title() const { return name.empty() ? "all points" : name; }
};

/// The axes that tell series apart, and the sizes. A key such as `timeout` is among them only if two points
/// would be alike without it.
std::vector<const Field*> series_axes(const v1::Campaign& campaign);

/// The warnings of all of its points and their runs.
Notices warnings_of(const Series& series, const std::vector<v1::Run>& runs);

/// In the order of their first points. `along` has the keys in which the points of a series differ, if those
/// are not the sizes.
std::vector<Series> series_of(const v1::Campaign& campaign, const std::vector<const Field*>& along = {});

}  // namespace discobench
