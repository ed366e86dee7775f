#include "common/schema/metrics.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <mutex>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

Metric over_some(const Field* field, Over over, const std::string& prefix, const std::string& whose,
                 const std::string& section) {
  Metric metric{prefix + field->name(), over, field, field->options().GetExtension(v1::metric)};
  metric.options.set_label(metric.options.label() + " (" + whose + ")");
  metric.options.set_section(section);
  metric.options.clear_main();
  metric.options.clear_brief();
  metric.options.clear_milestone();
  return metric;
}

std::vector<Metric> declared_metrics(v1::Test test) {
  std::vector<Metric> found;
  for (const Field* field : fields_of(v1::ParticipantResult::descriptor())) {
    const v1::Metric& options = field->options().GetExtension(v1::metric);
    if (!field->options().HasExtension(v1::metric) ||
        !applies(options.has_only() ? options.only() : v1::TESTS_DISCOVERY, test)) {
      continue;
    }
    found.push_back({field->name(), is_exchange(test) ? Over::exchange : Over::measured, field, options});
    if (options.server()) {
      found.push_back(over_some(field, Over::servers, "server_", "server", "The discovery server"));
    }
    if (options.joiner()) {
      found.push_back(over_some(field, Over::joiners, "joiner_", "late joiners", "Late joiners"));
    }
  }
  for (const Field* field : fields_of(v1::SystemResult::descriptor())) {
    if (!is_exchange(test)) {
      found.push_back({field->name(), Over::system, field, field->options().GetExtension(v1::metric)});
    }
  }
  for (const Field* field : fields_of(v1::StepResult::descriptor())) {
    if (!is_exchange(test) && field->options().HasExtension(v1::metric)) {
      const bool taken = field_of(v1::ParticipantResult::descriptor(), field->name()) != nullptr ||
                         field_of(v1::SystemResult::descriptor(), field->name()) != nullptr;
      found.push_back({(taken ? "step_" : "") + field->name(), Over::steps, field,
                       field->options().GetExtension(v1::metric)});
    }
  }
  std::ranges::stable_sort(found, {}, &Metric::over);
  return found;
}

const v1::Metric& options_of(const std::string& column) {
  const Metric* metric = find_metric(column);
  return metric == nullptr ? v1::Metric::default_instance() : metric->options;
}

}  // namespace

const std::vector<Metric>& metrics(v1::Test test) {
  static const std::array all{declared_metrics(v1::TEST_DISCOVERY), declared_metrics(v1::TEST_LATENCY),
                              declared_metrics(v1::TEST_THROUGHPUT)};
  return all[is_exchange(test) ? test - v1::TEST_DISCOVERY : 0];
}

const std::vector<Metric>& group_metrics(const std::string& group) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Metric>> all;
  const std::lock_guard lock(mutex);
  const auto [entry, added] = all.try_emplace(group);
  for (const Metric& metric : metrics()) {
    if (added && metric.over == Over::measured && metric.options.group()) {
      entry->second.push_back(over_some(metric.field, Over::group, in_group(group, ""), group,
                                        metric.options.main() ? "The group " + group : ""));
    }
  }
  return entry->second;
}

const Metric* find_metric(const std::string& column) {
  static const std::map<std::string, const Metric*> by_column = [] {
    std::map<std::string, const Metric*> columns;
    for (const v1::Test test : {v1::TEST_DISCOVERY, v1::TEST_LATENCY, v1::TEST_THROUGHPUT}) {
      for (const Metric& metric : metrics(test)) {
        for (const char* statistic : {"", "_min", "_median", "_max", "_worst"}) {
          columns.emplace(metric.name + statistic, &metric);
        }
      }
    }
    return columns;
  }();
  const auto [group, plain] = split_group(column);
  const auto found = by_column.find(plain);
  if (found == by_column.end() || group.empty()) {
    return found == by_column.end() ? nullptr : found->second;
  }
  const std::vector<Metric>& own = group_metrics(group);
  const auto same = std::ranges::find(own, in_group(group, found->second->name), &Metric::name);
  return same == own.end() ? nullptr : &*same;
}

std::string format_figure(const v1::Metric& metric, double figure) {
  if (figure < 0 || std::isinf(figure)) {
    return figure < 0 ? "-" + format_figure(metric, -figure) : "inf";
  }
  const std::string number = figure >= 100 ? fmt::format("{:.0f}", figure) : fmt::format("{:.3g}", figure);
  const char* rate = metric.clock() == v1::Metric::RATE ? "/s" : "";
  switch (metric.unit()) {
    case v1::Metric::SECONDS:
      return format_seconds(figure);
    case v1::Metric::MICROSECONDS:
      return number + " µs";
    case v1::Metric::BYTES:
      return format_bytes(figure) + rate;
    case v1::Metric::MEGABITS:
      return number + " Mbit" + rate;
    case v1::Metric::PERCENT:
      return number + "%";
    default:
      return number + rate;
  }
}

std::string format_figure(const std::string& column, double figure) {
  return format_figure(options_of(column), figure);
}

double parse_figure(const std::string& column, std::string_view text) {
  const v1::Metric& metric = options_of(column);
  text = trim(text);
  text.remove_suffix(metric.clock() == v1::Metric::RATE && text.ends_with("/s") ? 2 : 0);
  switch (metric.unit()) {
    case v1::Metric::SECONDS:
      return parse_seconds(text);
    case v1::Metric::MICROSECONDS:  // Formatting rounds 100 us to 100
      return text.find_last_of("0123456789.") + 1 < text.size()
                 ? parse_number(format_number(parse_seconds(text) * 1e6))
                 : parse_number(text);
    case v1::Metric::BYTES:
      return parse_bytes(text);
    case v1::Metric::MEGABITS:
      return parse_number(text.substr(0, text.size() - (lower_case(text).ends_with("mbit") ? 4 : 0)));
    case v1::Metric::PERCENT:
      return parse_percent(text);
    default:
      return parse_number(text);
  }
}

}  // namespace discobench
