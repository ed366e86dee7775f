#include "common/text.hpp"

#include "common/program/user_file.hpp"
#include "common/units.hpp"
#include "common/xml.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Text, DecodesFilesHoweverTheyWereSaved) {
  const std::string clean = "name: caf\u00e9 \uFFFD\U0001F916\nparticipants: 4\n";
  std::string little;
  std::string big;
  for (const char16_t unit : std::u16string(u"\uFEFFname: caf\u00e9 \uFFFD\U0001F916\r\nparticipants: 4\r")) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8U)};
    big += {static_cast<char>(unit >> 8U), static_cast<char>(unit)};
  }
  for (const std::string& bytes : {clean, "\xEF\xBB\xBF" + clean, little, big}) {
    EXPECT_EQ(decode_text(bytes, "c.yaml"), clean);
  }
  EXPECT_EQ(decode_text("h1", "hosts"), "h1");
  EXPECT_EQ(decode_text("", "hosts"), "");
}

TEST(Text, AnotherEncodingMattersOnlyInAValue) {
  const auto refusal = [](const std::string& bytes) {
    return refusal_of([&] { XmlFile(decode_text(bytes, "q.xml"), "q.xml"); });
  };
  EXPECT_EQ(decode_text("h1 # B\xFCro\r\nh2 # caf\xE9\n", "hosts"), "h1 # B\uFFFDro\nh2 # caf\uFFFD\n");
  EXPECT_EQ(refusal("<a><!-- B\xFCro --><b>caf\u00e9</b></a>"), "(accepted)");
  EXPECT_THAT(refusal("<a>\n<b>B\xFCro</b></a>"), AllOf(HasSubstr("q.xml:2"), HasSubstr("not in UTF-8")));
  EXPECT_THAT(refusal("<a>\n\n<b c='B\xFCro'/></a>"), AllOf(HasSubstr("q.xml:3"), HasSubstr("not in UTF-8")));
}

TEST(Text, WhatIsNotTextIsRefusedWithItsFile) {
  const auto refusal = [](const std::string& bytes, const char* file) {
    return refusal_of([&] { decode_text(bytes, file); });
  };
  EXPECT_THAT(refusal({'h', 0, '1', 0}, "hosts"), HasSubstr("hosts: this is not a text file"));
  EXPECT_THAT(refusal({'\xD4', '\xC3', '\xB2', '\xA1', 2, 0}, "a.pcap"),
              HasSubstr("a.pcap: this is not a text file"));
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
