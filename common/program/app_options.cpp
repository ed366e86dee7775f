#include "common/program/app_options.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "common/file.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"

namespace discobench {
namespace {

/// `hidden` has no braces of known placeholders. No message quotes a command, which may hold a password.
Error unreadable(const std::string& hidden, int fault) {
  const auto refusal = [&](const std::string& cause, const std::string& hint) {
    return bad_input({"--app"}, "the command " + cause, hint);
  };
  if (fault == WRDE_SYNTAX) {
    return refusal("has a quote that is not closed", "close it");
  }
  if (fault == WRDE_BADVAL) {
    return refusal(
        "has a $VARIABLE that is not set",
        "those of a participant exist only once it runs: use a placeholder such as {domain}, or sh -c '...' "
        "with single quotes");
  }
  if (const std::size_t open = hidden.find('{');
      open != std::string::npos && hidden.find('}', open) != std::string::npos) {
    const std::string name = hidden.substr(open + 1, hidden.find('}', open) - open - 1);
    const std::vector<std::string> known(app_placeholders.begin(), app_placeholders.end());
    return refusal("has braces that are no placeholder, outside of quotes", suggestion(name, known));
  }
  return refusal("needs a shell, for a pipe, a redirection or the like",
                 "use sh -c '...'; what the program prints goes to its host's log");
}

std::vector<std::string> shell_words(const std::string& command) {
  // wordexp refuses braces outside of quotes, so the placeholders' pass under other names.
  std::string hidden = command;
  for (const std::string name : app_placeholders) {
    hidden = replace_all(std::move(hidden), "{" + name + "}", "\1" + name + "\2");
  }
  wordexp_t expanded{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  if (const int fault = wordexp(hidden.c_str(), &expanded, WRDE_NOCMD | WRDE_UNDEF); fault != 0) {
    throw unreadable(hidden, fault);
  }
  std::vector<std::string> words;
  for (const char* word : std::span(expanded.we_wordv, expanded.we_wordc)) {
    words.push_back(replace_all(replace_all(word, "\1", "{"), "\2", "}"));
  }
  wordfree(&expanded);
  return words;
}

/// Why the kernel could not run it, or the tap not reach it, and what to do; nothing if all is well.
std::optional<std::pair<std::string, std::string>> fault_in(const std::filesystem::path& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string start = file ? read_all(file.get(), sizeof(ElfW(Ehdr))) : "#!";
  if (start.starts_with("#!")) {
    return start.substr(0, start.find('\n')).ends_with('\r')
               ? std::optional(std::pair("has Windows line endings", "save it with those of Unix"))
               : std::nullopt;
  }
  ElfW(Ehdr) header{};
  if (!start.starts_with(ELFMAG) || start.size() < sizeof header) {
    return std::pair("is neither a program nor a script", "begin a script with a line such as #!/bin/sh");
  }
  std::memcpy(&header, start.data(), sizeof header);
  for (std::size_t place = 0; place < header.e_phnum; ++place) {
    ElfW(Phdr) segment{};
    const auto at = static_cast<off_t>(header.e_phoff + (place * header.e_phentsize));
    if (pread(file.get(), &segment, sizeof segment, at) > 0 && segment.p_type == PT_INTERP) {
      return std::nullopt;
    }
  }
  return std::pair("is linked statically, so the wire tap cannot reach it",
                   "link it with the shared C library, or capture it and use `discobench analyze`");
}

}  // namespace

std::map<std::string, std::string> parse_apps(const std::vector<std::string>& options) {
  std::map<std::string, std::string> commands;
  for (const std::string& option : options) {
    const auto equals = option.find('=');
    const std::string name = option.substr(0, equals);
    if (equals == std::string::npos || name.empty() || name != printable(name) ||
        name.find_first_of(":,/ ") != std::string::npos || trim(option.substr(equals + 1)).empty()) {
      throw bad_input({"--app"}, "its value is not NAME=COMMAND",
                      "write it as 'perf=ddsperf -i {domain} sub', with no : , / or space in the name");
    }
    if (!commands.emplace(name, option.substr(equals + 1)).second ||
        std::filesystem::exists(program_folder() / ("discobench-testapp-" + name))) {
      throw bad_input({"--app"}, "the name " + quote(name) + " is taken", "give each program its own name");
    }
  }
  return commands;
}

AppCommand read_app_command(const std::string& command) {
  const std::vector<std::string> words = shell_words(command);
  const auto is_variable = [](const std::string& word) {
    return word.find('=') != std::string::npos && word.find('=') < word.find('/');
  };
  const auto first = std::ranges::find_if_not(words, is_variable);
  if (first == words.end()) {
    throw bad_input({"--app"}, "the command names no program", "add one");
  }
  const auto path_of = [](const std::string& word) {
    return word.find('/') == std::string::npos ? find_program(word) : std::filesystem::path(word);
  };
  const std::filesystem::path program = path_of(*first);
  // This word is then a variable's value, or a part of one, which no message may show.
  if (const auto next = std::find_if_not(first + 1, words.end(), is_variable);
      !std::filesystem::exists(program) && next != words.end() && access(path_of(*next).c_str(), X_OK) == 0) {
    throw bad_input({"--app"}, "the first word of the command is no program, though a later one is",
                    "write it as 'NAME=VARIABLE=\"VALUE\" PROGRAM ARGUMENT'");
  }
  if (const int number = access(program.c_str(), X_OK) == 0 ? EISDIR : errno;
      number != EISDIR || std::filesystem::is_directory(program)) {
    throw bad_input({"--app"}, "cannot run " + quote(*first) + ": " + errno_text(number),
                    std::filesystem::is_regular_file(program)
                        ? "allow that with `chmod +x`"
                        : "give the program's path, or put its folder in PATH");
  }
  if (const auto fault = fault_in(program)) {
    throw bad_input({"--app"}, quote(*first) + " " + fault->first, fault->second);
  }
  return {{words.begin(), first}, std::filesystem::absolute(program), {first + 1, words.end()}};
}

}  // namespace discobench
