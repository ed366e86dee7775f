#include "manager/terminal/exchange.hpp"

#include <fmt/format.h>

namespace discobench {
namespace {

struct SampleColumn {
  const char* metric;
  const char* title;
  int decimals;
};

std::vector<SampleColumn> columns_of(v1::Test test) {
  if (test == v1::TEST_LATENCY) {
    return {{"latency_min_us", "min", 1},   {"latency_p50_us", "50%", 1},      {"latency_p90_us", "90%", 1},
            {"latency_p99_us", "99%", 1},   {"latency_p9999_us", "99.99%", 1}, {"latency_max_us", "max", 1},
            {"latency_mean_us", "mean", 1}, {"samples", "samples", 0},         {"samples_lost", "lost", 0}};
  }
  return {{"samples_per_s", "samples/s", 0},
          {"mbit_per_s", "Mbit/s", 1},
          {"samples_lost_percent", "lost %", 2},
          {"sender_cpu_percent", "sender CPU %", 0},
          {"receiver_cpu_percent", "receiver CPU %", 0},
          {"udp_drops", "UDP errors", 0}};
}

template <typename Metrics>
std::string figure(const Metrics& metrics, const char* name, int decimals) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? "-" : fmt::format("{:.{}f}", found->second.median(), decimals);
}

}  // namespace

std::string exchange_caption(v1::Test test) {
  return test == v1::TEST_LATENCY ? "Latency in microseconds, as half the round trip"
                                  : "Throughput at the receiver";
}

void add_exchange_columns(const std::vector<PointSummary>& summaries, Rows& rows) {
  for (const SampleColumn& column : columns_of(summaries.front().point->settings().test())) {
    rows.front().emplace_back(column.title);
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      rows[i + 1].push_back(figure(summaries[i].metrics, column.metric, column.decimals));
    }
  }
}

std::string exchange_outcome(const v1::Run& run) {
  const auto& metrics = run.metrics();
  const std::string headline = metrics.count("mbit_per_s") != 0
                                   ? figure(metrics, "mbit_per_s", 1) + " Mbit/s"
                                   : "median latency " + figure(metrics, "latency_p50_us", 1) + " us";
  return fmt::format("{}, {} samples, {} lost", headline, figure(metrics, "samples", 0),
                     figure(metrics, "samples_lost", 0));
}

}  // namespace discobench
