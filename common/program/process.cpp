#include "common/program/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <tuple>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// All that the child needs between vfork and exec, where it may not allocate.
struct Child {
  const Launch* launch;
  char* const* arguments;
  char* const* environment;
  const std::vector<Descriptor>* descriptors;
  int errors;
  pid_t parent;
};

[[noreturn]] void become(const Child& child) {
  bool good = setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, child.launch->orphan_signal) == 0 &&
              getppid() == child.parent;
  int next = 0;
  for (const Descriptor& descriptor : *child.descriptors) {
    good = good && dup2(descriptor.get(), next++) >= 0;
  }
  // Descriptors that a library opened without O_CLOEXEC. Kernels before 5.11 refuse, and they leak.
  syscall(SYS_close_range, next, ~0U, CLOSE_RANGE_CLOEXEC);
  if (child.launch->niceness > 0) {
    std::ignore = nice(child.launch->niceness);  // Lowering a priority needs no right
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (good && (child.launch->folder.empty() || chdir(child.launch->folder.c_str()) == 0)) {
    execve(child.arguments[0], child.arguments, child.environment);
  }
  const int number = errno;
  [[maybe_unused]] const ssize_t ignored = write(child.errors, &number, sizeof number);
  _exit(127);
}

/// vfork, because copying the page tables of a large parent thousands of times is slow, and
/// posix_spawn cannot set the parent-death signal.
[[gnu::noinline]] pid_t start(const Child& child) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) {
    become(child);
  }
  return pid;
}

}  // namespace

Process::Process(const Launch& launch) {
  std::vector<std::string> arguments{launch.program.string()};
  arguments.insert(arguments.end(), launch.arguments.begin(), launch.arguments.end());
  std::vector<std::string> environment = launch.environment;
  std::vector<int> wanted = launch.descriptors;
  wanted.resize(std::max<std::size_t>(wanted.size(), 3), -1);

  // Copies above the child's range, so that placing one cannot overwrite another.
  const auto above = [&](int fd) {
    return Descriptor(checked(fcntl(fd, F_DUPFD_CLOEXEC, wanted.size()), "copy a descriptor"));
  };
  const Descriptor null(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
  std::vector<Descriptor> descriptors;
  descriptors.reserve(wanted.size());
  for (const int fd : wanted) {
    descriptors.push_back(above(fd < 0 ? null.get() : fd));
  }
  Pipe errors = make_pipe();
  errors.write = above(errors.write.get());

  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  pid_ = checked(start({&launch, argv.data(), envp.data(), &descriptors, errors.write.get(), getpid()}),
                 "start " + arguments[0]);
  errors.write.close();
  int number = 0;
  if (const std::string reported = read_all(errors.read.get()); reported.size() == sizeof number) {
    std::memcpy(&number, reported.data(), sizeof number);
    kill();
    throw failure("cannot start " + arguments[0] + ": " + errno_text(number));
  }
  if (launch.first_to_be_killed) {
    // Only now: until the exec, the child shared its memory with us. Raising the score needs no right.
    const Descriptor score(
        open(("/proc/" + std::to_string(pid_) + "/oom_score_adj").c_str(), O_WRONLY | O_CLOEXEC));
    std::ignore = write(score.get(), "1000", 4);
  }
}

Process::Process(Process&& other) noexcept : pid_(std::exchange(other.pid_, 0)), status_(other.status_) {}

Process& Process::operator=(Process&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(status_, other.status_);
  return *this;
}

Process::~Process() {
  if (pid_ > 0) {
    kill();
  }
}

void Process::signal(int number) const {
  if (pid_ > 0 && !status_) {  // Once it is reaped, its id may be someone else's
    ::kill(-pid_, number);
    ::kill(pid_, number);  // In case it has left the group
  }
}

std::optional<int> Process::wait_for(Clock::duration patience) {
  const auto deadline = Clock::now() + patience;
  while (!status_) {
    siginfo_t ended{};
    if (waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0) {
      kill();
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return status_;
}

int Process::kill() {
  if (!status_) {
    signal(SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    status_ = status;
  }
  return *status_;
}

std::string describe_exit(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const int number = WTERMSIG(wait_status);
    const char* name = sigdescr_np(number);
    return "was killed by signal " + std::to_string(number) + " (" + (name != nullptr ? name : "?") + ")";
  }
  return "exited with status " + std::to_string(WEXITSTATUS(wait_status));
}

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  return variables;
}

std::filesystem::path find_program(const std::string& name) {
  const char* path = secure_getenv("PATH");
  const std::string folders = std::string(path != nullptr ? path : "") + ":/usr/bin:/bin:/usr/sbin:/sbin";
  for (const std::string& folder : split(folders, ':')) {
    std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (!folder.empty() && access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return {};
}

}  // namespace discobench
