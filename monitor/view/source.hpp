// What the parts of a campaign's view are made from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/results/summary.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

struct ViewOptions {
  std::optional<Table> reference;  // A published table, whose note is its credit
  bool distributions = true;
};

struct ViewSource {
  const v1::Campaign& campaign;
  const std::vector<v1::Run>& runs;
  const ViewOptions& options;
  v1::Test test = test_of(campaign);
  std::vector<const Field*> axes = axes_of(campaign);
  std::vector<const Metric*> all_metrics = metrics_of(campaign);
  std::vector<PointSummary> summaries = summarise_points(campaign, runs);

  /// `sample_size`; `robots` if all points have those; or `participants`.
  [[nodiscard]] const Field* size_key() const;
  /// "4 to 8 robots", "samples of 32 B".
  [[nodiscard]] std::string sizes_in_words(double from, double to) const;
  /// Those that tell series apart.
  [[nodiscard]] std::vector<const Field*> other_axes() const;
};

double size_at(const Field* key, const PointSummary& summary);

}  // namespace discobench
