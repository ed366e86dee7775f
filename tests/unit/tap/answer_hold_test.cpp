#include "tap/answer_hold.hpp"

#include <chrono>
#include <future>

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(AnswerHold, HoldsOnlyWhatArrivesAfterTheAnnouncement) {
  AnswerHold hold;
  const auto arrival = [&] { return std::async(std::launch::async, [&] { hold.arrived(); }); };
  const auto passes = [](const std::future<void>& one) {
    return one.wait_for(std::chrono::minutes(1)) == std::future_status::ready;
  };
  hold.sending();
  hold.arm();
  const auto early = arrival();
  EXPECT_TRUE(passes(early));
  hold.sending();
  const auto answer = arrival();
  EXPECT_EQ(answer.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  hold.release();
  EXPECT_TRUE(passes(answer));
}

}  // namespace
}  // namespace discobench
