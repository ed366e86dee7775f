#include "manager/plan/access_control.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(AccessControl, ReadsKeyExpressionsAsZenohDoes) {
  for (const char* expression :
       {"**", "*/robot1/depth/**", "0/**/depth/*", "0/robot$*/**/T", "0/robot1/depth/T/**"}) {
    EXPECT_TRUE(includes_key(expression, "0/robot1/depth/T")) << expression;
  }
  for (const char* expression : {"*", "*/depth/**", "0/robot1/depth", "1/**", "0/robot[1]/**"}) {
    EXPECT_FALSE(includes_key(expression, "0/robot1/depth/T")) << expression;
  }
  EXPECT_FALSE(includes_key("**", "@ros2_lv/0/a"));
  EXPECT_FALSE(includes_key("*/0/a", "@ros2_lv/0/a"));
  EXPECT_TRUE(includes_key("@ros2_lv/**", "@ros2_lv/0/a"));
}

/// For a publisher of /depth and /pose, whose subscriptions are in another session.
std::string denial(const std::string& by_default, const std::string& rules, const std::string& subject = "",
                   const std::string& enabled = "true") {
  Plan plan;
  plan.domains.emplace_back();
  v1::Participant& publisher =
      plan.participants.emplace_back(PlannedParticipant{.most_matches = {1, 1}}).participant;
  for (const char* topic : {"rt/depth", "rt/pose"}) {
    v1::Endpoint& endpoint = *publisher.add_endpoints();
    endpoint.set_topic_name(topic);
    endpoint.set_writer(true);
    endpoint.set_matches_expected(1);
  }
  return denied_by_access_control(R"({"access_control": {"enabled": )" + enabled +
                                      R"(, "default_permission": ")" + by_default + R"(", "rules": [)" +
                                      rules + R"(], "subjects": [{"id": "s")" + subject +
                                      R"(}], "policies": [{"rules": ["a", "b"], "subjects": ["s"]}]}})",
                                  0, [&] { return plan; });
}

std::string access_rule(const std::string& id, const std::string& permission, const std::string& message,
                        const std::string& keys, const std::string& flows = "null") {
  return R"({"id": ")" + id + R"(", "permission": ")" + permission + R"(", "messages": [")" + message +
         R"("], "key_exprs": [")" + keys + R"("], "flows": )" + flows + "}";
}

TEST(AccessControl, NamesOnlyWhatIsCertainToBeDenied) {
  const std::string no_depth = access_rule("a", "deny", "declare_subscriber", "*/depth/**", R"(["ingress"])");
  EXPECT_EQ(denial("allow", no_depth), "`access_control` denies subscriptions to the topic /depth");
  EXPECT_EQ(denial("allow", no_depth, "", "false"), "");
  EXPECT_EQ(denial("allow", no_depth, R"(, "usernames": ["guest"])"), "");
  EXPECT_EQ(denial("allow", no_depth, R"(, "interfaces": ["wlan0"])"), "");
  EXPECT_EQ(denial("allow", access_rule("a", "deny", "put", "**")), "");
  EXPECT_EQ(denial("allow", access_rule("in no policy", "deny", "declare_subscriber", "**")), "");
}

TEST(AccessControl, WhatIsDeniedByDefaultNeedsARuleForBothWays) {
  const std::string tokens = access_rule("a", "allow", "liveliness_token", "@ros2_lv/**") + ",";
  EXPECT_THAT(denial("deny", access_rule("a", "allow", "liveliness_token", "**")),
              HasSubstr("liveliness tokens"));
  EXPECT_EQ(denial("deny", tokens + access_rule("b", "allow", "declare_subscriber", "**")), "");
  EXPECT_THAT(denial("deny", tokens + access_rule("b", "allow", "declare_subscriber", "0/depth/**")),
              HasSubstr("the topic /pose"));
  EXPECT_THAT(denial("deny", tokens + access_rule("b", "allow", "declare_subscriber", "**", R"(["egress"])")),
              HasSubstr("the topics /depth, /pose"));
}

}  // namespace
}  // namespace discobench
