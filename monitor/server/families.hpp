// Collects metrics for Prometheus.
#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <vector>

namespace discobench {

class Families {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  static constexpr const char* content_type = "text/plain; version=0.0.4; charset=utf-8";

  /// The name gets the prefix `discobench_`. One that ends in `_total` is a counter's.
  void add(const std::string& name, const std::string& help, double value, Labels labels = {});

  [[nodiscard]] std::string text() const;

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace discobench
