#include "monitor/view/view.hpp"

#include <google/protobuf/text_format.h>

#include "common/file.hpp"
#include "common/program/program.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/terminal/results.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

Recap whole_recap(const Store& store) {
  return recap_of(store, true);
}

template <typename Make>
auto from_store(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, Make make) {
  const TemporaryFolder folder;
  Store store = Store::create(folder.path(), campaign);
  for (const v1::Run& run : runs) {
    store.add(run, {});
  }
  return make(store);
}

v1::View view_with(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  return from_store(campaign, runs, [](const Store& store) { return view_of(store); });
}

v1::View view_with(const std::string& yaml, const std::vector<v1::Run>& runs) {
  return view_with(record_of(yaml), runs);
}

/// DISCOBENCH_GOLDEN=write makes the file say what the code does.
void expect_golden(const std::string& name, const std::string& text) {
  const std::string file = DISCOBENCH_UNIT_TESTS "/monitor/golden/" + name;
  if (secure_getenv("DISCOBENCH_GOLDEN") != nullptr) {
    replace_file(file, text);
  }
  EXPECT_EQ(text, read_if_present(file));
}

TEST(View, IsAsTheGoldenFilesShow) {
  std::vector<v1::Run> runs = runs_with({{0.25}, {1.5}, {0.5}, {stall}});
  add_notice(runs[1], notice("uncoded", "packets were captured"));
  runs[3].set_reason("timeout after 120 s");
  runs[3].mutable_diagnosis()->set_phase("endpoints");
  runs[3].mutable_diagnosis()->set_cause("loss");
  runs[3].mutable_diagnosis()->set_evidence("`loss` dropped 7 datagrams");
  const v1::Campaign campaign =
      record_of("security: [none, rtps-sign]\nparticipants: [2, 4]\nrepetitions: 1\nslowdown: 1");
  v1::View view = view_with(campaign, runs);
  expect_golden("view.txt", draw_results(from_store(campaign, runs, whole_recap)));
  // What every new key and metric adds to is left to the other tests.
  view.mutable_metrics()->DeleteSubrange(1, view.metrics_size() - 1);
  for (v1::View::Point& point : *view.mutable_points()) {
    point.mutable_figures()->Truncate(3);
  }
  view.mutable_point_tables(0)->clear_csv();
  view.mutable_environment()->RemoveLast();
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  printer.PrintToString(view, &text);
  expect_golden("view.textproto", replace_all(text, "discobench " + version(), "discobench VERSION"));
}

std::vector<std::string> series_in(const v1::View::Plot& plot) {
  std::vector<std::string> names;
  for (const v1::View::Series& series : plot.series()) {
    names.push_back(series.name() + " x" + std::to_string(series.marks_size()));
  }
  return names;
}

TEST(View, HasSeriesAgainstEachNumericKeyAndKeepsTheClocksApart) {
  const v1::View view = view_with("participants: [2, 4]\nlease: [5, 6, 7]\nslowdown: [1, 3]", {});
  ASSERT_EQ(view.plots_size(), 4);
  EXPECT_THAT(series_in(view.plots(0)), ElementsAre("lease 5 s x2", "lease 6 s x2", "lease 7 s x2"));
  EXPECT_EQ(view.plots(1).x_title(), "Lease (s)");
  EXPECT_THAT(series_in(view.plots(3)), ElementsAre("participants 2 · slowed, slowdown 3 x3",
                                                    "participants 4 · slowed, slowdown 3 x3"));
}

std::string each_of(const v1::View& view, const std::string& metric) {
  return std::ranges::find(view.metrics(), metric, &v1::View::Metric::name)->each();
}

std::string method_in(const v1::View& view) {
  std::string text;
  for (const v1::View::Text& entry : view.method()) {
    text += entry.text() + "\n";
  }
  return text;
}

TEST(View, AChartSaysWhatItsSpreadIsOver) {
  const v1::View own = view_with("participants: 4", {});
  const v1::View shared = view_with("participants: 4\nparticipants_per_process: [1, 2]", {});
  EXPECT_EQ(each_of(own, "bytes_sent"), "participant");
  EXPECT_EQ(each_of(own, "step_bytes_sent"), "step");
  EXPECT_EQ(each_of(own, "server_cpu_s"), "server");
  EXPECT_EQ(each_of(own, "network_bytes"), "");
  EXPECT_EQ(each_of(shared, "bytes_sent"), "process");
  EXPECT_EQ(each_of(shared, "discovery_time_s"), "participant");
  EXPECT_THAT(
      from_store(record_of("participants: 4\nparticipants_per_process: [1, 2]"), {}, whole_recap).points.note,
      HasSubstr("memory over its processes"));
}

TEST(View, TheMethodAndTheCaptionAreTrueOfEachPoint) {
  EXPECT_THAT(method_in(view_with("participants: 4\nparticipants_per_process: [1, 2]", {})),
              AllOf(HasSubstr("a process of its own (point 1)"), HasSubstr("counted once (point 2)")));
  EXPECT_THAT(method_in(view_with("participants: 4\ntransport: tcp", {})),
              AllOf(HasSubstr("Over TCP"), testing::Not(HasSubstr("UDP"))));
  v1::Campaign mixed = record_of("participants: 4\nmiddleware: [a, b]\ntransport: udp4");
  EXPECT_THAT(view_with(mixed, {}).caption(), HasSubstr("udp4"));
  mixed.mutable_points(1)->mutable_settings()->set_transport(v1::TRANSPORT_TCP);
  EXPECT_THAT(view_with(mixed, {}).caption(), testing::Not(HasSubstr("udp4")));
  mixed.mutable_points(0)->add_notices()->set_code("matches-cut");
  EXPECT_THAT(view_with(mixed, {}).caption(), testing::ContainsRegex("cuts? matches"));
}

TEST(View, MicrosecondsHaveOneSign) {
  const v1::View view = view_with("test: latency", runs_with({{35}}, "latency_p50_us"));
  EXPECT_THAT(view.opening(1).text(), HasSubstr("was 35 " + view.metrics(0).units(0).name()));
}

TEST(View, EveryMetricOfTheCatalogueHasItsFigureInItsPlace) {
  for (const Metric& metric : metrics()) {
    const v1::View view = view_with("participants: 2", runs_with({{7}}, metric.name));
    const auto place = static_cast<int>(&metric - metrics().data());
    EXPECT_EQ(view.metrics(place).name(), metric.name);
    EXPECT_EQ(view.points(0).figures((3 * place) + 1), 7) << metric.name;
    EXPECT_NE(metric.options.unit(), v1::Metric::COUNT) << metric.name;
  }
}

}  // namespace
}  // namespace discobench
