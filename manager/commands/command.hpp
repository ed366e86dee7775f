// The subcommands of `discobench`. Each declares its options, and gives what to do once they are parsed.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include <CLI/CLI.hpp>
#include <ranges>
#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {

using Action = std::function<ExitStatus()>;

/// Defining one of these in a file of this folder adds a subcommand.
struct Command {
  using Declare = Action (*)(CLI::App&);

  Command(const char* name, Declare declare) noexcept { all().emplace(name, declare); }

  static std::map<std::string, Declare>& all() {
    static std::map<std::string, Declare> commands;
    return commands;
  }
};

/// A flag that may be given many times, with one value each.
inline void add_repeatable(CLI::App& command, const char* flag, std::vector<std::string>& values,
                           const char* form, const char* help) {
  command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

/// So that a slip cannot replace results.db, a capture, or another file that is being read. Throws bad input.
inline void check_output_name(const std::string& flag, const std::filesystem::path& file,
                              const std::vector<std::string>& extensions, const std::string& kind) {
  if (std::ranges::count(extensions, lower_case(file.extension().string())) == 0) {
    throw bad_input({flag}, quote(file.string()) + " is not " + kind + " file's name",
                    "end it in " + extensions.front());
  }
  if (file.has_parent_path() && !std::filesystem::is_directory(file.parent_path())) {
    throw bad_input({flag}, "there is no folder " + quote(file.parent_path().string()), "make it first");
  }
}

/// What a flag's word stands for. Throws bad input.
template <typename Meaning>
Meaning choose(const std::string& flag, const std::string& word,
               const std::map<std::string, Meaning>& choices) {
  if (!choices.contains(fold(word))) {
    const auto words = std::views::keys(choices);
    throw bad_input({flag}, "unknown value " + quote(word), suggestion(word, {words.begin(), words.end()}));
  }
  return choices.at(fold(word));
}

}  // namespace discobench
