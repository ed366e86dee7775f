// Agents that the manager starts itself, in a shell on each host, with throw-away credentials.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/program/process.hpp"
#include "manager/lab/credentials.hpp"
#include "manager/lab/remote/remote.hpp"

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

/// What a command on this machine prints. Throws, with its complaint, if it fails.
std::string output_of(const CommandLine& command);

/// What all the started agents of a lab have in common.
class Supplies {
 public:
  /// Throws bad input for a wrong --testapp or --testapp-env.
  explicit Supplies(const LabOptions& given);

  /// A program of this machine's, which is read once however many hosts need it.
  const std::string& bytes_of(const std::filesystem::path& program);

  const LabOptions options;
  const std::map<std::string, std::string> testapps;  // Paths by name
  const LabAuthority authority;
  const Contact contact;

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, std::string> programs_;
};

class StartedAgent : public AgentSource {
 public:
  /// `programs` is the folder that discobench is installed in there; if it is empty, PATH is searched.
  StartedAgent(std::string name, std::string programs, std::shared_ptr<Supplies> supplies)
      : name_(std::move(name)), programs_(std::move(programs)), supplies_(std::move(supplies)) {}

  AgentClient obtain(const Reserve& reserve) final;
  void dismiss() override;

 protected:
  [[nodiscard]] virtual std::unique_ptr<Shell> open_shell() const = 0;
  /// Where the agent listens. `login_address` is the host's end of an SSH connection, if there is one.
  [[nodiscard]] virtual std::string listen_address(const std::string& login_address) const = 0;
  virtual AgentClient connect(const std::string& listen_address, unsigned port) = 0;
  /// What to do about a shell that ended with these words, or an agent that cannot be reached.
  [[nodiscard]] virtual std::string hint_for(const std::string& cause) const = 0;

  [[nodiscard]] AgentClient client_for(const std::string& target) const;
  [[nodiscard]] const LabOptions& options() const { return supplies_->options; }
  /// For a step of starting, which may include a login and the loading of programs.
  [[nodiscard]] Clock::duration step_patience() const;

 private:
  AgentClient start();
  std::string find_or_copy_agent(const Shell::Answers& host);
  std::string find_or_copy_testapp(const std::string& name, const std::string& path,
                                   const Shell::Answers& host);
  std::string copy(const std::filesystem::path& program, const std::string& as, const Shell::Answers& host);
  void inspect(const std::string& agent);

  std::string name_;
  std::string programs_;
  std::shared_ptr<Supplies> supplies_;
  std::unique_ptr<Shell> shell_;
};

}  // namespace discobench
