// Text files as people save them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/error.hpp"

namespace discobench {

/// As UTF-8 with LF line ends and no byte-order mark, from UTF-8 or from the encoding that its mark
/// names. What is in neither becomes U+FFFD, which does no harm in a comment: see `require_decoded`. Throws
/// bad input, at `file`, if it is not text.
std::string decode_text(std::string_view bytes, const std::filesystem::path& file);

/// A file that the user named at `named_at`, decoded. Any fault is bad input.
std::string read_user_file(const std::filesystem::path& path, const Origin& named_at = {},
                           std::size_t most_mebibytes = 1);

}  // namespace discobench
