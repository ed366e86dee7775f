#include "monitor/analysis/compare/criteria.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

constexpr const char* stall_column = "stalled_percent";

using Names = std::vector<std::string>;

/// The short names of what is compared unless --metric says otherwise.
std::vector<std::pair<std::string, Names>> usual_for(v1::Test test) {
  if (test == v1::TEST_LATENCY) {
    return {{"latency", {"latency_p50_us", "latency_p99_us"}}, {"stalls", {stall_column}}};
  }
  if (test == v1::TEST_THROUGHPUT) {
    return {{"throughput", {"mbit_per_s"}}, {"stalls", {stall_column}}};
  }
  return {{"time", {"discovery_time_s"}},
          {"bytes", {"bytes_sent", "bytes_received"}},
          {"memory", {"rss_bytes"}},
          {"stalls", {stall_column}}};
}

/// A metric's name stands for its headline figure.
std::optional<Criterion> criterion_named(v1::Test test, const std::string& name) {
  if (fold(name) == fold(stall_column)) {
    return Criterion{stall_column};
  }
  const std::string group = split_group(name).first;
  for (const Metric& metric : group.empty() || is_exchange(test) ? metrics(test) : group_metrics(group)) {
    if (metric.is_single()) {
      if (fold(name) == fold(metric.name)) {
        return Criterion{metric.name, &metric, &v1::Spread::median};
      }
      continue;
    }
    const std::string usual = metric.options.window() == v1::Metric::TIME ? "_max" : "_median";
    for (const auto& [suffix, statistic] : {std::pair{"_min", &v1::Spread::min},
                                            {"_median", &v1::Spread::median},
                                            {"_max", &v1::Spread::max}}) {
      if (fold(name) == fold(metric.name + suffix) || (fold(name) == fold(metric.name) && suffix == usual)) {
        return Criterion{metric.name + suffix, &metric, statistic};
      }
    }
  }
  return std::nullopt;
}

/// The places in `criteria` of what the name stands for, which it adds if need be.
std::vector<std::size_t> include(std::vector<Criterion>& criteria, v1::Test test, const std::string& name,
                                 const std::string& flag) {
  Names meant{std::string(trim(name))};
  Names known;
  for (const auto& [word, names] : usual_for(test)) {
    known.push_back(word);
    meant = fold(name) == word ? names : meant;
  }
  std::vector<std::size_t> places;
  for (const std::string& one : meant) {
    const std::optional<Criterion> criterion = criterion_named(test, one);
    if (!criterion) {
      const std::string hint = "use " + join(known, ", ") + " or a metric of `export --per run`";
      for (const Metric& metric : metrics(test)) {
        known.push_back(metric.name);
      }
      const std::string near = nearest(one, known);
      throw bad_input({flag}, "unknown metric " + quote(one),
                      near.empty() ? hint : "did you mean " + quote(near) + "?");
    }
    places.push_back(std::ranges::find(criteria, criterion->column, &Criterion::column) - criteria.begin());
    if (places.back() == criteria.size()) {
      criteria.push_back(*criterion);
    }
  }
  return places;
}

double parse_margin(const std::string& text, const std::string& flag) {
  try {
    const double percent = parse_percent(text);
    if (percent < 0) {
      throw bad_input(quote(text) + " is negative", "give the size of the regression to allow, as 5%");
    }
    return percent;
  } catch (const Error& error) {
    throw bad_input({flag}, error.what(), error.hint());
  }
}

}  // namespace

std::vector<Criterion> read_criteria(v1::Test test, const std::vector<std::string>& names,
                                     const std::vector<std::string>& margins) {
  std::vector<Criterion> criteria;
  for (const std::string& name : names) {
    for (const std::string& one : split(name, ',')) {
      include(criteria, test, one, "--metric");
    }
  }
  if (criteria.empty()) {
    for (const auto& usual : usual_for(test)) {
      include(criteria, test, usual.first, "--metric");
    }
    for (const char* name : {"idle_bytes_sent_per_s", "idle_bytes_received_per_s", "joiner_discovery_time_s",
                             "joiner_bytes_sent", "incumbent_bytes_sent", "server_bytes_sent",
                             "detection_time_s", "recovery_time_s", "probe_latency_p50_us", "probe_gap_s"}) {
      if (std::optional<Criterion> criterion = criterion_named(test, name)) {
        criterion->added = true;
        criteria.push_back(*criterion);
      }
    }
  }
  // A metric's own margin beats the general one, in whichever order they come.
  const std::string flag = "--max-regression";
  double general = default_margin_percent;
  std::map<std::size_t, double> own;
  for (const std::string& margin : margins) {
    const auto equals = margin.find('=');
    if (equals == std::string::npos) {
      general = parse_margin(margin, flag);
      continue;
    }
    for (const std::size_t place : include(criteria, test, margin.substr(0, equals), flag)) {
      criteria[place].added = false;
      own[place] = parse_margin(margin.substr(equals + 1), flag);
    }
  }
  for (std::size_t place = 0; place < criteria.size(); ++place) {
    criteria[place].margin_percent = own.contains(place) ? own[place] : general;
  }
  return criteria;
}

}  // namespace discobench
