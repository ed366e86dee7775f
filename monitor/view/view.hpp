// Makes the one view model, proto/view.proto, from stored results.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "common/schema/keys.hpp"
#include "monitor/analysis/answers.hpp"
#include "monitor/analysis/captures/analysis.hpp"
#include "monitor/analysis/compare/trend.hpp"
#include "monitor/results/store.hpp"
#include "proto/view.pb.h"

namespace discobench {

// A published table, to lay over the charts. docs/monitor.md describes its form.

struct Reference {
  std::string credit;
  std::vector<std::string> columns;  // Keys and metrics, as the export per point names them
  std::vector<std::vector<Value>> rows;
};

/// Reads the CSV `text` of `file`, for the results of `test`. Throws bad input, with the line.
/// `wide` is KEY=METRIC if the table has a column of that metric for each value of that key.
Reference read_reference(std::string_view text, const std::string& file, v1::Test test,
                         const std::string& wide = "");

struct ViewOptions {
  std::optional<Reference> reference;
  bool distributions = true;
};

v1::View view_of(const Store& store, const ViewOptions& options = {});
/// Its tables show up to `most_rows` each.
v1::View view_of(const captures::Analysis& analysis, const std::string& name, std::size_t most_rows);
/// Its one answer has a row for each entry.
v1::View view_of(const Trend& trend, const std::vector<NamedSide>& results);
/// The same rows, as plain numbers.
void export_trend(const Trend& trend, const std::vector<NamedSide>& results, TableWriter& writer);

/// For the `id` and the `attempt` of the run.
std::vector<v1::HostShare> distribution_of(const Store& store, const v1::Run& run);
/// Likewise. Nothing if none was stored.
std::optional<v1::RunTimeline> timeline_of(const Store& store, const v1::Run& run);

}  // namespace discobench
