#include "agent/host/secrets.hpp"

#include "agent/host/apps.hpp"
#include "agent/host/testapps.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Secrets, AShortOneIsHiddenAsAWordAndALongOneAnywhere) {
  Secrets secrets;
  secrets.add_argument("prog --key=y -n 7 {domain}/hunter22");
  secrets.add_variable("PIN=1234");
  EXPECT_EQ(secrets.hidden("['--key', 'y'] is why 7 tries in the domain failed"),
            "['***', '***'] is why 7 tries in the domain failed");
  EXPECT_EQ(secrets.hidden("x0/hunter22x pin 1234, port 12345"), "x0***x pin ${PIN}, port 12345");
}

TEST(Secrets, OverlapsEscapesLinesAndCutsLeaveNoPart) {
  Secrets secrets;
  secrets.add_argument("abcdefgh efghijkl");
  secrets.add_variable("KEY=line<one>\nit's&two");
  EXPECT_EQ(secrets.hidden("abcdefghijkl"), "******");
  EXPECT_EQ(secrets.hidden("line&lt;one&gt;"), "${KEY}");
  EXPECT_EQ(secrets.hidden("'it\\'s&two'"), "'${KEY}\\'${KEY}'");
  EXPECT_EQ(secrets.hidden("with abcd", true), "with ***");
  EXPECT_EQ(secrets.hidden("with abcd"), "with abcd");
}

TEST(Secrets, AFieldOfAUrlOfXmlOrOfAListIsHiddenOnItsOwn) {
  Secrets secrets;
  secrets.add_argument("mqtt://robot:hunter-2@broker.invalid/hook5?key=k3y9&b user,pw12 /opt/demo/talker");
  secrets.add_variable("URI=<Lease>hunter3</Lease>");
  secrets.add_inherited("DATABASE=postgres://me:hunter-444@db/x");
  EXPECT_EQ(secrets.hidden("no robot:hunter-2 at hook5 with k3y9 or pw12 in demo"),
            "no ***:*** at *** with *** or *** in demo");
  EXPECT_EQ(secrets.hidden("hunter3: invalid; hunter-444"), "${URI}: invalid; ${DATABASE}");
}

TEST(Secrets, AnInheritedVariableLeavesEverydayWordsAlone) {
  Secrets secrets;
  for (const char* variable : {"LANG=C", "NOTE=not the password1", "PW=abc"}) {
    secrets.add_inherited(variable);
  }
  EXPECT_EQ(secrets.hidden("LANG=C is not C, abc or password1"), "LANG=${LANG} is not C, ${PW} or ${NOTE}");
}

TEST(Secrets, AHashIsShortAndTheSameInEveryRelease) {
  EXPECT_EQ(short_hash("ROS_DISTRO=jazzy", "ROS_DISTRO"), "6c06");  // By Python's hashlib.scrypt
}

TEST(Secrets, OnlyTheMiddlewaresVariablesAreRecorded) {
  EXPECT_THAT(
      middleware_variables({"CYCLONEDDS_URI=a", "HOME=DDS", "ROS_DOMAIN_ID=3", "RMW_IMPLEMENTATION=b"}),
      ElementsAre("CYCLONEDDS_URI=a", "RMW_IMPLEMENTATION=b"));
}

}  // namespace
}  // namespace discobench
