#include "manager/lab/network/air.hpp"

#include <fmt/format.h>

#include "manager/lab/network/links.hpp"
#include "manager/points/values/wifi.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

/// Stations at 65 Mbit/s, whose frames have 1,000 bytes of IP.
class Stations {
 public:
  explicit Stations(std::uint32_t hosts, const std::string& radio = "standard: WIFI_N",
                    const std::string& more = "")
      : model(
            from_text<v1::Network>(
                fmt::format("hosts: {} links {{bits_per_s: 65e6 multicast_bits_per_s: 6e6 "
                            "radio {{slowdown: 1 {} {}}}}} {}",
                            hosts, radio.find("queue") == std::string::npos ? "access_point_queue: 8192" : "",
                            radio, more)),
            [this](const Frame& /*frame*/, std::uint32_t host, Clock::time_point due) {
              arrivals_us[host].push_back(1e6 * Seconds(due - zero).count());
            },
            [this](const Frame& /*frame*/, bool carried) { ++(carried ? left : refused); }) {}

  Stations& send(std::uint32_t from, std::optional<std::uint32_t> to, int frames = 1) {
    for (int frame = 0; frame < frames; ++frame) {
      model.send({from, to, zero, std::string(1014, 'x')});
    }
    return *this;
  }

  Stations& drain() {
    model.advance(zero + std::chrono::hours(1));
    return *this;
  }

  Clock::time_point zero{std::chrono::hours(1)};
  std::map<std::uint32_t, std::vector<double>> arrivals_us;
  int left = 0;
  int refused = 0;
  LinkModel model;
};

/// Two transmissions, with the access point's space of 43 and a backoff of up to 15 slots between them. The
/// first waits for a slot to begin.
auto after_two_hops(double first_us, double second_us) {
  return AllOf(testing::Ge(first_us + 43 + second_us), testing::Le(9 + first_us + 43 + (15 * 9) + second_us));
}

TEST(Air, AFrameCrossesItTwiceAndIsAcknowledgedEachTime) {
  constexpr double hop_us = 36 + 132 + 16 + 28;
  Stations stations(2);
  EXPECT_THAT(stations.send(0, 1).drain().arrivals_us[1], ElementsAre(after_two_hops(hop_us, hop_us)));
  EXPECT_NEAR(1e6 * stations.model.counts(0).airtime_s(), stations.arrivals_us[1][0], 0.1);
  EXPECT_EQ(stations.model.counts(1).airtime_s(), 0);
}

TEST(Air, FramesForOneReceiverGoTogetherExceptOnA) {
  constexpr double hop_us = 36 + 1284 + 16 + 32;
  EXPECT_THAT(Stations(2).send(0, 1, 10).drain().arrivals_us[1],
              AllOf(testing::SizeIs(10), testing::Each(after_two_hops(hop_us, hop_us))));
  const std::vector<double> singly = Stations(2, "standard: WIFI_A").send(0, 1, 10).drain().arrivals_us[1];
  EXPECT_EQ(std::set(singly.begin(), singly.end()).size(), 10U);
}

TEST(Air, CarriesWhatThePlannerReckons) {
  constexpr int frames = 900;
  for (const v1::Wifi wifi : {v1::WIFI_A, v1::WIFI_N, v1::WIFI_AC}) {
    Stations stations(2, "standard: " + v1::Wifi_Name(wifi));
    const std::vector<double>& arrivals_us = stations.send(0, 1, frames).drain().arrivals_us[1];
    ASSERT_THAT(arrivals_us, testing::SizeIs(frames));
    const double hops_per_s = 2e6 * frames / arrivals_us.back();
    EXPECT_NEAR(hops_per_s / radio::most_packets_per_s(wifi, 65, 1000), 1, 0.15) << v1::Wifi_Name(wifi);
  }
}

TEST(Air, MulticastGoesOutOnceAtTheBasicRateOrToEachStation) {
  Stations once(3);
  EXPECT_THAT(once.send(0, std::nullopt).drain().arrivals_us[1], ElementsAre(after_two_hops(212, 20 + 1396)));
  EXPECT_EQ(once.arrivals_us[2], once.arrivals_us[1]);
  Stations each(3, "standard: WIFI_N multicast_to_unicast: true");
  EXPECT_THAT(each.send(0, std::nullopt).drain().arrivals_us[1], ElementsAre(after_two_hops(212, 212)));
  EXPECT_THAT(each.arrivals_us[2], ElementsAre(testing::Gt(each.arrivals_us[1][0] + 212)));
}

TEST(Air, StationsThatBeginTogetherCollideAndTryAgain) {
  Stations stations(3);
  stations.send(0, 2).send(1, 2).drain();
  EXPECT_THAT(stations.arrivals_us[2], AllOf(testing::SizeIs(2), testing::Each(testing::Gt(3 * 212))));
}

TEST(Air, TheAccessPointDropsWhatItCannotHoldAndEachFrameLeavesItsSenderOnce) {
  Stations stations(2, "standard: WIFI_N access_point_queue: 4");
  EXPECT_THAT(stations.send(0, 1, 10).drain().arrivals_us[1], testing::SizeIs(4));
  EXPECT_EQ(stations.model.counts(1).frames_dropped(), 6U);
  Stations flooded(2);
  flooded.send(0, 1, 1005).drain();
  EXPECT_EQ(std::pair(flooded.left, flooded.refused), std::pair(1000, 5));
}

TEST(Air, AHostOnACableCostsOneHop) {
  Stations stations(2, "standard: WIFI_N", "own_links {key: 1 value {medium: 1}}");
  EXPECT_THAT(stations.send(1, 0).drain().arrivals_us[0], ElementsAre(testing::DoubleNear(216, 5)));
  EXPECT_GT(stations.model.counts(1).airtime_s(), 0);
}

TEST(Air, AStandardHasItsRatesAsPeopleRoundThem) {
  for (const double rate : {433.3, 433.0, 866.7, 867.0, 866.0, 1300.0}) {
    EXPECT_THAT(rates_around(radio_rates(v1::WIFI_AC, false), rate), IsEmpty()) << rate;
  }
  EXPECT_THAT(rates_around(radio_rates(v1::WIFI_A, false), 27), ElementsAre(24, 36));
  EXPECT_THAT(rates_around(radio_rates(v1::WIFI_N, false), 867), ElementsAre(600));
  EXPECT_THAT(rates_around(radio_rates(v1::WIFI_AC, true), 1), ElementsAre(6));
}

}  // namespace
}  // namespace discobench
