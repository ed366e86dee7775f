#include "monitor/answers/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

std::vector<Series> grouped_by(const v1::Campaign& campaign, const std::vector<const Field*>& keys) {
  std::vector<Series> all;
  std::map<std::vector<Value>, std::size_t> places;
  for (const v1::Point& point : campaign.points()) {
    std::vector<Value> values = values_at(point, keys);
    values.emplace_back(point.settings().has_topology());  // Robots are never counted with participants
    const auto [place, added] = places.emplace(std::move(values), all.size());
    if (added) {
      all.push_back({.name = describe(point.settings(), keys)});
    }
    all[place->second].points.push_back(&point);
  }
  for (Series& series : all) {
    std::ranges::stable_sort(series.points, {}, [](const v1::Point* point) { return size_of(*point); });
  }
  return all;
}

bool repeats_a_size(const Series& series) {
  return std::ranges::adjacent_find(series.points, {}, [](const v1::Point* point) {
           return size_of(*point);
         }) != series.points.end();
}

}  // namespace

const Field* size_key(const v1::Settings& settings) {
  return v1::Settings::descriptor()->FindFieldByName(settings.has_topology() ? "robots" : "participants");
}

std::uint32_t size_of(const v1::Point& point) {
  const v1::Settings& settings = point.settings();
  return settings.has_topology() ? std::max(1U, settings.robots()) : settings.participants();
}

bool is_size_key(const Field* key) {
  return key->name() == "participants" || key->name() == "robots";
}

std::vector<Value> values_at(const v1::Point& point, const std::vector<const Field*>& keys) {
  std::vector<Value> values;
  for (const Field* key : keys) {
    values.push_back(value_of(point.settings(), key));
  }
  return values;
}

std::vector<Series> series_of(const v1::Campaign& campaign) {
  std::vector<const Field*> keys = axes_of(campaign);
  std::erase_if(keys, is_size_key);
  // A case that gives the larger sizes a longer timeout or fewer repetitions continues the series.
  std::vector<const Field*> measured = keys;
  std::erase_if(measured, [](const Field* key) { return rules_of(key).scope() != v1::Key::AXIS; });
  std::vector<Series> all = grouped_by(campaign, measured);
  return std::ranges::any_of(all, repeats_a_size) ? grouped_by(campaign, keys) : all;
}

double headline(const Metric& metric, const v1::Spread& spread) {
  return metric.window == v1::Metric::TIME ? spread.max() : spread.median();
}

const Metric* metric_named(std::string_view name) {
  const auto found = std::ranges::find(metrics(), name, &Metric::name);
  return found == metrics().end() ? nullptr : &*found;
}

std::string format_figure(std::string_view column, double figure) {
  if (figure < 0) {
    return "-" + format_figure(column, -figure);
  }
  if (std::isinf(figure)) {
    return "inf";
  }
  const std::vector<std::string> words = split(column, '_');
  const auto has = [&](const char* word) { return std::ranges::find(words, word) != words.end(); };
  std::string number = figure >= 100 ? fmt::format("{:.0f}", figure) : fmt::format("{:.3g}", figure);
  if (has("exponent")) {
    return number;
  }
  if (has("bytes")) {
    return format_bytes(figure) + (has("per") ? "/s" : "");
  }
  if (has("per") && has("s")) {
    return number + (has("mbit") ? " Mbit/s" : "/s");
  }
  return has("s") ? format_seconds(figure) : number + (has("us") ? " us" : has("percent") ? "%" : "");
}

}  // namespace discobench
