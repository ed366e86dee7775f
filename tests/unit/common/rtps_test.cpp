#include <set>

#include "common/rtps/announcement.hpp"
#include "common/rtps/delivery.hpp"
#include "common/rtps/follower.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"
#include "tests/unit/rtps_messages.hpp"

namespace discobench::by_hand {
namespace {

rtps::Policies policies_of(bool writer, const Octets& more = {}) {
  return rtps::endpoint_in(endpoint(1, 1, "t", more), writer ? 0 : 1).value().policies;
}

std::string clash(const Octets& offered, const Octets& asked) {
  const char* policy = rtps::match(policies_of(false, asked), policies_of(true, offered)).incompatible;
  return policy == nullptr ? "" : policy;
}

TEST(Announcements, AWriterMustOfferWhatAReaderRequests) {
  const auto kind = [](std::uint16_t id, std::size_t value) {
    return parameter(id, joined({word(value), word(0x7fffffff, 8)}));
  };
  EXPECT_EQ(clash({}, kind(0x1a, 2)),
            "");  // A writer is reliable unless it says otherwise, and a reader is not
  EXPECT_EQ(clash(kind(0x1a, 1), {}), "");
  EXPECT_EQ(clash(kind(0x1a, 1), kind(0x1a, 2)), "reliability");
  EXPECT_EQ(clash(kind(0x1d, 2), kind(0x1d, 1)), "");
  EXPECT_EQ(clash({}, kind(0x1d, 1)), "durability");
  EXPECT_EQ(clash({}, kind(0x1b, 2)), "liveliness");
  EXPECT_EQ(clash(parameter(0x23, word(1, 8)), parameter(0x23, word(2, 8))), "");
  EXPECT_EQ(clash(parameter(0x23, word(3, 8)), parameter(0x23, word(2, 8))), "deadline");
  EXPECT_EQ(clash(kind(0x1f, 1), {}), "ownership");
  EXPECT_EQ(clash(parameter(0x73, joined({word(2), word(2)})), {}), "data representation");
  EXPECT_EQ(clash({}, parameter(0x73, joined({word(2), word(2)}))), "");
}

TEST(Announcements, PartitionsMeetByNameOrByOnePattern) {
  const auto meet = [](const std::string& one, const std::string& other) {
    const auto in = [](const std::string& partition) {
      return parameter(0x29, joined({word(1), text(partition)}));
    };
    return rtps::match(policies_of(true, in(one)), policies_of(false, other.empty() ? Octets() : in(other)))
        .meet;
  };
  EXPECT_TRUE(meet("", "") && meet("left", "left") && meet("l*", "left") && meet("left", "le?t"));
  EXPECT_FALSE(meet("left", "") || meet("left", "right") || meet("l*", "l*"));
}

TEST(Matching, APlansWriterMatchesEachReaderThatAsksForNoMore) {
  const auto plain = [](bool writer, unsigned strong) {
    return rtps::plain_policies(
        rtps::plain_kind(writer, (strong & 1U) != 0, (strong & 2U) != 0, (strong & 4U) != 0));
  };
  for (unsigned offered = 0; offered < 8; ++offered) {
    for (unsigned asked = 0; asked < 8; ++asked) {
      const bool enough = (asked & ~offered) == 0;
      EXPECT_EQ(static_cast<bool>(rtps::match(plain(true, offered), plain(false, asked))), enough);
      EXPECT_EQ(static_cast<bool>(rtps::match(plain(false, asked), plain(true, offered))), enough);
      EXPECT_FALSE(rtps::match(plain(true, offered), plain(true, asked)).meet);
      EXPECT_FALSE(rtps::match(plain(false, offered), plain(false, asked)).meet);
    }
  }
}

TEST(Matching, EachLibraryHasItsOwnRules) {
  using enum rtps::Library;
  const auto outcome = [](rtps::Policies writer, rtps::Policies reader, rtps::Library of_writer,
                          rtps::Library of_reader) {
    writer.writer = true;
    writer.library = of_writer;
    reader.library = of_reader;
    const rtps::Match match = rtps::match(writer, reader);
    return std::string(!match.meet ? "apart" : match ? "match" : match.incompatible);
  };
  EXPECT_EQ(outcome({.latency_budget_s = 1}, {}, fast_dds, fast_dds), "match");
  EXPECT_EQ(outcome({.latency_budget_s = 1}, {}, fast_dds, cyclone_dds), "latency budget");
  EXPECT_EQ(outcome({}, {.presentation = 1}, fast_dds, fast_dds), "match");
  EXPECT_EQ(outcome({}, {.coherent_access = true}, standard, standard), "presentation");
  EXPECT_EQ(outcome({.keyed = true}, {}, cyclone_dds, cyclone_dds), "key");
  const rtps::Policies pattern{.partitions = {"l*"}, .names_partitions = true};
  const rtps::Policies all{.partitions = {"*"}, .names_partitions = true};
  EXPECT_EQ(outcome(pattern, pattern, fast_dds, fast_dds), "match");
  EXPECT_EQ(outcome(pattern, pattern, cyclone_dds, cyclone_dds), "apart");
  EXPECT_EQ(outcome(pattern, pattern, fast_dds, cyclone_dds), "apart");
  EXPECT_EQ(outcome(all, {}, fast_dds, fast_dds), "apart");
  EXPECT_EQ(outcome(all, {}, cyclone_dds, cyclone_dds), "match");
}

TEST(Matching, TypesGoByTheirHashesWhereBothHaveThem) {
  using enum rtps::Library;
  using enum rtps::TypeMatch;
  EXPECT_EQ(rtps::match_types({"A"}, fast_dds, {"A", 1}, cyclone_dds), accepted);
  EXPECT_EQ(rtps::match_types({"A"}, fast_dds, {"B"}, fast_dds), refused);
  EXPECT_EQ(rtps::match_types({"A", 1}, cyclone_dds, {"B", 1}, cyclone_dds), accepted);
  EXPECT_EQ(rtps::match_types({"A", 1}, cyclone_dds, {"A", 2}, cyclone_dds), undecided);
  EXPECT_EQ(
      rtps::match_types({"A", 1}, cyclone_dds, {.name = "A", .minimal = 2, .coerces = false}, cyclone_dds),
      refused);
  EXPECT_EQ(rtps::match_types({"A", 1}, fast_dds, {"A", 2}, fast_dds), refused);
}

class Following : public testing::Test {
 protected:
  /// Whether the last of the submessages is news.
  bool follow(const Octets& submessages) {
    const Octets datagram = from(1, submessages);
    bool news = false;
    for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
      if (const std::optional<std::size_t> announcer = rtps::announcer_of(one->writer)) {
        news = follower.follow(rtps::read_announcer(*one, *announcer, assembler));
      } else if (const std::optional<rtps::Data> data = one->data()) {
        participant = follower.follow(*data, one->source);
        news = participant.announcement.has_value();
      }
    }
    return news;
  }

  rtps::Follower follower;
  rtps::Assembler assembler;
  rtps::ParticipantNews participant;
};

TEST_F(Following, AnAnnouncementIsNewsOnceUnlessTheListenerAsksAgain) {
  const Octets first = sample(publications, 1, endpoint(1, 1, "t"));
  EXPECT_FALSE(follow(heartbeat(publications, 2)));
  EXPECT_TRUE(follow(first));
  EXPECT_FALSE(follow(first));
  EXPECT_FALSE(follower.has_all());
  follow(acknack(1, publications, 1, true));
  EXPECT_TRUE(follow(first));
  EXPECT_TRUE(follow(sample(publications, 2, endpoint(1, 2, "t"))));
  EXPECT_TRUE(follower.has_all());
  EXPECT_EQ(follower.unacknowledged(), 2);
  follow(acknack(1, publications, 3));
  EXPECT_EQ(follower.unacknowledged(), 0);
  EXPECT_TRUE(follow(sample(subscriptions, 1, endpoint(1, 3, "t"))));
}

TEST_F(Following, AParticipantIsNewsOnceUntilItIsInDoubt) {
  EXPECT_TRUE(follow(hello(1, 10)));
  EXPECT_FALSE(follow(hello(1, 10)));
  follower.doubt();
  EXPECT_TRUE(follow(hello(2, 10)));  // Relayed, so its number says nothing of the sender's own
  EXPECT_TRUE(follow(hello(1, 10)));
  follow(goodbye());
  EXPECT_THAT(participant.left.value(), testing::Each(1));
}

TEST(Announcements, OneThatIsCutShortIsNotGuessedAt) {
  const Octets whole = endpoint(1, 1, "topic", parameter(0x1a, word(1, 12)));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(rtps::endpoint_in(rtps::Bytes(whole).first(size), 0)) << size;
  }
}

TEST(NumberSet, AgreesWithAPlainSet) {
  expect_property([] {
    rtps::NumberSet numbers;
    std::set<std::uint64_t> plain{0};
    for (int step = 0; step < 60; ++step) {
      const auto number = *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(1, 12));
      if (*rc::gen::resize(100, rc::gen::inRange(0, 4)) == 0) {
        numbers.erase(number);
        plain.erase(number);
      } else {
        RC_ASSERT(numbers.insert(number) == plain.insert(number).second);
      }
      RC_ASSERT(!plain.contains(numbers.first_gap()));
      RC_ASSERT(std::distance(plain.begin(), plain.lower_bound(numbers.first_gap())) ==
                std::int64_t(numbers.first_gap()));
    }
  });
}

TEST(Assembler, GivesASampleOnceAllOfItsFragmentsHaveComeInAnyOrder) {
  rtps::Assembler assembler;
  const auto add = [&](std::size_t number, const Octets& piece, std::uint64_t to = 0) {
    const Octets datagram = from(1, part(0x16, 0,
                                         {word(28U << 16U), entity(0), entity(publications), word(0), word(1),
                                          word(number), word(1, 2), word(4, 2), word(10), piece}));
    const auto whole = assembler.add(*rtps::Submessages(datagram).next(), to);
    return whole ? Octets(whole->payload.begin(), whole->payload.end()) : Octets();
  };
  EXPECT_EQ(add(3, {9, 10, 0, 0}), Octets());
  EXPECT_EQ(add(1, {1, 2, 3, 4}), Octets());
  EXPECT_EQ(add(2, {5, 6, 7, 8}, 99), Octets());
  EXPECT_EQ(add(2, {5, 6, 7, 8}), Octets({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

}  // namespace
}  // namespace discobench::by_hand
