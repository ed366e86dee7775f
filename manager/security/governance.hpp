// DDS Security governance files, as people write them and as the libraries need them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/error.hpp"

namespace discobench {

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

}  // namespace discobench
