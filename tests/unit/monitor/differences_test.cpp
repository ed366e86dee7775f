// Points that differ are never one series, and a comparison names all that differs between its sides.
#include "common/schema/axes.hpp"
#include "common/schema/notice.hpp"
#include "monitor/analysis/compare/comparison.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

using testing::Not;

/// Gives the key two values, whatever its type.
void make_differ(const Field* key, v1::Settings& one, v1::Settings& other) {
  std::pair<Value, Value> values{2.0, 3.0};
  if (key->cpp_type() == Field::CPPTYPE_ENUM) {
    values = {spelling(key->declared()->enum_type()->value(1)),
              spelling(key->declared()->enum_type()->value(2))};
  } else if (key->cpp_type() == Field::CPPTYPE_STRING) {
    values = {std::string("one"), std::string("other")};
  } else if (key->cpp_type() == Field::CPPTYPE_BOOL) {
    values = {false, true};
  }
  assign(one, key, values.first);
  assign(other, key, values.second);
}

Comparison compared(const v1::Campaign& campaign, const std::vector<v1::Run>& before,
                    const std::vector<v1::Run>& after, const std::vector<std::string>& metrics = {}) {
  return compare(Side(campaign, before), Side(campaign, after), nullptr,
                 read_criteria(v1::TEST_DISCOVERY, metrics, {}));
}

std::vector<v1::Run> eight_runs(double first, double step, const std::string& metric = "discovery_time_s") {
  std::vector<v1::Run> runs = runs_with({std::vector(8, 1.0)});
  for (v1::Run& run : runs) {
    set_figure(run, metric, first + (step * run.repetition()));
  }
  return runs;
}

TEST(Series, EveryAxisOfTheSchemaSplitsThem) {
  for (const Field* key : keys_of(v1::TEST_DISCOVERY)) {
    if (!is_size_key(key)) {
      v1::Campaign campaign = record_of("participants: [4, 8]");
      make_differ(key, *campaign.mutable_points(0)->mutable_settings(),
                  *campaign.mutable_points(1)->mutable_settings());
      complete_axes(campaign);
      EXPECT_EQ(series_of(campaign).size(), sets_systems_apart(key) ? 2 : 1) << key->name();
    }
  }
}

TEST(Series, AKeyThatOnlyOneCaseSetsSplitsThem) {
  const v1::Campaign campaign =
      record_of("cases: [{participants: [2, 3]}, {participants: [4, 5], lease: 9s}]");
  EXPECT_THAT(campaign.axes(), ElementsAre("participants", "lease"));
  EXPECT_EQ(series_of(campaign).size(), 2);
}

TEST(Compare, NamesEveryKeyOfTheSchemaThatDiffers) {
  for (const Field* key : keys_of(v1::TEST_DISCOVERY)) {
    if (!is_size_key(key) && key->name() != "test" && key->name() != "slowdown") {  // These pair with nothing
      v1::Campaign before = record_of("participants: 4");
      v1::Campaign after = before;
      make_differ(key, *before.mutable_points(0)->mutable_settings(),
                  *after.mutable_points(0)->mutable_settings());
      const auto warnings = texts_of(pair_points(Side(before, {}), Side(after, {}), nullptr).warnings);
      EXPECT_EQ(
          std::ranges::count_if(warnings, [&](const auto& text) { return text.starts_with(key->name()); }),
          rules_of(key).harmless() ? 0 : 1)
          << key->name();
    }
  }
}

TEST(Compare, TakesInWhatBothSidesWereAskedToMeasure) {
  const v1::Campaign campaign = record_of("participants: 4\nidle: 1s");
  const auto calm = eight_runs(100, 0.1, "idle_bytes_sent_per_s");
  const Comparison both = compared(campaign, calm, eight_runs(1000, 1, "idle_bytes_sent_per_s"));
  EXPECT_EQ(both.findings.back().criterion.column, "idle_bytes_sent_per_s_median");
  EXPECT_EQ(both.status(), ExitStatus::regression);
  EXPECT_THAT(compared(campaign, calm, eight_runs(1, 0)).warnings,
              Contains(HasSubstr("idle_bytes_sent_per_s_median is not compared")));
}

TEST(Compare, EachDifferenceHasItsCode) {
  const v1::Campaign before = record_of("participants: [2, 4]");
  v1::Campaign after = record_of("participants: [2, 3]\nlease: 7");
  after.set_lab("slurm");
  const std::vector<v1::Run> no_runs;
  const Side base(before, no_runs);
  const Side next(after, no_runs);
  EXPECT_EQ(codes_cell(pair_points(base, next, nullptr).warnings),
            "labs-differ; points-unpaired; key-differs");
}

TEST(Compare, CarriesEachSidesWarningsAndStalls) {
  const v1::Campaign campaign = record_of("participants: 4");
  auto after = eight_runs(500, 1, "bytes_sent");
  add_notice(after[0], notice("uncoded", "packets were captured"));
  after[1].set_status(v1::STATUS_INCOMPLETE);
  EXPECT_THAT(
      compared(campaign, eight_runs(500, 1, "bytes_sent"), after, {"bytes_sent"}).warnings,
      AllOf(Contains("in the new, packets were captured"),
            Contains(HasSubstr("in the new, 1 of 8 runs stalled")), Not(Contains(HasSubstr("in the base")))));
}

}  // namespace
}  // namespace discobench
