#include "common/text.hpp"

#include "common/program/user_file.hpp"
#include "common/units.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Text, DecodesFilesHoweverTheyWereSaved) {
  // Little but the one letter to go by, and prose that looks much like Latin-1's English.
  for (const std::string rest :
       {"participants: 4", "# The one that is in the test of the thing and the other"}) {
    const std::string clean = "name: caf\u00e9\n" + rest + "\n";
    const std::string latin = "name: caf\xE9\r\n" + rest + "\r";
    std::string little;
    std::string big;
    for (const char c : latin) {
      little += {c, 0};
      big += {0, c};
    }
    for (const std::string& bytes :
         {clean, "\xEF\xBB\xBF" + clean, latin, little, big, "\xFF\xFE" + little, "\xFE\xFF" + big}) {
      EXPECT_EQ(decode_text(bytes), clean);
    }
  }
  EXPECT_EQ(decode_text("name: \x93mine\x94 at 5 \x80"), "name: \u201cmine\u201d at 5 \u20ac");
  EXPECT_EQ(decode_text("192.0.2.1 # B\xFCro\n192.0.2.2\n"), "192.0.2.1 # B\u00fcro\n192.0.2.2\n");
  EXPECT_EQ(decode_text("h1"), "h1");
  EXPECT_EQ(decode_text(""), "");
}

TEST(Text, PrintableKeepsTextAndReplacesControlsAndBrokenBytes) {
  EXPECT_EQ(printable("\u00fc \u65e5\t\n"), "\u00fc \u65e5\t\n");
  EXPECT_EQ(printable("\033[2J\xFF\xED\xA0\x80.\xC2\x9B\xE6"), "\uFFFD[2J\uFFFD\uFFFD.\uFFFD\uFFFD");
}

TEST(Text, OffersOnlyWhatIsNear) {
  const std::vector<std::string> keys{"participants", "participant_ids", "repetitions"};
  EXPECT_EQ(nearest("partcipants", keys), "participants");
  EXPECT_EQ(nearest("rep", keys), "repetitions");
  EXPECT_EQ(nearest("colour", keys), "");
}

TEST(Units, ReadsDurationsAndSizes) {
  for (const char* text : {"90", "90s", "1.5 min", "90000ms", " 90 Seconds "}) {
    EXPECT_EQ(parse_seconds(text), 90) << text;
  }
  EXPECT_EQ(parse_seconds("100ms"), parse_seconds("0.1"));
  EXPECT_EQ(parse_bytes("4 MiB"), 4194304);
  EXPECT_EQ(parse_bytes("5MB"), 5000000);
}

TEST(Units, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT(refusal_of([] { parse_seconds("90 MB"); }), HasSubstr("'MB' is not the unit of a duration"));
  EXPECT_THAT(refusal_of([] { parse_seconds("1,5 s"); }), HasSubstr("ambiguous"));
  EXPECT_THAT(refusal_of([] { parse_seconds("inf"); }), HasSubstr("not a duration"));
  EXPECT_THAT(refusal_of([] { parse_number("0x10"); }), HasSubstr("not a number"));
}

TEST(Units, WritesPlainNumbers) {
  EXPECT_EQ(format_number(5e9), "5000000000");
  EXPECT_EQ(format_number(0.0000125), "0.0000125");
  EXPECT_EQ(format_number(0.1 + 0.2), "0.3");
  EXPECT_EQ(format_seconds(0.0123), "12.3 ms");
  EXPECT_EQ(format_seconds(125), "2 min 05 s");
  EXPECT_EQ(format_bytes(1.5 * 1024 * 1024), "1.50 MiB");
}

}  // namespace
}  // namespace discobench
