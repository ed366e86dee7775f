// A shell on a host of a real lab.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/program/process.hpp"

namespace discobench {

/// The program, which is looked for in PATH, and its arguments.
using CommandLine = std::vector<std::string>;

/// The command ended, or fell silent. The cause is the last that it said.
class ShellLost : public Error {
 public:
  using Error::Error;
};

/// A POSIX shell on a host, at the far end of a command such as `ssh node1 sh`, with the functions of
/// host.sh. It ends when its input closes, which the manager's end brings about however it comes.
class Shell {
 public:
  /// What a function said, by the first word of each line.
  using Answers = std::multimap<std::string, std::string>;

  /// `patience` is for each step, not for them all.
  Shell(const CommandLine& command, std::vector<std::string> environment, Clock::duration patience);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  /// Gives the shell a few seconds from `close` to clear up, and then kills the command.
  ~Shell();

  /// Calls a function, and listens until it returns or says the word `until`.
  Answers call(const CommandLine& words, const std::string& until = "done");
  /// Makes a program on the host.
  void copy(const std::string& bytes, const std::string& path);
  void close();

 private:
  void send(std::string_view bytes);
  Answers listen(const std::string& until);
  void await(const Descriptor& pipe, short events);
  [[noreturn]] void fail(const std::string& otherwise);

  std::string program_;
  Clock::duration patience_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_ = memory_file();
  std::string unread_;
  std::optional<Process> process_;
  std::optional<Clock::time_point> closed_;
};

/// The first thing that was said after this word; empty if there is none.
std::string first_of(const Shell::Answers& answers, const std::string& word);

struct CommandOptions {
  std::string input;
  Clock::duration patience = std::chrono::minutes(2);
  bool interruptible = true;
};

/// What a command on this machine prints. Throws, with its complaint, if it fails.
std::string output_of(const CommandLine& command, const CommandOptions& options = {});

}  // namespace discobench
