// Stored results as the pages read them. monitor/web/types.d.ts has the same shapes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/analysis/answers.hpp"
#include "monitor/report/reference.hpp"
#include "monitor/results/store.hpp"

namespace discobench {

/// What a report shows besides the results.
struct ReportOptions {
  std::optional<Reference> reference;
  std::vector<Answer> first_answers;  // Before the campaign's own
};

/// For the dashboard, which asks for one run's distribution at a time.
std::string results_json(const Store& store);
/// With every run's distribution.
std::string report_json(const Store& store, const ReportOptions& options);

/// The spread of the discovery times on each host, in one attempt at a run.
std::string distribution_json(const Store& store, std::uint32_t run, std::uint32_t attempt);

}  // namespace discobench
