// Summaries, the store and the exports.
#include <sqlite3.h>

#include <fstream>
#include <sstream>

#include "common/file.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/export/export.hpp"
#include "monitor/export/shape.hpp"
#include "monitor/table/formats.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

v1::ParticipantResult participant(std::uint32_t index, v1::Role role, double time_s) {
  v1::ParticipantResult result;
  result.set_index(index);
  result.set_role(role);
  result.set_host("host'; DROP TABLE runs; --");
  result.set_rss_bytes(1000.0 * (index + 1));
  result.set_complete(std::isfinite(time_s));
  if (result.complete()) {
    result.set_discovery_time_s(time_s);
  }
  return result;
}

std::vector<double> parts_of(const v1::Spread& spread) {
  return {spread.min(), spread.median(), spread.max()};
}

TEST(Summary, ARunIsAboutItsMeasuredParticipantsAndHasNoTimeUnlessComplete) {
  const std::vector all{participant(0, v1::ROLE_WRITER, 1), participant(1, v1::ROLE_READER, 4),
                        participant(2, v1::ROLE_BYSTANDER, 99), participant(3, v1::ROLE_SERVER, 99)};
  v1::Run run;
  run.set_status(v1::STATUS_COMPLETE);
  summarise_run(run, all);
  EXPECT_THAT(parts_of(run.metrics().at("discovery_time_s")), ElementsAre(1, 2.5, 4));
  EXPECT_EQ(run.metrics().at("server_rss_bytes").median(), 4000);
  run.set_status(v1::STATUS_INCOMPLETE);
  summarise_run(run, all);
  EXPECT_FALSE(run.metrics().contains("discovery_time_s"));
  EXPECT_EQ(run.metrics().at("rss_bytes").max(), 2000);
  run.set_status(v1::STATUS_INVALID);
  summarise_run(run, all);
  EXPECT_TRUE(run.metrics().empty());
}

TEST(Summary, APointRanksAnIncompleteRunAsInfinitelySlowAndAnInvalidOneNotAtAll) {
  const v1::Campaign campaign = record_of("participants: [2, 3, 4]");
  auto runs = runs_with({{1, 5, stall}, {1, stall}, {1, 3, 99}});
  runs.back().set_status(v1::STATUS_INVALID);
  const auto summaries = summarise_points(campaign, runs);
  EXPECT_EQ(summaries[0].metrics.at("discovery_time_s").max(), 5);
  EXPECT_FALSE(summaries[0].worst_time_s);
  EXPECT_FALSE(summaries[1].metrics.contains("discovery_time_s"));
  EXPECT_EQ(summaries[2].metrics.at("discovery_time_s").max(), 2);
  EXPECT_EQ(std::tuple(summaries[2].runs, summaries[2].runs_invalid, summaries[2].worst_time_s),
            std::tuple(2U, 1U, 3.0));
  runs[0].set_point(4);
  EXPECT_THAT(refusal_of([&] { summarise_points(campaign, runs); }), HasSubstr("damaged"));
}

class Stored : public testing::Test {
 protected:
  Stored() {
    runs[0].set_status(v1::STATUS_INVALID);
    store.add(runs[0], {});
    runs[0] = ended(runs[0], 0.25);
    runs[0].set_attempt(2);
    runs[1].set_reason("timeout, \"late\"\n| <b>");
    store.add(runs[0], participants);
    store.add(runs[1], {});
    runs[1].set_timed_out(true);  // Which the first release stored only in the reason
  }

  void alter(const char* sql) const {
    sqlite3* connection = nullptr;
    sqlite3_open((folder.path() / results_file).c_str(), &connection);
    EXPECT_EQ(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
  }

  [[nodiscard]] std::string refusal() const {
    return refusal_of([&] { (void)Store::open(folder.path()).runs(); });
  }

  TemporaryFolder folder;
  Store store =
      Store::create(folder.path(), record_of("name: '=1+1'\nparticipants: [2, 3]\ntimeout: 1.5 min"));
  std::vector<v1::Run> runs = runs_with({{1}, {stall}});
  std::vector<v1::ParticipantResult> participants{participant(0, v1::ROLE_WRITER, 0.1 + 0.2),
                                                  participant(1, v1::ROLE_READER, stall)};
};

TEST_F(Stored, GivesBackWhatItWasGivenAndOnlyLastAttemptsCount) {
  const Store opened = Store::open(folder.path());
  EXPECT_EQ(opened.runs(Attempts::all).size(), 3);
  ASSERT_EQ(opened.runs().size(), 2);
  const auto found = opened.participants(opened.runs()[0]);
  for (const std::size_t i : {0, 1}) {
    EXPECT_EQ(opened.runs()[i].DebugString(), runs[i].DebugString());
    EXPECT_EQ(found.at(i).SerializeAsString(), participants[i].SerializeAsString());
  }
}

TEST_F(Stored, KeepsAllOfARunOrNoneOfIt) {
  runs[1].set_id(3);
  EXPECT_THROW(store.add(runs[1], {participants[0], participants[0]}), Error);
  EXPECT_EQ(store.runs().size(), 2);
  EXPECT_THAT(store.participants(runs[1]), IsEmpty());
}

TEST_F(Stored, ReadsAndExtendsResultsWithOtherColumnsAndFields) {
  alter(
      "ALTER TABLE participants DROP COLUMN rss_bytes; ALTER TABLE participants ADD COLUMN later;"
      "UPDATE runs SET record = '{\"later\": 1,' || substr(record, 2)");
  Store opened = Store::open(folder.path());
  EXPECT_FALSE(opened.participants(opened.runs()[0]).at(0).has_rss_bytes());
  runs[1].set_id(3);
  opened.add(runs[1], participants);
  EXPECT_EQ(opened.participants(runs[1]).at(0).rss_bytes(), 1000);
}

TEST_F(Stored, RefusesWhatItWouldMisread) {
  alter("UPDATE runs SET record = '{'");
  EXPECT_THAT(refusal(), HasSubstr("a damaged record"));
  alter("PRAGMA user_version = 99");
  EXPECT_THAT(refusal(), HasSubstr("format 99"));
  alter("PRAGMA application_id = 1");
  EXPECT_THAT(refusal(), HasSubstr("no discobench results"));
}

TEST_F(Stored, ExportsAsTheGoldenFilesShow) {
  for (const auto& [name, format] :
       {std::pair{"runs.csv", Format::csv}, {"runs.json", Format::json}, {"runs.md", Format::markdown}}) {
    std::ostringstream out;
    Exporter exporter(format, out);
    // Some columns only, since a new metric may add others.
    export_table(store, {.per = Per::run},
                 ColumnPicker({"point", "name", "participants", "timeout_s", "attempt", "status", "reason",
                               "discovery_time_s_max"},
                              std::ref(exporter)));
    exporter.finish();
    EXPECT_EQ(out.str(),
              read_if_present(std::filesystem::path(DISCOBENCH_UNIT_TESTS) / "monitor/golden" / name));
  }
}

TEST_F(Stored, AnExportHoldsOneRowAtATimeAndEachCellIsOfItsColumnsType) {
  for (const Per per : {Per::point, Per::run, Per::participant}) {
    std::size_t rows = 0;
    export_table(store, {.per = per}, [&](const Table& part) {
      ASSERT_LE(part.rows.size(), 1);
      for (const Table::Row& row : part.rows) {
        ++rows;
        ASSERT_EQ(row.cells.size(), part.columns.size());
        for (std::size_t place = 0; place < row.cells.size(); ++place) {
          const Table::Column& column = part.columns[place];
          const Value& value = row.cells[place].value;
          EXPECT_TRUE(!std::holds_alternative<bool>(value) || column.type.kind == ColumnType::Kind::flag)
              << column.name;
          EXPECT_TRUE(!std::holds_alternative<double>(value) || column.type.is_figure() ||
                      column.type.kind == ColumnType::Kind::number)
              << column.name;
        }
      }
    });
    EXPECT_GT(rows, 0);
  }
}

TEST_F(Stored, WhereTakesValuesAsACampaignWritesThem) {
  const v1::Campaign campaign = store.campaign();
  const Filter filter({"Participants=3", "timeout=90000ms"}, campaign);
  EXPECT_FALSE(filter.selects(campaign.points(0)));
  EXPECT_TRUE(filter.selects(campaign.points(1)));
  EXPECT_THAT(refusal_of([&] { Filter({"participants=4"}, campaign); }), HasSubstr("the results have: 2, 3"));
}

}  // namespace
}  // namespace discobench
