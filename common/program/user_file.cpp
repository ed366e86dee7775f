#include "common/program/user_file.hpp"

#include <fcntl.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {

std::string decode_text(std::string_view bytes, const std::filesystem::path& file) {
  const auto size = static_cast<std::int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  std::string text;
  // Without a mark there is no name, and ICU's default on Linux is UTF-8 in every locale.
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): both calls are given the size
  icu::UnicodeString(bytes.data(), size, ucnv_detectUnicodeSignature(bytes.data(), size, nullptr, &status))
      .toUTF8String(text);
  if (text.find('\0') != std::string::npos) {
    throw bad_input({file.string()}, "this is not a text file",
                    file.extension().string().starts_with(".pcap")
                        ? "`discobench analyze --campaign` makes a campaign and a topology of a capture"
                        : "save it as plain text, in UTF-8");
  }
  return replace_all(replace_all(replace_all(std::move(text), "\uFEFF", ""), "\r\n", "\n"), "\r", "\n");
}

std::string read_user_file(const std::filesystem::path& path, const Origin& named_at,
                           std::size_t most_mebibytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || std::filesystem::is_directory(path)) {
    const int number = file ? EISDIR : errno;
    throw bad_input(named_at, "cannot read " + quote(path.string()) + ": " + errno_text(number),
                    "check the path and its permissions");
  }
  const std::string bytes = read_all(file.get(), most_mebibytes << 20U);
  if (bytes.size() > most_mebibytes << 20U) {
    throw bad_input({path.string()},
                    "the file is larger than the limit of " + std::to_string(most_mebibytes) + " MiB",
                    "is it the right file?");
  }
  return decode_text(bytes, path);
}

}  // namespace discobench
