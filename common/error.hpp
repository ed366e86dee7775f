// The one error convention: a cause, a hint and an exit status, turned into text at `main`.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace discobench {

enum class ExitStatus : std::uint8_t {
  success = 0,
  failure = 1,
  bad_input = 2,
  incomplete = 3,
  regression = 4,
  inconclusive = 5,
  interrupted = 130,
};

/// Where the user wrote something: a file and its line, or a flag.
struct Origin {
  std::string source;
  unsigned line = 0;
};

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& cause, std::string hint = {}, Origin origin = {});

  [[nodiscard]] ExitStatus status() const { return status_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }
  [[nodiscard]] const Origin& origin() const { return origin_; }
  /// "file:line: cause", or as much of that as is known.
  [[nodiscard]] std::string located_cause() const;

 private:
  ExitStatus status_;
  std::string hint_;
  Origin origin_;
};

/// Bad input in a campaign key, from code that does not know where the user wrote it.
struct BadKey : Error {
  BadKey(const std::string& name, const std::string& cause, std::string remedy)
      : Error(ExitStatus::bad_input, name + ": " + cause, std::move(remedy)), key(name) {}

  std::string key;
};

Error bad_input(const std::string& cause, std::string hint = {});
Error bad_input(Origin origin, const std::string& cause, std::string hint = {});
Error failure(const std::string& cause, std::string hint = {});
/// A failure that ends in the text of errno: "cannot <action>: <errno>".
Error system_failure(const std::string& action);
std::string errno_text(int number);

/// Throws bad input if a value from a user's file lost a character in decoding.
void require_decoded(std::string_view value, const Origin& origin);

/// Runs a program's body, and prints any error that leaves it.
int guarded_main(const std::function<ExitStatus()>& body) noexcept;

}  // namespace discobench
