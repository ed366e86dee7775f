#include "manager/security/level.hpp"

#include "common/text.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {
namespace {

constexpr const char* all_domains = "<id_range><min>0</min><max>230</max></id_range>";

std::string sample() {
  return std::string(built_in_governance("secure-discovery.xml"));
}

Governance edited(const std::string& from, const std::string& to) {
  EXPECT_THAT(sample(), HasSubstr(from));
  return read_governance(replace_all(sample(), from, to), "g.xml");
}

TEST(Governance, MendsWhatNeedsNoGuessAndSaysSo) {
  const Governance clean = read_governance(sample(), "g.xml");
  EXPECT_THAT(clean.mended, IsEmpty());
  EXPECT_EQ(clean.domains.size(), 231);
  for (const auto& [from, to, said] : std::vector<std::array<std::string, 3>>{
           {">true<", "> TRUE <", "g.xml:8: 'TRUE' was read as 'true'"},
           {">false<", ">0<", "'0' was read as 'false'"},
           {">ENCRYPT<", ">encrypt<", "was read as 'ENCRYPT'"},
           {"<max>230</max>", "", "open range"},
           {"<max>230<", "<max>4000000000<", "above 230"},
           {"<enable_liveliness_protection>false</enable_liveliness_protection>", "", "taken as false"},
           {"</domain_rule>", "</domain_rule><domain_rule/>", "only the first"}}) {
    const Governance mended = edited(from, to);
    EXPECT_EQ(mended.xml, clean.xml) << to;
    EXPECT_THAT(mended.mended, ElementsAre(HasSubstr(said)));
  }
  EXPECT_THAT(edited(all_domains, "<id>9</id><id_range><min>4</min><max>5</max></id_range>").domains,
              ElementsAre(4, 5, 9));
}

TEST(Governance, RefusesTheRestWithTheLine) {
  for (const auto& one : std::vector<std::array<std::string, 3>>{
           {">ENCRYPT<", ">ENCRIPT<",
            "g.xml:9: <discovery_protection_kind> cannot be 'ENCRIPT' | did you mean 'ENCRYPT'?"},
           {"rtps_protection_kind", "rtps_protection", "g.xml:11: unknown element"},
           {"<rtps_protection_kind>NONE</rtps_protection_kind>", "", "has no <rtps_protection_kind>"},
           {"</domains>", "</domains><domains/>", "given twice"},
           {"</domains>", "</domains>oops", "stray text 'oops'"},
           {"</topic_rule>", "", "malformed XML"},
           {all_domains, "<id>231</id>", "covers no domain"},
           {all_domains, "<id>-1</id>", "not a domain id"},
           {">NONE</rtps", ">NONE<b>SIGN</b></rtps", "g.xml:11: unknown element <b>"},
           {">*<", "><", "g.xml:14: <topic_expression> is empty"},
           {"<?xml", "MIME-Version: 1.0\n<?xml", "already signed"},
           {"dds>", "profiles>", "not a governance file"}}) {
    EXPECT_THAT(refusal_of([&] { edited(one[0], one[1]); }), HasSubstr(one[2]));
  }
}

TEST(Governance, ADamagedFileIsRefusedOrMendedIntoOneThatStaysAsItIs) {
  expect_property([] {
    const std::string text = damaged(sample(), {"<", ">", "</", "<id>7</id>", "<!-- -->", "&amp;", "&#0;",
                                                "<![CDATA[x]]>", " ", "9", "\""});
    Governance first;
    const std::string refusal = refusal_of([&] { first = read_governance(text, "g.xml"); });
    if (refusal != "(accepted)") {
      RC_ASSERT(refusal.starts_with("g.xml"));
      return;
    }
    const Governance second = read_governance(first.xml, "g.xml");
    RC_ASSERT(second.xml == first.xml);
    RC_ASSERT(!first.domains.empty() && second.domains == first.domains);
  });
}

}  // namespace
}  // namespace discobench
