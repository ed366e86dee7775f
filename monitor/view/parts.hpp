// What the parts of the view are made from, and with.
#pragma once

#include "monitor/results/summary.hpp"
#include "monitor/view/view.hpp"

namespace discobench {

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

void add_charts(const ViewSource& source, v1::View& view);
void add_point_tables(const ViewSource& source, v1::View& view);
void add_runs(const ViewSource& source, v1::View& view);
void add_environment(const ViewSource& source, v1::View& view);
/// After the warnings.
void add_opening(const ViewSource& source, v1::View& view);
/// Adds a sentence to the opening.
void say(v1::View& view, const std::string& text, const std::string& tone = "");
/// The opening's last sentence, if there are any.
void point_to_warnings(v1::View& view);

/// Shows the values as they are.
v1::Table table_of(const std::string& key, const Answer& answer);
std::string csv_of(const std::vector<std::string>& columns, const std::vector<std::vector<Value>>& rows);
/// With the digits that the CSV gives it.
double as_exported(double figure);

std::vector<v1::View::Unit> units_of(const v1::Metric& metric);
/// In the unit of that metric's that suits the values.
v1::RunTimeline::Line line_of(const std::string& label, const std::vector<double>& values,
                              const v1::Metric& like);
/// For a row of runs: the causes of the incomplete ones first.
std::string remark_of(const std::string& reason, const std::vector<std::string>& causes);
/// "Sample size (bytes)".
std::string title_of(const Field* key);
/// "participants 4 · fastdds", for the keys that have a value.
std::string in_words(const std::vector<const Field*>& keys, const std::vector<Value>& values);
std::string in_words(const std::vector<const Field*>& keys, const v1::Settings& settings);

/// Remarks in the order in which they first came up, with the points that each is about.
class Remarks {
 public:
  void add(const std::string& text, std::uint32_t point);
  /// Each text, and its points as "1-3, 7", or "all" if they are that many.
  [[nodiscard]] std::vector<std::vector<Value>> rows(std::size_t all_points) const;
  /// "text (points 1-3, 7)".
  [[nodiscard]] std::vector<std::string> lines(std::size_t all_points) const;

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::uint32_t>> points_;
};

}  // namespace discobench
