// YAML as a plain tree that knows its lines, within limits that keep a hostile file cheap to refuse.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/error.hpp"

namespace discobench {

struct YamlNode {
  enum class Kind : std::uint8_t { scalar, list, map };

  Kind kind = Kind::scalar;
  Origin origin;
  std::string text;  // Of a scalar; empty for null
  std::vector<YamlNode> children;

  // Of a map's child. A map has no two children with one key, and its merge keys are resolved.
  std::string key;
  unsigned key_line = 0;
  bool after_bare_comma = false;  // Of a scalar: no space is between them, as in 2,500

  [[nodiscard]] Origin key_origin() const { return {origin.source, key_line}; }
  /// Nothing, `{}` or `[]`.
  [[nodiscard]] bool empty() const { return text.empty() && children.empty(); }
};

/// One document; an empty one is an empty scalar. Throws bad input at `source`. So does a key that is given
/// twice, unless there are `warnings` to say that the last one counts.
YamlNode parse_yaml(const std::string& text, const std::string& source,
                    std::vector<std::string>* warnings = nullptr);

/// A value from the command line, where the shell has done the quoting: only a list or a map is YAML. Its
/// nodes have no lines.
YamlNode parse_flag_value(std::string_view text, const std::string& source);

}  // namespace discobench
