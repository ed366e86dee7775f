#include "testapp/core/flows.hpp"

#include <fmt/format.h>

#include "common/buckets.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

constexpr std::int64_t ms = 1'000'000;

struct Kept final : exchange::SampleWriter {
  explicit Kept(std::vector<std::vector<std::uint8_t>>& into) : samples(into) {}
  bool write(const exchange::Sample& sample) override {
    samples.push_back(exchange::serialized(sample));
    return true;
  }

  std::vector<std::vector<std::uint8_t>>& samples;
};

TEST(Flows, ASampleCountsOnceInThePhaseThatWroteItByClocksThatDiffer) {
  const auto talker =
      from_text<v1::Participant>("index: 7 endpoints {writer: true flow {period_ns: 20000000 size: 90}}");
  const auto listener = from_text<v1::Participant>("endpoints {flow {}}");
  Flows writer(talker, Slowdown());
  Flows reader(listener, Slowdown());
  std::vector<std::vector<std::uint8_t>> samples;
  writer.attach(0, std::make_unique<Kept>(samples));
  constexpr std::int64_t ahead = 5000 * ms;
  for (const int number : {0, 1}) {
    writer.begin_phase(
        from_text<v1::Order::Phase>(fmt::format("number: {} at_ns: {}", number, number * 100 * ms)));
    reader.begin_phase(from_text<v1::Order::Phase>(
        fmt::format("number: {} at_ns: {}", number, ahead + (number * 100 * ms))));
  }
  reader.begin(ahead + (50 * ms));
  for (const std::int64_t at_ms : {40, 60, 80, 99, 120}) {
    writer.write(0, at_ms * ms);
  }
  EXPECT_EQ(samples.front().size(), 90U);
  // The first is older than the reader, and the second comes twice.
  for (const auto& [place, at_ms] : {std::pair(0, 55), {1, 63}, {1, 70}, {2, 85}, {3, 125}, {4, 126}}) {
    reader.read(0, exchange::sample_in(samples[place]).value_or(exchange::Sample()), ahead + (at_ms * ms));
  }
  v1::Account written;
  v1::Account read;
  writer.add_to(written);
  reader.add_to(read);
  EXPECT_EQ(written.phases().at(0).data().at(0).sent(), 4U);
  const v1::Account::Data& first = read.phases().at(0).data().at(0);
  EXPECT_EQ(first.receipts(0).ShortDebugString(), "writer: 7 first: 1 last: 3 received: 3");
  EXPECT_EQ(std::pair(first.late(), first.too_late()), std::pair(2U, 1U));
  EXPECT_EQ(first.latencies().at(static_cast<std::uint32_t>(data_buckets.of(26 * ms))), 1U);
  EXPECT_EQ(read.phases().at(1).data().at(0).receipts(0).ShortDebugString(), "writer: 7 received: 1");
}

}  // namespace
}  // namespace discobench
