// The values of the `security` key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "common/error.hpp"
#include "manager/campaign/campaign.hpp"

namespace discobench {

// DDS Security governance files, as people write them and as the libraries need them.

/// Cyclone DDS refuses a governance file that names a higher one.
inline constexpr std::uint32_t max_domain_id = 230;

struct Governance {
  std::string xml;                             // Complete, in the schema's order and spelling
  std::vector<std::string> mended;             // How it differs from what was written
  std::vector<std::uint32_t> domains;          // Those of its first rule, ascending
  std::vector<std::string> topic_expressions;  // Of its first rule
  Origin topic_rules;
};

/// Throws bad input, with the line, for what cannot be mended without a guess.
Governance read_governance(const std::string& text, const std::string& source);

/// The files of governance/, built into the program.
std::string_view built_in_governance(std::string_view file_name);

struct SecurityLevel {
  std::string name;                      // As exports spell it
  std::optional<Governance> governance;  // Present if the security plugins are used
  v1::Protection protection = v1::PROTECTION_NONE;

  /// The domains that a run may use.
  [[nodiscard]] std::vector<std::uint32_t> domains() const;
  /// Throws bad input unless the governance has a rule for this topic.
  void check_topic(const std::string& topic) const;
  /// The same for each of this many numbered topics.
  void check_topics(std::uint32_t topics) const;
};

/// A level by name, or the user's governance file, either with "+psk". Throws bad input.
SecurityLevel read_security_level(const PointRequest& request);

}  // namespace discobench
