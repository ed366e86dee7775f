#include "common/error.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "common/text.hpp"

namespace discobench {

Error::Error(ExitStatus status, const std::string& cause, std::string hint, Origin origin)
    : std::runtime_error(cause), status_(status), hint_(std::move(hint)), origin_(std::move(origin)) {}

std::string Error::located_cause() const {
  if (origin_.source.empty()) {
    return what();
  }
  const std::string line = origin_.line == 0 ? "" : ":" + std::to_string(origin_.line);
  return origin_.source + line + ": " + what();
}

Error bad_input(const std::string& cause, std::string hint) {
  return {ExitStatus::bad_input, cause, std::move(hint)};
}

Error bad_input(Origin origin, const std::string& cause, std::string hint) {
  return {ExitStatus::bad_input, cause, std::move(hint), std::move(origin)};
}

void require_decoded(std::string_view value, const Origin& origin) {
  if (value.find("\uFFFD") != std::string_view::npos) {
    throw bad_input(origin, "a value here has a character that is not in UTF-8", "save the file as UTF-8");
  }
}

Error failure(const std::string& cause, std::string hint) {
  return {ExitStatus::failure, cause, std::move(hint)};
}

std::string errno_text(int number) {
  return std::generic_category().message(number);
}

Error system_failure(const std::string& action) {
  const int number = errno;
  return failure("cannot " + action + ": " + errno_text(number));
}

int guarded_main(const std::function<ExitStatus()>& body) noexcept {
  try {
    return static_cast<int>(body());
  } catch (const Error& error) {
    std::fprintf(stderr, "error: %s\n", printable(error.located_cause()).c_str());
    if (!error.hint().empty()) {
      std::fprintf(stderr, " hint: %s\n", printable(error.hint()).c_str());
    }
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", printable(error.what()).c_str());
    return static_cast<int>(ExitStatus::failure);
  }
}

}  // namespace discobench
