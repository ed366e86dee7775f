// The one table, in each of its forms.
#include "monitor/table/table.hpp"

#include <sstream>

#include "common/text.hpp"
#include "manager/terminal/layout.hpp"
#include "monitor/table/card.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/table/markdown.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

std::string exported_as(Format format, const Table& table) {
  std::ostringstream out;
  export_whole(table, format, out);
  return out.str();
}

TEST(Table, PeopleSeeTheColumnsUnitWhateverItsName) {
  Table table{"Costs"};
  table.row(Tone::bad)
      .add({"bytes_s", "waited"}, as::seconds, 0.25)
      .add(for_export("id"), as::number, 7)
      .add(for_people("rate"), as::bytes_per_second, 2048)
      .add("worst", as::seconds, {Value{}, "never"});
  EXPECT_EQ(csv_of(table), "bytes_s,id,worst\n0.25,7,\n");
  EXPECT_EQ(exported_as(Format::json, table), "[\n{\"bytes_s\": 0.25, \"id\": 7, \"worst\": null}\n]\n");
  EXPECT_THAT(markdown_of(table),
              HasSubstr("| waited | rate | worst |\n|---|---|---|\n| 250 ms | 2.00 KiB/s | never |\n"));
  EXPECT_EQ(lay_out(table, {.width = 80}), "waited        rate  worst\n250 ms  2.00 KiB/s  never\n");
  const v1::TableCard card = card_of("costs", table);
  EXPECT_THAT(card.rows(0).cells(), ElementsAre("250 ms", "2.00 KiB/s", "never"));
  EXPECT_EQ(card.rows(0).tone(), "bad");
  EXPECT_EQ(card.csv(), csv_of(table));
}

TEST(Table, WithoutRowsItStillHasItsColumns) {
  const Table table = tabulate(std::vector<int>(), [](Table& rows, int n) { rows.add("n", as::number, n); });
  EXPECT_EQ(csv_of(table), "n\n");
  EXPECT_EQ(exported_as(Format::json, table), "[\n]\n");
}

TEST(Table, InCsvNoTextBecomesAFormulaAndNoNumberBecomesText) {
  Table table;
  table.row();
  for (const char* text : {"=A1", "+1", "-1", "@SUM", " =A1", "\t=A1", "\r=A1", "a;=A1"}) {
    table.add("t", as::text, text);
  }
  table.add("n", as::number, -1.5).add("e", as::number, {}).add("f", as::flag, true);
  EXPECT_EQ(split(csv_of(table), '\n').at(1),
            "'=A1,'+1,'-1,'@SUM,' =A1,\"'\t=A1\",\"'\r=A1\",\"a;=A1\",-1.5,,true");
}

Table of_texts(const std::vector<std::string>& titles, const std::vector<std::vector<std::string>>& rows) {
  return tabulate(rows, [&](Table& table, const std::vector<std::string>& row) {
    for (std::size_t place = 0; place < row.size(); ++place) {
      table.add(titles[place], as::text, row[place]);
    }
  });
}

TEST(Layout, WideAndCombiningCharactersKeepTheColumnsInLine) {
  EXPECT_EQ(
      lay_out(of_texts({"name", "n"}, {{"\u65e5\u672c\u8a9e", "1"}, {"e\u0301", "2"}, {"a\tb\033", ""}}),
              {.width = 80}),
      "name    n\n\u65e5\u672c\u8a9e  1\ne\u0301       2\na b\uFFFD    -\n");
  EXPECT_EQ(wrapped("\u65e5\u672c\u8a9e ab cd", 5), "\u65e5\u672c\n\u8a9e ab\ncd");
}

TEST(Layout, LongCellsAreWrappedBetweenWords) {
  EXPECT_EQ(lay_out(of_texts({"kind", "problem", "n"},
                             {{"lease", "it was silent for longer than its lease", "1"}, {"qos", "no", "2"}}),
                    {.width = 30}),
            "kind   problem            n\n"
            "lease  it was silent for  1\n"
            "       longer than its\n"
            "       lease\n"
            "qos    no                 2\n");
}

TEST(Layout, WhatStillDoesNotFitGoesOnBelowAndItsRowsCanBeToldApart) {
  const std::vector<std::string> titles{"host", "first_figure", "second_figure"};
  EXPECT_EQ(lay_out(of_texts(titles, {{"a", "1", "2"}}), {.width = 30}),
            "host  first_figure\na     1\n\nhost  second_figure\na     2\n");
  EXPECT_EQ(lay_out(of_texts(titles, {{"a", "1", "2"}, {"a", "3", "4"}}), {.width = 30}),
            "row  host  first_figure\n1    a     1\n2    a     3\n\nrow  second_figure\n1    2\n2    4\n");
}

TEST(Layout, AWrappedFigureStaysToTheRight) {
  Table table;
  table.row()
      .add("point", as::text, "a")
      .add("incumbent sent", as::figure, 1)
      .add("joiner time", as::figure, 2);
  EXPECT_EQ(lay_out(table, {.width = 26}),
            "point  incumbent  joiner\n            sent    time\na              1       2\n");
}

}  // namespace
}  // namespace discobench
