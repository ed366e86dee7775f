#include "common/program/user_file.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <set>

#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {

constexpr std::size_t max_user_file_bytes = 1 << 20;

std::string decode_text(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  // A few lines are too little to choose among all the code pages by.
  const std::set<std::string_view> wanted{"UTF-8", "UTF-16LE", "UTF-16BE", "ISO-8859-1"};
  const icu::LocalUEnumerationPointer known(ucsdet_getAllDetectableCharsets(detector.getAlias(), &status));
  while (const char* name = uenum_next(known.getAlias(), nullptr, &status)) {
    ucsdet_setDetectableCharset(detector.getAlias(), name, static_cast<UBool>(wanted.contains(name)),
                                &status);
  }
  // Its statistics need a fair sample. It is sure of UTF-8 only from the fourth character outside ASCII, and
  // it rates Latin-1 by common words, of which a list of addresses has none.
  const std::string sample =
      fmt::format("{0}{1}{0}{0}{0}", bytes, fmt::join(std::vector<std::string_view>(40, " the and "), ""));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  const char* encoding = ucsdet_getName(ucsdet_detect(detector.getAlias(), &status), &status);
  std::string text;
  icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), encoding).toUTF8String(text);
  return replace_all(replace_all(replace_all(std::move(text), "\uFEFF", ""), "\r\n", "\n"), "\r", "\n");
}

std::string read_user_file(const std::filesystem::path& path, const Origin& named_at) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || std::filesystem::is_directory(path)) {
    const int number = file ? EISDIR : errno;
    throw bad_input(named_at, "cannot read " + quote(path.string()) + ": " + errno_text(number),
                    "check the path and its permissions");
  }
  const std::string bytes = read_all(file.get(), max_user_file_bytes);
  if (bytes.size() > max_user_file_bytes) {
    throw bad_input({path.string()}, "the file is larger than the limit of 1 MiB", "is it the right file?");
  }
  std::string text = decode_text(bytes);
  if (text.find('\0') != std::string::npos) {
    throw bad_input({path.string()}, "this is not a text file",
                    path.extension().string().starts_with(".pcap")
                        ? "`discobench analyze --topology` makes a topology of a capture"
                        : "save it as plain text");
  }
  return text;
}

}  // namespace discobench
