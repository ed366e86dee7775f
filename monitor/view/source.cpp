#include "monitor/view/source.hpp"

#include <algorithm>

#include "common/units.hpp"
#include "monitor/results/series.hpp"

namespace discobench {

const Field* ViewSource::size_key() const {
  const bool robots = std::ranges::all_of(
      summaries, [](const PointSummary& one) { return counts_robots(one.point->settings()); });
  return find_key(is_exchange(test) ? "sample_size" : robots ? "robots" : "participants");
}

std::string ViewSource::sizes_in_words(double from, double to) const {
  const auto words = [&](double size) { return is_exchange(test) ? format_bytes(size) : to_text(size); };
  const std::string range = from == to ? words(to) : words(from) + " to " + words(to);
  const std::string& noun = size_key()->name();
  return is_exchange(test) ? "samples of " + range
                           : range + " " + (to == 1 ? noun.substr(0, noun.size() - 1) : noun);
}

std::vector<const Field*> ViewSource::other_axes() const {
  std::vector<const Field*> keys = series_axes(campaign);
  std::erase_if(keys, is_size_key);
  return keys;
}

double size_at(const Field* key, const PointSummary& summary) {
  const Value size = value_of(summary.point->settings(), key);
  return size == Value{} ? 0 : std::get<double>(size);
}

}  // namespace discobench
