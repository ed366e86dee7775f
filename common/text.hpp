#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace discobench {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// A word as it is compared: lower case, with '-' for '_', spaces and typographic dashes.
std::string fold(std::string_view word);

/// The candidate that `word` most likely is a slip for, or nothing if none is near.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "did you mean 'x'?" if a candidate is near, and otherwise the list of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// 'text' for a message, cut short if it is long.
std::string quote(std::string_view text);

/// As one word of a shell's command, with quotes only if it needs them.
std::string shell_quoted(const std::string& text);

/// The first few, and "and N more".
std::string abridged_list(std::vector<std::string> parts, std::size_t most, std::string_view separator);

/// "1 run", "2 runs".
std::string count_of(std::size_t count, std::string_view noun);

/// Valid UTF-8 without control characters, tabs and line feeds apart: safe for terminals and messages.
std::string printable(std::string_view bytes);

}  // namespace discobench
