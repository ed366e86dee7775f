#include "common/program/app_options.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>
#include <wordexp.h>

#include <cstring>

#include "common/file.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"

namespace discobench {
namespace {

std::vector<std::string> shell_words(const std::string& command) {
  // wordexp refuses braces outside of quotes, so the placeholders' pass under other names.
  std::string hidden = command;
  for (const std::string name : app_placeholders) {
    hidden = replace_all(std::move(hidden), "{" + name + "}", "\1" + name + "\2");
  }
  wordexp_t expanded{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  if (const int fault = wordexp(hidden.c_str(), &expanded, WRDE_NOCMD | WRDE_UNDEF); fault != 0) {
    const std::string placeholders =
        "{" + join({app_placeholders.begin(), app_placeholders.end()}, "}, {") + "}";
    throw bad_input(
        {"--app"},
        quote(command) + (fault == WRDE_SYNTAX   ? " has a quote that is not closed"
                          : fault == WRDE_BADVAL ? " has a variable that is not set"
                                                 : " has an unknown placeholder, or needs a shell"),
        "the placeholders are " + placeholders + "; for pipes and the like, use sh -c '...'");
  }
  std::vector<std::string> words;
  for (const char* word : std::span(expanded.we_wordv, expanded.we_wordc)) {
    words.push_back(replace_all(replace_all(word, "\1", "{"), "\2", "}"));
  }
  wordfree(&expanded);
  return words;
}

/// A script is not.
bool is_linked_statically(const std::filesystem::path& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  ElfW(Ehdr) header{};
  if (pread(file.get(), &header, sizeof header, 0) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return false;
  }
  for (std::size_t place = 0; place < header.e_phnum; ++place) {
    ElfW(Phdr) segment{};
    const auto at = static_cast<off_t>(header.e_phoff + (place * header.e_phentsize));
    if (pread(file.get(), &segment, sizeof segment, at) > 0 && segment.p_type == PT_INTERP) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::map<std::string, std::string> parse_apps(const std::vector<std::string>& options) {
  std::map<std::string, std::string> commands;
  for (const std::string& option : options) {
    const auto equals = option.find('=');
    const std::string name = option.substr(0, equals);
    if (equals == std::string::npos || name.empty() || name != printable(name) ||
        name.find_first_of(":,/ ") != std::string::npos || trim(option.substr(equals + 1)).empty()) {
      throw bad_input({"--app"}, quote(option) + " is not NAME=COMMAND",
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
  const auto first = std::ranges::find_if_not(words, [](const std::string& word) {
    return word.find('=') != std::string::npos && word.find('=') < word.find('/');
  });
  if (first == words.end()) {
    throw bad_input({"--app"}, quote(command) + " names no program", "add one");
  }
  const std::filesystem::path program =
      first->find('/') == std::string::npos ? find_program(*first) : std::filesystem::path(*first);
  if (const bool runnable = access(program.c_str(), X_OK) == 0;
      !runnable || std::filesystem::is_directory(program)) {
    throw bad_input({"--app"}, "cannot run " + quote(*first) + ": " + errno_text(runnable ? EISDIR : errno),
                    "give the program's path, or put its folder in PATH");
  }
  if (is_linked_statically(program)) {
    throw bad_input({"--app"}, quote(*first) + " is linked statically, so the wire tap cannot reach it",
                    "link it with the shared C library, or capture it and use `discobench analyze`");
  }
  return {{words.begin(), first}, std::filesystem::absolute(program), {first + 1, words.end()}};
}

}  // namespace discobench
