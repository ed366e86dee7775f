#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "common/figures/sample_counts.hpp"
#include "testapp/exchange/histogram.hpp"
#include "testapp/exchange/pinger.hpp"
#include "testapp/exchange/receiver.hpp"
#include "testapp/exchange/streamer.hpp"
#include "tests/unit/expect.hpp"

namespace discobench::exchange {
namespace {

using namespace std::chrono_literals;

double percentile(const Histogram& histogram, std::uint64_t ppm) {
  return static_cast<double>(histogram.percentile(ppm).value());
}

TEST(Histogram, GivesTheFiguresOfAUniformDistribution) {
  std::vector<std::uint64_t> values(2'000'000);
  std::iota(values.begin(), values.end(), 1);
  Histogram histogram;
  for (std::size_t i = 0; i < values.size(); ++i) {
    histogram.add(values[i * 7919 % values.size()]);  // A prime stride visits each once, out of order
  }
  for (const std::uint64_t ppm : percentiles_ppm) {
    EXPECT_NEAR(percentile(histogram, ppm) / static_cast<double>(2 * ppm), 1, 0.0005) << ppm;
  }
  EXPECT_EQ(histogram.min(), 1);
  EXPECT_EQ(histogram.max(), 2'000'000);
  EXPECT_NEAR(histogram.mean(), 1'000'000.5, 0.01);
  EXPECT_NEAR(histogram.deviation(), 2e6 / std::sqrt(12), 0.01);
}

TEST(Histogram, FindsEachStepOfALongTail) {
  Histogram histogram;
  std::uint64_t count = 0;
  for (const auto& [until, ns] : {std::pair{500'000U, 10'000U},
                                  {900'000, 20'000},
                                  {990'000, 300'000},
                                  {999'900, 4'000'000},
                                  {999'999, 50'000'000},
                                  {1'000'000, 4'000'000'000}}) {
    for (; count < until; ++count) {
      histogram.add(ns);
    }
  }
  const std::array expected{1e4, 2e4, 3e5, 4e6, 5e7};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(percentile(histogram, percentiles_ppm[i]) / expected[i], 1, 0.0005) << i;
  }
}

TEST(Histogram, HasNoPercentileUntilASampleLiesBeyondIt) {
  Histogram histogram;
  EXPECT_FALSE(histogram.percentile(500'000));
  for (std::uint64_t ns = 1; ns < 100; ++ns) {
    histogram.add(ns);
  }
  EXPECT_FALSE(histogram.percentile(990'000));
  histogram.add(100);
  EXPECT_EQ(histogram.percentile(990'000), 99);
  EXPECT_FALSE(histogram.percentile(999'900));
}

RC_GTEST_PROP(Histogram, AgreesWithSorting, ()) {
  auto values = *rc::gen::container<std::vector<std::uint64_t>>(
      *rc::gen::inRange(10, 300), rc::gen::inRange<std::uint64_t>(1, 1ULL << 40));
  Histogram histogram;
  for (const std::uint64_t ns : values) {
    histogram.add(ns);
  }
  std::ranges::sort(values);
  const auto exact = static_cast<double>(values[((values.size() * 9 + 9) / 10) - 1]);
  RC_ASSERT(std::abs((percentile(histogram, 900'000) / exact) - 1) <= 0.0005);
}

v1::Exchange exchange_of(std::uint32_t size, bool echo = true) {
  v1::Exchange exchange;
  exchange.set_sample_size(size);
  exchange.set_echo(echo);
  exchange.set_verify(true);
  exchange.set_sample_count(100);
  return exchange;
}

TEST(Format, NoticesAnyWrongByteLengthOrInstance) {
  v1::Exchange exchange = exchange_of(37);
  exchange.set_instances(5);
  const Format format(exchange, false);
  std::vector<std::uint8_t> buffer = format.make_buffer();
  const Sample sample = format.make(Kind::measured, 7, 1, buffer);
  EXPECT_EQ(header_size + sample.payload.size(), 37);
  EXPECT_EQ(sample.instance, 2);
  EXPECT_EQ(format.check(sample), 1);
  for (std::uint8_t& byte : buffer) {
    byte ^= 1U;
    EXPECT_EQ(format.check(sample), 0);
    byte ^= 1U;
  }
  EXPECT_EQ(format.check({sample.stamp, 2, sample.payload.first(20)}), 0);
  EXPECT_EQ(format.check({sample.stamp, 3, sample.payload}), 0);
  EXPECT_EQ(format.check({sample.stamp + 5, 2, sample.payload}), 0) << "another sample's payload";
}

/// A network that delivers at once whatever `passes` lets through, which may also keep it for later.
class Wire final : public SampleWriter {
 public:
  using Rule = std::function<bool(const Sample&)>;
  Wire(SampleHandler& handler, Rule passes, Rule has_room)
      : handler_(handler), passes_(std::move(passes)), has_room_(std::move(has_room)) {}

  bool write(const Sample& sample) override {
    if (has_room_ && !has_room_(sample)) {
      return false;
    }
    if (!passes_ || is_marker(sample.kind()) || passes_(sample)) {
      const std::lock_guard lock(delivering_);  // As a library's reader does
      handler_.deliver(sample, false);
      handler_.drained();
    }
    return true;
  }

 private:
  SampleHandler& handler_;
  Rule passes_;
  Rule has_room_;
  std::mutex delivering_;
};

/// Both sides, and the figures that an agent makes of them.
struct Pair {
  explicit Pair(const v1::Exchange& exchange, bool packed = false)
      : setup{exchange, packed, true, [] {}},
        sender((exchange.echo() ? make_pinger : make_streamer)(setup, counters->sender)),
        receiver(setup, counters->receiver) {}

  v1::ParticipantResult run(const Wire::Rule& passes = {}, const Wire::Rule& has_room = {}) {
    sender->attach(std::make_unique<Wire>(receiver, passes, has_room));
    receiver.attach(std::make_unique<Wire>(*sender, Wire::Rule(), has_room));
    {
      const std::jthread thread([&] { receiver.run(); });
      sender->proceed();
      sender->run();
    }
    v1::Participant both;
    both.add_endpoints()->set_writer(true);
    both.add_endpoints();
    v1::ParticipantResult result;
    read_exchange(*counters, both, setup.exchange, result);
    return result;
  }

  Setup setup;
  std::unique_ptr<Counters> counters = std::make_unique<Counters>();
  std::unique_ptr<Sender> sender;
  Receiver receiver;
};

TEST(Latency, IsHalfOfTheRoundTripAndLeavesOutTheWarmUp) {
  v1::Exchange exchange = exchange_of(64);
  exchange.set_reliable(true);
  exchange.set_warmup_ns(1);
  int warmups = 0;
  const v1::ParticipantResult result = Pair(exchange).run([&](const Sample& sample) {
    warmups += sample.kind() == Kind::warmup ? 1 : 0;
    std::this_thread::sleep_for(sample.number() % 5 == 0 ? 4ms : 1ms);
    return true;
  });
  EXPECT_GT(warmups, 0);
  EXPECT_EQ(result.samples(), 100);
  EXPECT_GE(result.latency_min_us(), 500);
  EXPECT_GE(result.latency_p90_us(), 2000 * 0.9995);
  // The round trips follow each other, so together they fit in the time measured.
  EXPECT_LE(2 * result.latency_mean_us() * 100, result.measured_s() * 1e6);
  EXPECT_TRUE(result.has_latency_p99_us());
  EXPECT_FALSE(result.has_latency_p9999_us());
}

TEST(Latency, CountsALostPingAsLostAndALateOneAsSlow) {
  Pair pair(exchange_of(16));
  const v1::ParticipantResult result = pair.run([&](const Sample& sample) {
    if (sample.number() == 20) {
      pair.receiver.deliver(Sample::empty(Kind::measured, 10), false);
    }
    return sample.number() != 10 && sample.number() != 50 && sample.number() != 99;
  });
  EXPECT_EQ(result.samples_sent(), 100);
  EXPECT_EQ(result.samples(), 98);
  EXPECT_EQ(result.samples_lost(), 2);
  EXPECT_GE(result.latency_max_us(), 50'000);
}

TEST(Latency, GoesOnWhenAReliableWriterHasNoRoom) {
  v1::Exchange exchange = exchange_of(100);
  exchange.set_reliable(true);
  std::atomic<int> tries = 0;
  const v1::ParticipantResult result = Pair(exchange).run(
      {}, [&](const Sample& sample) { return is_marker(sample.kind()) || ++tries % 2 == 0; });
  EXPECT_EQ(result.samples(), 100);
  EXPECT_EQ(result.samples_damaged(), 0);
}

TEST(Throughput, CountsPackedSamplesAndThoseOfALostBatch) {
  v1::Exchange exchange = exchange_of(100, false);
  exchange.set_batch(850);
  exchange.set_verify(false);
  std::vector<std::size_t> sizes;
  const v1::ParticipantResult result = Pair(exchange, true).run([&](const Sample& sample) {
    sizes.push_back(header_size + sample.payload.size());
    return sizes.size() != 2;
  });
  EXPECT_EQ(sizes.size(), 13);
  EXPECT_EQ(sizes.front(), 800);
  EXPECT_EQ(sizes.back(), 400);
  EXPECT_EQ(result.samples(), 92);
  EXPECT_EQ(result.samples_lost_percent(), 8);
  EXPECT_DOUBLE_EQ(result.mbit_per_s(), 92 * 100 * 8 / 1e6 / result.measured_s());
}

}  // namespace
}  // namespace discobench::exchange
