#include "monitor/watch/watch.hpp"

#include "common/file.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/rtps_frames.hpp"

namespace discobench::by_hand {
namespace {

std::uint64_t expiries_of(const watch::Watch& watcher) {
  return watcher.found.at(static_cast<std::size_t>(captures::ProblemKind::expired_lease));
}

TEST(Watch, LeasesStandStillWhileNothingCanBeHeard) {
  watch::Watch watcher({});
  send(watcher, 0, 1, hello(1, 5));
  watcher.resume(instant(100));
  watcher.advance(instant(104.9));
  EXPECT_EQ(watcher.living(), 1);
  watcher.advance(instant(105.1));
  EXPECT_EQ(watcher.living(), 0);
}

TEST(Watch, AProblemIsToldOnceAndOutlastsItsPackets) {
  std::vector<std::string> grave;
  watch::Watch watcher({.tell = [&](bool is_grave, const std::string& line) {
    grave.insert(grave.end(), is_grave ? 1 : 0, line);
  }});
  send(watcher, 0, 1, hello(1, 5));
  for (int at_s = 1; at_s < 400; ++at_s) {
    watcher.advance(instant(at_s));
    watcher.review();
  }
  EXPECT_THAT(grave, testing::ElementsAre(
                         testing::HasSubstr("13:46:46 expired-lease (crash), since 1970-01-12 13:46:40")));
  EXPECT_EQ(expiries_of(watcher), 1);
  EXPECT_EQ(watcher.findings.size(), 1);
  EXPECT_TRUE(watcher.last_review().problems.empty() && watcher.capture().participants.empty());
  EXPECT_EQ(watcher.ring().oldest_unix_ns(), captures::never);
}

TEST(Watch, ProblemsThatComeCloseTogetherShareAFile) {
  const TemporaryFolder folder;
  watch::Watch watcher({.folder = folder.path()});
  for (const std::uint8_t who : Octets{1, 2, 3}) {
    send(watcher, 0, who, hello(who, 3UL * who));
  }
  for (int at_s = 1; at_s < 30; ++at_s) {
    watcher.advance(instant(at_s));
    watcher.review();
  }
  ASSERT_EQ(watcher.findings.size(), 3);
  EXPECT_EQ(watcher.findings[0].file, "watch-19700112T134646Z-expired-lease.pcap");
  EXPECT_EQ(watcher.findings[1].file, "watch-19700112T134656Z-expired-lease.pcap");
  EXPECT_EQ(watcher.findings[2].file, watcher.findings[1].file);
  const captures::Capture saved({(folder.path() / watcher.findings[2].file).string()});
  EXPECT_EQ(saved.span_ns, 16 * captures::second_ns);
  EXPECT_EQ(saved.traffic.bytes, watcher.capture().traffic.bytes);
}

TEST(Watch, ALeaseThatSamplesRenewedLastsAsLongInTheSavedFile) {
  const TemporaryFolder folder;
  watch::Watch watcher({.folder = folder.path()});
  send(watcher, 0, 1, hello(1, 5));
  for (std::uint32_t number = 1; number <= 200; ++number) {
    send(watcher, number / 10.0, 1, sample(0x103, number, Octets(100)));
  }
  watcher.advance(instant(30));
  watcher.stop();
  const captures::Capture saved({(folder.path() / watcher.findings.at(0).file).string()});
  EXPECT_NEAR(captures::to_seconds(saved.participants.at(0).expired_ns), 24.5, 0.5);
  EXPECT_EQ(saved.participants.at(0).lapses, 0);
  EXPECT_LE(saved.traffic.packets, 21);
  EXPECT_EQ(saved.traffic.classes[static_cast<std::size_t>(TrafficClass::user)], 0);
}

TEST(Watch, EachSecondHasItsOwnCountsWithoutAReview) {
  watch::Watch watcher({});
  send(watcher, 0, 1, hello(1, 3));
  send(watcher, 1.5, 2, joined({hello(2, 3), sample(publications, 1, endpoint(2, 1, "t"))}));
  watcher.advance(instant(5.5));
  std::string counts;
  for (const watch::History::Second& second : watcher.history().seconds) {
    counts += std::to_string(second.participants) + std::to_string(second.endpoints) + " ";
  }
  EXPECT_EQ(counts, "10 21 21 11 00 00 ");
}

TEST(Watch, ASilentAddressMakesRoomForAnother) {
  watch::Watch watcher({});
  for (std::uint8_t who = 1; who <= 101; ++who) {
    send(watcher, 0, who, hello(who, 5));
  }
  EXPECT_EQ(watcher.history().totals.size(), 101);
  EXPECT_EQ(watcher.history().totals.at(std::nullopt).traffic.packets, 1);
  send(watcher, 1e6, 101, hello(101, 5));
  EXPECT_EQ(watcher.history().totals.size(), 2);
  EXPECT_EQ(watcher.history().seconds.size(), 301);
}

}  // namespace
}  // namespace discobench::by_hand
