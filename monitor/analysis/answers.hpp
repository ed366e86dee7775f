// What a campaign's results say to the questions that users ask of them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include "common/schema/keys.hpp"
#include "monitor/results/series.hpp"
#include "monitor/results/table_writer.hpp"
#include "proto/results.pb.h"

namespace discobench {

// How each metric grows with the size of the system.

/// The least-squares fit of figure = c * size^exponent, on logarithms.
struct PowerLaw {
  double exponent = 0;
  std::optional<double> error;  // The standard error, which takes three sizes
  double misfit = 1;            // The factor by which the farthest figure is off the law
};

/// Figures that lie farther off, as on both sides of a cliff, follow no power law.
inline constexpr double largest_misfit = 1.5;

/// Nothing unless there are two sizes or more, and every figure is above 0.
std::optional<PowerLaw> fit_power_law(const std::map<double, double>& figures_by_size);

struct Growth {
  std::vector<std::uint32_t> sizes;      // Those that are fitted
  std::map<std::string, PowerLaw> laws;  // By metric, for its headline figure
  std::set<std::string> unfit;           // The metrics that have their figures, but follow no power law
  bool saturated = false;
};

/// Over the sizes at which most runs completed. A size that has one host, where larger ones have several, is
/// left out: nothing of it crosses the network, so it is no smaller copy of those.
Growth growth_of(const Series& series, const std::vector<PointSummary>& summaries);

/// A table for people to read, which the terminal and the report both show. All of it is plain text.
struct Answer {
  std::string title;
  std::string note;  // How to read the table; may have several lines
  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
  TableCollector saved;  // The same for a spreadsheet, as plain numbers, unless `rows` has those
};

/// What each line of each point's scenario cost, and what became of the memory over its cycles.
std::vector<Answer> answers_on_steps(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// Those that the campaign has figures for, from each run's last attempt. It need not have ended.
std::vector<Answer> answers(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

}  // namespace discobench
