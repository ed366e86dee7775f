#include "monitor/server/families.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>

namespace discobench {

void Families::add(const std::string& name, const std::string& help, double value, Labels labels) {
  const std::string full_name = "discobench_" + name;
  auto family = std::ranges::find(families_, full_name, &prometheus::MetricFamily::name);
  if (family == families_.end()) {
    const auto type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    family = families_.insert(family, {full_name, help, type, {}});
  }
  prometheus::ClientMetric& metric = family->metric.emplace_back();
  metric.label = std::move(labels);
  metric.counter.value = metric.gauge.value = value;
}

std::string Families::text() const {
  return prometheus::TextSerializer().Serialize(families_);
}

}  // namespace discobench
