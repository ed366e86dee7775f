#include "manager/lab/network/links.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

/// Three hosts. At 1 Mbit/s, a frame of 125 bytes takes 1 ms.
class Links {
 public:
  explicit Links(const std::string& text, const std::string& of_third = "")
      : model(
            from_text<v1::Network>("hosts: 3 links {" + text + "}" +
                                   (of_third.empty() ? "" : "own_links {key: 2 value {" + of_third + "}}")),
            [this](const Frame& frame, std::uint32_t host, Clock::time_point due) {
              arrivals[host].push_back(std::round(1e6 * Seconds(due - zero).count()) / 1e3);
              senders[host].push_back(frame.from);
              sent[host].push_back(frame.sent);
            },
            [](const Frame& /*frame*/, bool /*carried*/) {}) {}

  Links& send(std::uint32_t from, std::optional<std::uint32_t> to, int frames = 1, double at_ms = 0) {
    for (int frame = 0; frame < frames; ++frame) {
      model.send({from, to, zero + to_duration(at_ms / 1e3), std::string(125, 'x')});
    }
    return *this;
  }

  Links& drain() {
    model.advance(zero + std::chrono::hours(1));
    return *this;
  }

  Clock::time_point zero{std::chrono::hours(1)};
  // By receiver.
  std::array<std::vector<double>, 3> arrivals;  // In ms
  std::array<std::vector<std::uint32_t>, 3> senders;
  std::array<std::vector<Clock::time_point>, 3> sent;
  LinkModel model;
};

TEST(Links, ASwitchStoresEachFrameAndThenForwardsIt) {
  Links links("bits_per_s: 1e6 delay_s: 0.01");
  links.send(0, 1, 3).send(1, 0).model.advance(links.zero + std::chrono::microseconds(12'500));
  EXPECT_THAT(links.arrivals[1], ElementsAre(12));
  EXPECT_THAT(links.drain().arrivals, ElementsAre(ElementsAre(12), ElementsAre(12, 13, 14), IsEmpty()));
  EXPECT_DOUBLE_EQ(links.model.counts(0).link_busy_s(), 0.003);
}

TEST(Links, AHostThatIsCutOffSendsNothingAndGetsNothing) {
  Links links("bits_per_s: 1e6 multicast_bits_per_s: 1e6");
  links.model.set_cut_off(1, true);
  links.send(1, 0).send(0, std::nullopt).model.advance(links.zero + std::chrono::milliseconds(5));
  links.model.set_cut_off(1, false);
  EXPECT_THAT(links.send(1, 0, 1, 10).send(2, 1, 1, 10).drain().arrivals,
              ElementsAre(ElementsAre(12), ElementsAre(12), ElementsAre(2)));
}

TEST(Links, TwoSendersShareTheirReceiversLink) {
  EXPECT_THAT(Links("bits_per_s: 1e6").send(0, 2, 2).send(1, 2, 2).drain().arrivals[2],
              ElementsAre(2, 3, 4, 5));
}

TEST(Links, HostsTakeTurnsOnASharedMedium) {
  Links links("bits_per_s: 1e6 shared: true");
  links.send(0, 2, 3).send(1, 2).send(2, 0).drain();
  EXPECT_THAT(links.senders[2], ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(links.arrivals, ElementsAre(ElementsAre(3), IsEmpty(), ElementsAre(1, 2, 4, 5)));
}

TEST(Links, AMulticastTakesTheMediumOnceAtItsOwnRateAndHoldsUpTheRest) {
  Links links("bits_per_s: 1e6 multicast_bits_per_s: 1e5 shared: true");
  EXPECT_THAT(links.send(0, std::nullopt).send(1, 0).drain().arrivals,
              ElementsAre(ElementsAre(11), ElementsAre(10), ElementsAre(10)));
}

TEST(Links, AFullQueueDropsAndCountsAtItsOwnHost) {
  Links outward("bits_per_s: 1e6");
  EXPECT_EQ(outward.send(0, 1, 1200).drain().arrivals[1].size(), 1000U);
  EXPECT_EQ(outward.model.counts(0).frames_dropped(), 200U);
  EXPECT_EQ(outward.model.counts(0).frames_sent(), 1200U);

  Links inward("bits_per_s: 1e6");
  inward.send(0, 2, 1000).send(1, 2, 1000).send(0, 2, 500, 999).send(1, 2, 500, 999).drain();
  EXPECT_NEAR(static_cast<double>(inward.model.counts(2).frames_dropped()), 500, 2);
  EXPECT_EQ(inward.arrivals[2].size() + inward.model.counts(2).frames_dropped(), 3000U);
}

TEST(Links, EachReceiverLosesItsOwnMulticastsAndNoUnicast) {
  Links links("multicast_loss: 0.2");
  for (int step = 0; step < 5000; ++step) {
    links.send(0, std::nullopt, 1, step).send(1, 0, 1, step);
  }
  EXPECT_EQ(links.drain().arrivals[0].size(), 5000U);
  EXPECT_NEAR(static_cast<double>(links.arrivals[1].size()), 4000, 120);
  EXPECT_EQ(links.arrivals[1].size() + links.model.counts(1).multicast_lost(), 5000U);
  EXPECT_NE(links.arrivals[1], links.arrivals[2]);
}

TEST(Links, AWiredHostsFramesTakeItsOwnLinkAndThenTheMedium) {
  const std::string air = "bits_per_s: 1e6 multicast_bits_per_s: 1e5 shared: true";
  const std::string wire = "bits_per_s: 1e7 multicast_bits_per_s: 1e7";
  EXPECT_THAT(Links(air, wire).send(2, 0).drain().arrivals[0], ElementsAre(1.1));
  EXPECT_THAT(Links(air, wire).send(0, 2).drain().arrivals[2], ElementsAre(1.1));
  EXPECT_THAT(Links(air, wire).send(2, std::nullopt).drain().arrivals,
              ElementsAre(ElementsAre(10.1), ElementsAre(10.1), IsEmpty()));
}

TEST(Links, TwoHostsAreAsFarApartAsTheFartherOne) {
  EXPECT_THAT(Links("delay_s: 0.001", "delay_s: 0.05").send(0, std::nullopt).send(2, 0).drain().arrivals,
              ElementsAre(ElementsAre(50), ElementsAre(1), ElementsAre(50)));
}

TEST(Links, JitterFillsItsRangeAndReordersNothing) {
  Links links("delay_s: 0.01 jitter_s: 0.004");
  for (int step = 0; step < 1000; ++step) {
    links.send(0, 1, 1, 100 * step).send(0, 2, 1, 100 * step).send(0, 2, 1, (100 * step) + 1);
  }
  std::vector<double> delays = links.drain().arrivals[1];
  std::ranges::transform(delays, delays.begin(), [](double at) { return std::fmod(at, 100); });
  EXPECT_NEAR(std::ranges::min(delays), 6, 0.1);
  EXPECT_NEAR(std::ranges::max(delays), 14, 0.1);
  EXPECT_TRUE(std::ranges::is_sorted(links.sent[2]));
}

}  // namespace
}  // namespace discobench
