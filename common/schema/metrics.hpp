// The catalogue of metrics, from the options on the fields of ParticipantResult, SystemResult and StepResult.
#pragma once

#include "common/schema/keys.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Whom a metric is taken over.
enum class Over : std::uint8_t { measured, servers, joiners, exchange, system, steps, group };

/// A metric of runs and points: a field of ParticipantResult over some participants, one of SystemResult, or
/// one of StepResult over the run's steps.
struct Metric {
  std::string name;  // With a prefix for whom it is about: `server_cpu_s`, `groups.console.cpu_s`
  Over over;
  const Field* field;
  v1::Metric options;

  /// It has one value in a run, so the three parts of its Spread are equal.
  [[nodiscard]] bool is_single() const { return over == Over::exchange || over == Over::system; }

  /// The figure that stands for a run or a point: the slowest participant's for a time, since the system is
  /// up when its last participant is, and otherwise the median participant's.
  [[nodiscard]] double headline(const v1::Spread& spread) const {
    return options.window() == v1::Metric::TIME ? spread.max() : spread.median();
  }
  /// Its column in the exports per run and per point.
  [[nodiscard]] std::string headline_column() const {
    if (is_single()) {
      return name;
    }
    return name + (options.window() == v1::Metric::TIME ? "_max" : "_median");
  }
};

/// The metrics of a test; the first is its headline.
const std::vector<Metric>& metrics(v1::Test test = v1::TEST_DISCOVERY);
/// Those that each group has besides.
const std::vector<Metric>& group_metrics(const std::string& group);

/// By its name or that of one of its columns, such as `cpu_s_max`; null if there is none.
const Metric* find_metric(const std::string& column);

/// A figure of that metric or column, with its unit: "12.3 ms", "1.50 MiB/s". Without a metric it has none.
std::string format_figure(const v1::Metric& metric, double figure);
std::string format_figure(const std::string& column, double figure);
/// The reverse. A plain number is in the column's unit already. Throws bad input.
double parse_figure(const std::string& column, std::string_view text);

}  // namespace discobench
