#include "monitor/analysis/compare/trend.hpp"

#include <deque>

#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

class History {
 public:
  void add(const std::string& yaml, const std::vector<double>& levels, std::size_t runs = 5) {
    std::vector<std::vector<double>> figures;
    for (const double level : levels) {
      figures.emplace_back(runs, level);
    }
    results_.push_back({std::to_string(results_.size()), Side(campaigns_.emplace_back(record_of(yaml)),
                                                              runs_.emplace_back(runs_with(figures)))});
  }

  /// For each point, each entry as "result:verdict".
  [[nodiscard]] std::vector<std::string> marks() const {
    std::vector<std::string> all;
    for (const Track& track : trend_of(results_, read_criteria(v1::TEST_DISCOVERY, {"time"}, {})).tracks) {
      std::string& text = all.emplace_back(track.point);
      for (const Track::Entry& entry : track.entries) {
        text +=
            " " + std::to_string(entry.result) + (entry.finding ? ":" + word_for(entry.finding->change) : "");
      }
    }
    return all;
  }

 private:
  std::deque<v1::Campaign> campaigns_;
  std::deque<std::vector<v1::Run>> runs_;
  std::vector<NamedSide> results_;
};

TEST(Trend, MarksADriftOnceItAddsUpAndEachChangeOnlyOnce) {
  History history;
  for (const double level : {1.0, 1.03, 1.06, 1.07, stall, 0.5}) {
    history.add("participants: 4", {level});
  }
  EXPECT_THAT(history.marks(), ElementsAre("participants=4 0 1:same 2:worse 3:same 4:worse 5:better"));
}

TEST(Trend, FollowsAPointPastAResultThatLacksIt) {
  History history;
  history.add("participants: [4, 8]", {1, 2});
  history.add("participants: [8, 16]", {2, 3});
  history.add("participants: [4, 8]", {2, 2});
  EXPECT_THAT(history.marks(),
              ElementsAre("participants=4 0 2:worse", "participants=8 0 1:same 2:same", "participants=16 1"));
}

TEST(Trend, AFirstResultWithTooFewRunsHidesNoLaterChange) {
  History history;
  history.add("participants: 4", {1}, 1);
  history.add("participants: 4", {1});
  history.add("participants: 4", {2});
  EXPECT_THAT(history.marks(), ElementsAre("participants=4 0 1:too few 2:worse"));
}

}  // namespace
}  // namespace discobench
