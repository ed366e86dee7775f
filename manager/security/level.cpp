#include "manager/security/level.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "common/file.hpp"
#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "proto/counters.hpp"

namespace discobench {

std::vector<std::uint32_t> SecurityLevel::domains() const {
  if (governance) {
    return governance->domains;
  }
  std::vector<std::uint32_t> all(max_domain_id + 1);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void SecurityLevel::check_topic(const std::string& topic) const {
  const auto covers = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), topic.c_str(), 0) == 0;
  };
  if (governance && std::ranges::none_of(governance->topic_expressions, covers)) {
    throw bad_input(governance->topic_rules, "no <topic_rule> covers the topic " + quote(topic),
                    "add a rule with <topic_expression>*</topic_expression>");
  }
}

void SecurityLevel::check_topics(std::uint32_t topics) const {
  const bool all_covered = !governance || std::ranges::count(governance->topic_expressions, "*") > 0;
  for (std::uint32_t topic = 0; !all_covered && topic < topics; ++topic) {
    check_topic(topic_name(topic));
  }
}

SecurityLevel read_security_level(const PointRequest& request) {
  const std::map<std::string, v1::Protection> without_plugins{{"none", v1::PROTECTION_NONE},
                                                              {"hmac-only", v1::PROTECTION_HMAC},
                                                              {"psk-aes128", v1::PROTECTION_AES128},
                                                              {"psk-aes256", v1::PROTECTION_AES256}};
  std::string base = request.settings.security();
  const auto plus = base.rfind('+');
  const bool keyed = plus != std::string::npos && fold(base.substr(plus + 1)) == "psk";
  base = keyed ? std::string(trim(base.substr(0, plus))) : base;
  const std::string word = fold(base) == "no-protection" ? "authentication-only" : fold(base);

  if (const auto found = without_plugins.find(word); found != without_plugins.end()) {
    if (keyed) {
      throw bad_input(request.origin("security"), "security: +psk goes only with a level that authenticates",
                      "for a pre-shared key alone, use psk-aes256");
    }
    return {word, std::nullopt, found->second};
  }
  const std::string suffix = keyed ? "+psk" : "";
  const v1::Protection protection = keyed ? v1::PROTECTION_AES256 : v1::PROTECTION_NONE;
  if (const std::string_view text = built_in_governance(word + ".xml"); !text.empty()) {
    return {word + suffix, read_governance(std::string(text), word), protection};
  }
  const std::filesystem::path file = request.locate("security", base);
  if (std::error_code ignored; !std::filesystem::exists(file, ignored) && !file.has_extension()) {
    throw bad_input(
        request.origin("security"), "security: " + quote(base) + " is neither a level nor a governance file",
        suggestion(base,
                   {"none", "authentication-only", "secure-discovery", "secure-discovery-sign", "rtps-sign",
                    "rtps-encrypt", "rtps-sign-origin-data-encrypt", "rtps-sign-submessage-encrypt",
                    "rtps-sign-submessage-origin-data-encrypt", "hmac-only", "psk-aes128", "psk-aes256"}));
  }
  return {base + suffix, read_governance(read_user_file(file, request.origin("security")), file.string()),
          protection};
}

}  // namespace discobench
