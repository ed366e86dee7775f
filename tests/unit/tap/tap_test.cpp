// What the wire tap computes: the classes of a datagram's bytes, and its protection.
#include <numeric>

#include "common/rtps/rtps.hpp"
#include "tap/protection.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {
namespace {

using Datagram = std::vector<std::uint8_t>;
using Cipher = Protector::Cipher;
using Class = TrafficClass;

Datagram message(const std::vector<Datagram>& submessages) {
  Datagram bytes{'R', 'T', 'P', 'S', 2, 3, 1, 15, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  for (const Datagram& submessage : submessages) {
    bytes.insert(bytes.end(), submessage.begin(), submessage.end());
  }
  return bytes;
}

/// DATA and DATA_FRAG have their writer at byte 12, and the others at byte 8, as SEC_PREFIX has its key id.
Datagram submessage(std::uint8_t id, std::uint32_t writer, std::size_t size, bool little_endian = true) {
  Datagram bytes(size, 0x55);
  bytes[0] = id;
  bytes[1] = little_endian ? 1 : 0;
  bytes[little_endian ? 2 : 3] = static_cast<std::uint8_t>(size - 4);
  bytes[little_endian ? 3 : 2] = static_cast<std::uint8_t>((size - 4) >> 8U);
  for (std::size_t i = 0; i < 4; ++i) {
    bytes[(id == 0x15 || id == 0x16 ? 12 : 8) + i] = static_cast<std::uint8_t>(writer >> (24 - (8 * i)));
  }
  return bytes;
}

std::size_t bytes_of(Class kind, const Datagram& datagram) {
  return rtps::classify(datagram)[static_cast<std::size_t>(kind)];
}

TEST(Rtps, EachSubmessageHasTheClassOfItsWriterInEitherByteOrder) {
  const std::vector<std::pair<std::uint32_t, Class>> writers{
      {0x000100c2, Class::spdp},       {0x000003c2, Class::sedp},        {0xff0004c2, Class::sedp},
      {0x000200c2, Class::liveliness}, {0x000201c3, Class::handshake},   {0xff0202c3, Class::key_exchange},
      {0x00000103, Class::user},       {0x000300c3, Class::type_lookup}, {0x000301c3, Class::type_lookup},
      {0x000400c3, Class::other}};
  expect_property([&] {
    std::vector<Datagram> parts;
    rtps::ClassBytes expected{};
    expected[static_cast<std::size_t>(Class::other)] = rtps::header_size;
    for (int count = *rc::gen::inRange(0, 9); count > 0; --count) {
      const auto [writer, kind] =
          writers[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, writers.size()))];
      const auto id = static_cast<std::uint8_t>(*rc::gen::element(0x06, 0x07, 0x08, 0x12, 0x13, 0x15, 0x16));
      parts.push_back(
          submessage(id, writer, 4 * *rc::gen::inRange<std::size_t>(4, 500), *rc::gen::arbitrary<bool>()));
      expected[static_cast<std::size_t>(kind)] += parts.back().size();
    }
    RC_ASSERT(rtps::classify(message(parts)) == expected);
  });
}

TEST(Rtps, ALengthOfZeroRunsToTheEndExceptInATimestamp) {
  Datagram open_ended = submessage(0x15, 0x000100c2, 100);
  open_ended[2] = 0;
  EXPECT_EQ(bytes_of(Class::spdp, message({{0x09, 3, 0, 0}, open_ended})), 100);
}

TEST(Rtps, EncryptedBytesAreKeyExchangeOnlyUnderKeyZero) {
  const Datagram datagram = message(
      {submessage(0x31, 0, 24), submessage(0x30, 1, 200), submessage(0x31, 7, 24), submessage(0x30, 1, 60)});
  EXPECT_EQ(bytes_of(Class::key_exchange, datagram), 200);
  EXPECT_EQ(bytes_of(Class::encrypted, datagram), 60);
}

TEST(Rtps, TheSenderIsItsGuidPrefixAlone) {
  const Datagram datagram = message({submessage(0x07, 1, 32)});
  for (std::size_t at = 4; at < datagram.size(); ++at) {
    Datagram changed = datagram;
    changed[at] ^= 1U;
    EXPECT_EQ(rtps::sender_hash(changed) != rtps::sender_hash(datagram), at >= 8 && at < 20) << at;
  }
  EXPECT_EQ(rtps::sender_hash(std::span(datagram).first(19)), 0);
}

TEST(Rtps, TheClassesOfAnyBytesAddUpToTheirNumber) {
  const Datagram whole =
      message({submessage(0x31, 0, 24), submessage(0x30, 1, 20), submessage(0x15, 0x103, 28)});
  expect_property([&] {
    std::string text =
        damaged({whole.begin(), whole.end()}, {"\x15\x01\x01", "\xff\xff", std::string(2, '\0'), "\x31"});
    text.resize(text.size() - (*rc::gen::arbitrary<std::size_t>() % (text.size() + 1)));
    for (const Datagram& datagram :
         {Datagram(text.begin(), text.end()), message({*rc::gen::arbitrary<Datagram>()})}) {
      const rtps::ClassBytes classes = rtps::classify(datagram);
      RC_ASSERT(std::accumulate(classes.begin(), classes.end(), std::size_t{0}) == datagram.size());
    }
  });
}

Datagram protect(Protector& sender, const Datagram& plain) {
  Datagram framed(plain.size() + Protector::max_overhead);
  framed.resize(sender.protect(plain, framed));
  return framed;
}

std::optional<Datagram> unprotect(Protector& receiver, Datagram framed) {
  const auto size = receiver.unprotect(framed);
  framed.resize(size.value_or(0));
  return size ? std::optional(framed) : std::nullopt;
}

TEST(Protection, RestoresADatagramOnlyIfEveryBitAndTheKeyAreRight) {
  const Datagram body(40, 'x');
  for (const Cipher cipher : {Cipher::hmac_sha256, Cipher::aes128_gcm, Cipher::aes256_gcm}) {
    Protector sender(cipher, "key");
    Protector receiver(cipher, "key");
    Protector stranger(cipher, "kez");
    const Datagram plain = message({body});
    const Datagram framed = protect(sender, plain);
    EXPECT_EQ(std::ranges::search(framed, body).empty(), sender.encrypts());
    EXPECT_EQ(rtps::sender_hash(framed), rtps::sender_hash(plain));
    EXPECT_NE(protect(sender, plain), framed);
    EXPECT_FALSE(unprotect(stranger, framed));
    EXPECT_FALSE(unprotect(receiver, plain));
    for (std::size_t bit = 0; bit < 8 * framed.size(); ++bit) {
      Datagram forged = framed;
      forged[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
      EXPECT_FALSE(unprotect(receiver, forged)) << bit;
      EXPECT_FALSE(
          unprotect(receiver, {framed.begin(), framed.begin() + static_cast<std::ptrdiff_t>(bit / 8)}));
    }
    for (const std::size_t size : {0, 1, 40, 65000}) {
      EXPECT_EQ(unprotect(receiver, protect(sender, message({Datagram(size, 7)}))),
                message({Datagram(size, 7)}));
    }
  }
}

}  // namespace
}  // namespace discobench
