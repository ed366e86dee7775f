// The values of the `security` key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "manager/campaign/request.hpp"
#include "manager/security/governance.hpp"

namespace discobench {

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
