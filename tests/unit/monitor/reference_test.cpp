#include "monitor/analysis/reference.hpp"

#include "monitor/table/formats.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

Table read(const std::string& text) {
  return read_reference(text, "t.csv", v1::TEST_DISCOVERY);
}

TEST(Reference, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "participants,discovery_time_s\n50,2.276\n1000,30.5\n",
           "participants;discovery_time_s\n50;2,276\n1.000;30,5",
           "participants\tdiscovery_time_s\t\n50\t2.276\t\n1 000\t30.5\t\n",
           "\"Participants\", \"Discovery time (s)\"\n\"50\", \"2.276\"\n\"1,000\", \"30.5\"\n",
           ("sep=,\nA title, with a comma\n\nparticipants,note,discovery_time_s\n"
            "50,\"a,\nb\",2.276\n,,\n1e3,,30.5\nSource: us\n"),
       }) {
    const Table reference = read(text);
    EXPECT_EQ(csv_of(reference), "participants,discovery_time_s\n50,2.276\n1000,30.5\n") << text;
    EXPECT_EQ(reference.at(1, "discovery_time_s"), Value(30.5)) << text;
  }
}

TEST(Reference, AMissingFigureIsNoZero) {
  EXPECT_EQ(csv_of(read("participants,rss_bytes_max,cpu_s\n2,n/a,1\n4\n")),
            "participants,rss_bytes_max,cpu_s\n2,,1\n4,,\n");
}

TEST(Reference, NamesTheLineOfWhatItCannotRead) {
  const std::string header = "participants,discovery_time_s\n";
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "t.csv: no row names the column 'participants'"},
           {header, "t.csv: the table has no figures"},
           {"participants,discovery_time_ms\n2,3\n", "t.csv:1: no column is a metric"},
           {"participants,cpu_s,CPU (s)\n2,3,4\n", "t.csv:1: two columns are named 'cpu_s'"},
           {header + "\n2,3 ms\n", "t.csv:3: discovery_time_s: '3 ms' is not a number"},
           {header + "2,\"1,234\"\n", "t.csv:2: discovery_time_s: '1,234' may be 1234 or 1.234"},
           {"participants;cpu_s\n2;1.234\n", "t.csv:2: cpu_s: '1.234' may be"},
           {header + "2,1,5\n", "t.csv:2: this row has 3 cells"},
           {header + "2,1\n4,\"2\n6,3\n", "t.csv:3: a quotation mark is never closed"},
           {header + "2,1\n2,3\n", "t.csv:3: this row has the same keys as line 2"},
           {header + ",1\n", "t.csv:2: participants is empty"},
           {header + "2,-3\n", "t.csv:2: discovery_time_s: '-3' is negative"},
           {header + "2,1e999\n", "is not a number"},
       }) {
    EXPECT_THAT(refusal_of([&] { read(entry.first); }), HasSubstr(entry.second)) << entry.first;
  }
}

}  // namespace
}  // namespace discobench
