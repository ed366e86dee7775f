#include "manager/lab/remote/shell.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/file.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {

/// host.sh, built into the program.
std::string_view built_in_script(std::string_view file_name);

namespace {

using namespace std::chrono_literals;

constexpr std::string_view mark = "discobench: ";
constexpr auto end_patience = 5s;
constexpr std::size_t max_unread_bytes = 1 << 20;

Launch launch_of(const CommandLine& command, std::vector<std::string> environment,
                 std::vector<int> descriptors) {
  const std::filesystem::path program = find_program(command.front());
  if (program.empty()) {
    throw failure("the program `" + command.front() + "` is missing",
                  "install it, or add its folder to PATH");
  }
  // No signal when the starting thread ends: that is one of those that start the hosts.
  return {.program = program,
          .arguments = {command.begin() + 1, command.end()},
          .environment = std::move(environment),
          .descriptors = std::move(descriptors),
          .orphan_signal = 0};
}

/// Opened anew, which leaves the writer's position alone.
std::string contents_of(const Descriptor& file) {
  return read_if_present("/proc/self/fd/" + std::to_string(file.get()));
}

std::string last_words(const Descriptor& errors) {
  constexpr std::size_t max_lines = 3;
  std::vector<std::string> lines;
  for (const std::string& line : split(contents_of(errors), '\n')) {
    if (!trim(line).empty()) {
      lines.push_back(printable(trim(line).substr(0, 600)));
    }
  }
  return join({lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), max_lines)), lines.end()},
              " ");
}

}  // namespace

Shell::Shell(const CommandLine& command, std::vector<std::string> environment, Clock::duration patience)
    : program_(command.front()), patience_(patience) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  process_.emplace(
      launch_of(command, std::move(environment), {input.read.get(), output.write.get(), errors_.get()}));
  input_ = std::move(input.write);
  output_ = std::move(output.read);
  input.read.close();
  output.write.close();
  fcntl(input_.get(), F_SETFL, O_NONBLOCK);
  send(built_in_script("host.sh"));
}

Shell::~Shell() {
  close();
  process_->wait_for(*closed_ + end_patience - Clock::now());
}

void Shell::close() {
  input_.close();
  closed_ = closed_.value_or(Clock::now());
}

Shell::Answers Shell::call(const CommandLine& words, const std::string& until) {
  std::string line;
  for (const std::string& word : words) {
    line += shell_quoted(word) + " ";
  }
  // On one line, so that the shell has read all of it before a function reads what follows.
  send(line + "; say done\n");
  return listen(until);
}

void Shell::copy(const std::string& bytes, const std::string& path) {
  call({"receive", path, std::to_string(bytes.size())}, "go");
  send(bytes);
  listen("done");
}

void Shell::send(std::string_view bytes) {
  while (!bytes.empty()) {
    await(input_, POLLOUT);
    if (const ssize_t size = write(input_.get(), bytes.data(), bytes.size()); size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno != EAGAIN) {
      fail("ended");
    }
  }
}

Shell::Answers Shell::listen(const std::string& until) {
  Answers answers;
  while (!answers.contains(until)) {
    if (const std::size_t end = unread_.find('\n'); end != std::string::npos) {
      const std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      // A login script may print anything, and need not end its line.
      if (const std::size_t at = line.find(mark); at != std::string::npos) {
        const std::string said = line.substr(at + mark.size()) + " ";
        answers.emplace(said.substr(0, said.find(' ')), trim(said.substr(said.find(' '))));
      }
      continue;
    }
    await(output_, POLLIN);
    std::array<char, 4096> buffer{};
    const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
    if (size <= 0 || unread_.size() > max_unread_bytes) {
      fail("ended");
    }
    unread_.append(buffer.data(), size);
  }
  return answers;
}

void Shell::await(const Descriptor& pipe, short events) {
  const auto deadline = Clock::now() + patience_;
  for (pollfd source{pipe.get(), events}; poll(&source, 1, 100) <= 0;) {
    check_interrupt();
    if (Clock::now() > deadline) {
      fail("gave no answer in " + format_seconds(Seconds(patience_).count()));
    }
  }
}

void Shell::fail(const std::string& otherwise) {
  const std::optional<int> status = process_->wait_for(1s);
  const std::string said = last_words(errors_);
  const std::string what = "`" + program_ + "` " + (status ? describe_exit(*status) : otherwise);
  throw ShellLost(ExitStatus::failure, said.empty() ? what : what + ": " + said);
}

std::string first_of(const Shell::Answers& answers, const std::string& word) {
  return answers.contains(word) ? answers.lower_bound(word)->second : "";
}

std::string output_of(const CommandLine& command, const CommandOptions& options) {
  const Descriptor input = memory_file(options.input);
  const Descriptor output = memory_file();
  const Descriptor errors = memory_file();
  Process process(launch_of(command, own_environment(), {input.get(), output.get(), errors.get()}));
  const auto deadline = Clock::now() + options.patience;
  std::optional<int> status;
  while (!(status = process.wait_for(100ms)) && Clock::now() < deadline) {
    if (options.interruptible) {
      check_interrupt();
    }
  }
  if (status != 0) {
    throw failure("`" + command.front() + "` " + (status ? describe_exit(*status) : "did not end") + ": " +
                  last_words(errors));
  }
  return contents_of(output);
}

}  // namespace discobench
