#include "monitor/analysis/forecast.hpp"

#include <cmath>

#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

std::map<double, double> sampled(const std::function<double(double)>& law) {
  return {{8, law(8)}, {12, law(12)}, {16, law(16)}, {24, law(24)}};
}

TEST(Forecast, HoldsEachLawOfDiscoveryAtTwiceTheSizeWithinAFactorOfTwo) {
  for (const auto& law : std::vector<std::function<double(double)>>{
           [](double) { return 7; }, [](double n) { return 5 + n; }, [](double n) { return n * (n - 1); },
           [](double n) { return 900 + (n * n); }, [](double n) { return n * n * (1 + (n / 30)); }}) {
    const Estimate estimate = extend(sampled(law), 48, false).estimate.value();
    EXPECT_LT(estimate.low, law(48));
    EXPECT_GT(estimate.high, law(48));
    EXPECT_LT(estimate.high / estimate.low, 2);
  }
}

TEST(Forecast, GivesAFlatTimeTheWidestIntervalAndFlatMemoryANarrowOne) {
  const auto flat = sampled([](double) { return 1; });
  EXPECT_NEAR(extend(flat, 48, true).estimate->high, 1.1 * 1.4, 1e-9);
  EXPECT_NEAR(extend(flat, 48, true).estimate->low, 1.1 / 1.4, 1e-9);
  EXPECT_LT(extend(flat, 48, false).estimate->high, 1.11);
  EXPECT_NEAR(extend(flat, 96, true).estimate->high, 1.1 * 1.96, 1e-9);
}

TEST(Forecast, BetweenTwoSizesItsIntervalHoldsBoth) {
  const Estimate estimate = extend({{10, 1}, {20, 4}, {40, 16}}, 30, false).estimate.value();
  EXPECT_NEAR(estimate.figure, 9, 1e-9);
  EXPECT_LT(estimate.low, 4);
  EXPECT_GT(estimate.high, 16);
}

TEST(Forecast, SaysWhyItDeclines) {
  const auto square = sampled([](double n) { return n * n; });
  EXPECT_THAT(extend({{8, 1}, {16, 2}}, 32, false).declined, HasSubstr("takes 3 sizes"));
  EXPECT_THAT(extend(square, 97, false).declined, HasSubstr("over 4 times"));
  EXPECT_THAT(extend(square, 4, false).declined, HasSubstr("below"));
  EXPECT_THAT(extend({{8, 0}, {12, 1}, {16, 2}}, 32, false).declined, HasSubstr("above 0"));
  EXPECT_EQ(extend({{8, 1}, {12, 1}, {16, 1}, {24, 3}}, 48, true).declined,
            "a trial forecast of size 24 was off by a factor of 3.0");
}

/// Each column's reason to decline at 32, after one run at each of 4, 8 and 16.
std::map<std::string, std::string> declined_with(const std::function<void(v1::Run&, double size)>& change) {
  const v1::Campaign campaign = record_of("participants: [4, 8, 16]\nhosts: 2\nforecast: [16, 32]");
  std::vector<v1::Run> runs = runs_with({{1}, {2}, {4}});
  for (v1::Run& run : runs) {
    const double size = size_of(point_of(campaign, run));
    for (const char* metric : {"bytes_sent", "bytes_received", "network_bytes", "rss_bytes"}) {
      set_figure(run, metric, 100 * size);
    }
    change(run, size);
  }
  const Table table = forecasts_table(campaign, runs);
  std::map<std::string, std::string> reasons;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    EXPECT_EQ(table.at(row, "participants"), Value(32.0));  // What was run is never forecast
    EXPECT_EQ(table.at(row, "forecast") == Value{}, !to_text(table.at(row, "declined")).empty());
    reasons[to_text(table.at(row, "column"))] = to_text(table.at(row, "declined"));
  }
  return reasons;
}

TEST(Forecast, DeclinesPastALinkOrTheCoresAndAfterAStall) {
  const auto busy = [](auto setter, double percent_each) {
    return declined_with([&](v1::Run& run, double size) { (run.add_hosts()->*setter)(percent_each * size); });
  };
  EXPECT_THAT(busy(&v1::HostResult::set_link_busy_percent, 3), testing::Each(testing::Pair(testing::_, "")));
  auto reasons = busy(&v1::HostResult::set_link_busy_percent, 4);
  EXPECT_EQ(reasons["network_bytes"], "past a link's capacity");
  EXPECT_EQ(reasons["discovery_time_s_max"], "past a link's capacity");
  EXPECT_EQ(reasons["rss_bytes_median"], "");
  reasons = busy(&v1::HostResult::set_modelled_cpu_percent, 4);
  EXPECT_THAT(reasons["discovery_time_s_max"], HasSubstr("its cores would be full"));
  EXPECT_EQ(reasons["network_bytes"], "");
  reasons = declined_with([](v1::Run& run, double /*size*/) { run.add_hosts()->set_cpu_busy_percent(96); });
  EXPECT_THAT(reasons["network_bytes"], HasSubstr("its cores would be full"));
  EXPECT_EQ(reasons["rss_bytes_median"], "");
  reasons = declined_with(
      [](v1::Run& run, double size) { run.set_status(size == 16 ? v1::STATUS_INCOMPLETE : run.status()); });
  EXPECT_THAT(reasons, testing::Each(testing::Pair(testing::_, "not every run completes at 16")));
}

TEST(Forecast, DeclinesWhereTimersSetTheTime) {
  auto reasons = declined_with(
      [](v1::Run& run, double size) { set_figure(run, "discovery_time_s", size == 16 ? 1.1 : 0.1); });
  EXPECT_THAT(reasons["network_bytes"], HasSubstr("the time jumps at 16"));
  reasons = declined_with([](v1::Run& run, double /*size*/) { set_figure(run, "discovery_time_s", 0.1); });
  EXPECT_THAT(reasons["discovery_time_s_max"], HasSubstr("does not yet grow"));
  EXPECT_EQ(reasons["network_bytes"], "");
}

TEST(Forecast, TakesTheSizesAsAKeyDoesAndNamesASlip) {
  EXPECT_THAT(record_of("participants: 4\nforecast: {from: 8, to: 16, step: 4}").forecast(),
              ElementsAre(8, 12, 16));
  EXPECT_THAT(record_of("participants: 4\nforecast: [9, 8]", {"forecast=30, 20"}).forecast(),
              ElementsAre(20, 30));
  EXPECT_THAT(refusal_of([] { record_of("participants: 4\nforecast: many"); }),
              HasSubstr("c.yaml:2: forecast: "));
  EXPECT_THAT(refusal_of([] { record_of("participants: 4\nforecast: {from: 2, to: 500}"); }),
              HasSubstr("limit of 100 sizes"));
  EXPECT_THAT(refusal_of([] { record_of("test: latency\nforecast: 8"); }),
              HasSubstr("only a discovery test"));
}

}  // namespace
}  // namespace discobench
