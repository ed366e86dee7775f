// Where the values of a JSON5 file stand, which Zenoh's own reader does not tell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace discobench::zenoh {

/// A number, a string, a word or a whole list.
struct Json5Value {
  std::vector<std::string_view> keys;  // From the top, as they are written
  std::string_view text;
  unsigned line = 0;

  /// "transport/link/tx/lease".
  [[nodiscard]] std::string path() const;
  /// A file with nothing but this value.
  [[nodiscard]] std::string as_document() const;
};

/// The text's syntax must be right.
std::vector<Json5Value> values_in_json5(std::string_view text);

}  // namespace discobench::zenoh
