#include "testapp/zenoh/json5.hpp"

#include <algorithm>

namespace discobench::zenoh {
namespace {

class Json5Tokens {
 public:
  explicit Json5Tokens(std::string_view text) : rest_(text) {}

  /// Passes over spaces, commas, colons and comments. Empty at the end.
  std::string_view next() {
    for (take(rest_.find_first_not_of(" \t\r\n,:")); rest_.starts_with('/');
         take(rest_.find_first_not_of(" \t\r\n,:"))) {
      const std::string_view close = rest_.starts_with("/*") ? "*/" : "\n";
      take(std::min(rest_.find(close, 2), rest_.size()) + close.size());
    }
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      return take(std::max<std::size_t>(1, rest_.find_first_of(" \t\r\n,:{}[]/")));
    }
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) {
      end += rest_[end] == '\\' ? 2 : 1;
    }
    return take(end + 1);
  }

  /// The value that begins with this token: all of it if that opens a list.
  std::string_view whole(std::string_view first) {
    std::string_view last = first;
    for (int depth = first == "[" ? 1 : 0; depth > 0 && !last.empty();) {
      last = next();
      depth += static_cast<int>(last == "[") - static_cast<int>(last == "]");
    }
    return {first.begin(), last.end()};
  }

  unsigned line = 1;

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line += static_cast<unsigned>(std::ranges::count(taken, '\n'));
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

std::string Json5Value::path() const {
  std::string joined;
  for (const std::string_view key : keys) {
    joined.append(joined.empty() ? "" : "/").append(key);
  }
  std::erase_if(joined, [](char c) { return c == '"' || c == '\''; });
  return joined;
}

std::string Json5Value::as_document() const {
  std::string document;
  for (const std::string_view key : keys) {
    document.append("{").append(key).append(":");
  }
  return document.append(text).append(keys.size(), '}');
}

std::vector<Json5Value> values_in_json5(std::string_view text) {
  constexpr std::size_t deepest = 16;  // Twice as deep as any of Zenoh's settings
  std::vector<Json5Value> values;
  std::vector<std::string_view> keys;
  Json5Tokens tokens(text);
  tokens.next();
  for (std::string_view key = tokens.next(); !key.empty() && keys.size() < deepest; key = tokens.next()) {
    if (key == "}") {
      keys.resize(std::max<std::size_t>(1, keys.size()) - 1);
      continue;
    }
    keys.push_back(key);
    if (const std::string_view first = tokens.next(); first != "{") {
      const unsigned line = tokens.line;
      values.push_back({keys, tokens.whole(first), line});
      keys.pop_back();
    }
  }
  return values;
}

}  // namespace discobench::zenoh
