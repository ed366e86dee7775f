// discobench-app run FOLDER [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...
// Speaks the test application's protocol for somebody's own program, which it starts with the tap inside.
//
// The agent may kill its child at any time, and the program's children must end too, wherever they have gone.
// So that child only waits. Its own child, the supervisor, stands outside its process group and inherits all
// orphans.
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <thread>

#include "common/file.hpp"
#include "common/processes.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"
#include "proto/participant.hpp"
#include "tap/app/command.hpp"
#include "tap/app/handover.hpp"
#include "tap/clock/libc_function.hpp"
#include "tap/clock/lockstep.hpp"
#include "tap/link/agent_link.hpp"
#include "tap/wire_watch.hpp"

namespace discobench::app {
namespace {

template <typename Plain>
std::string_view bytes_of(std::span<const Plain> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename Plain>
std::string_view bytes_of(const Plain& value) {
  return bytes_of(std::span(&value, 1));
}

[[noreturn]] void end_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    std::raise(WTERMSIG(wait_status));
  }
  _exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 1);
}

/// Each killed child's own children become this process's. A launcher's may have left the process group.
void end_all_descendants(bool of_launcher) {
  for (int round = 0;; ++round) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) {
      return;
    }
    // Mostly they are dying already, and a look through thousands of processes can be spared.
    for (const pid_t process :
         of_launcher || round % 10 == 9 ? numbered_entries("/proc") : std::vector<pid_t>()) {
      if (parent_of(process) == getpid()) {
        kill(process, SIGKILL);
      }
    }
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    constexpr timespec patience{0, 2'000'000};
    in_libc<"sigtimedwait">(sigtimedwait)(&ended, nullptr, &patience);  // In real time: the lab may have gone
  }
}

/// Out of the way of the fixed numbers.
Descriptor moved_up(const Descriptor& descriptor) {
  return Descriptor(
      checked(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, tap_library_fd + 1), "copy a descriptor"));
}

class Supervisor {
 public:
  /// `parent_gone` ends when the agent's child does, whose process group the program joins.
  Supervisor(const std::vector<std::string>& arguments, pid_t group, Descriptor parent_gone)
      : assignment_(parse<v1::Assignment>(read_all(STDIN_FILENO))),
        blocks_(map_counters(blocks_of(assignment_))),
        counters_(*blocks_.front()),
        group_(group),
        parent_gone_(std::move(parent_gone)) {
    checked(setpgid(0, 0), "leave the process group");
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "take in orphans");
    checked(chdir(arguments.at(0).c_str()), "enter " + arguments[0]);
    const std::vector<std::string> command =
        prepare_command({arguments.begin() + 1, arguments.end()}, assignment_);
    hand_over();
    // It starts the program and sees it end on the program's clock, but is no part of its load.
    std::size_t size = 0;
    if (lab::Page* page = lab::map_page(assignment_.lab().page().c_str(), size);
        page != nullptr && page->has_clock && !lockstep::join(*page, assignment_.lab().host(), false)) {
      throw failure("this C library's timed waits cannot be put on the model's clock");
    }
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &ended, nullptr);
    children_ = Descriptor(checked(signalfd(-1, &ended, SFD_CLOEXEC), "watch the program"));
    // Ahead of the start, so that only the loading is timed.
    Pipe input = make_pipe();
    program_ = checked(fork(), "make a process");
    if (program_ == 0) {
      become(command, input.read.get());
    }
    input_ = std::move(input.write);
  }

  /// Gives the wait status to end with.
  int keep() {
    v1::Ready ready;
    ready.mutable_library();  // An empty packet would look like the end
    reply(ready);
    constexpr int look_period_ms = 250;
    std::array<pollfd, 3> sources{
        {{parent_gone_.get(), POLLIN}, {testapp_reply_fd, POLLIN}, {children_.get(), POLLIN}}};
    while (!is_over()) {
      poll(sources.data(), sources.size(), status_ ? 2 : look_period_ms);
      const std::optional<v1::Order> order = sources[1].revents != 0 ? next_order() : std::nullopt;
      if (sources[0].revents != 0 || (sources[1].revents != 0 && !order)) {
        break;
      }
      if (order) {
        obey(*order);
      }
      if (signalfd_siginfo ignored{};
          sources[2].revents != 0 && read(children_.get(), &ignored, sizeof ignored) > 0) {
        reap();
      }
    }
    if (!status_) {
      kill(program_, SIGKILL);
    }
    end_all_descendants(assignment_.configuration().launcher());
    return leaving_ && !is_unmeasurable() ? 0 : status_.value_or(W_EXITCODE(1, 0));
  }

 private:
  void hand_over() {
    const Descriptor file = moved_up(memory_file(std::string(sizeof(TapSettings), '\0')));
    void* shared = mmap(nullptr, sizeof(TapSettings), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (shared == MAP_FAILED) {
      throw system_failure("map the tap's settings");
    }
    settings_ = new (shared) TapSettings{.blocks = static_cast<std::uint32_t>(blocks_.size()),
                                         .wire = wire_settings_of(assignment_),
                                         .index = assignment_.participant().index(),
                                         .domain = assignment_.domain().id(),
                                         .logs_sockets = assignment_.logs_sockets(),
                                         .lab_host = assignment_.lab().host()};
    assignment_.lab().page().copy(settings_->lab_page.data(), settings_->lab_page.size() - 1);
    assignment_.interface().copy(settings_->interface.data(), settings_->interface.size() - 1);
    assignment_.address().copy(settings_->address.data(), settings_->address.size() - 1);
    const std::filesystem::path path = program_folder() / app_tap_library;
    const Descriptor library =
        moved_up(Descriptor(checked(open(path.c_str(), O_RDONLY), "open " + path.string())));
    const Descriptor orders = moved_up(memory_file());
    for (const auto& [from, to] : {std::pair(&library, tap_library_fd), std::pair(&file, settings_fd),
                                   std::pair(&orders, orders_fd)}) {
      checked(dup2(from->get(), to), "place a descriptor");
    }
    const std::string own = "/proc/" + std::to_string(getpid()) + "/fd/";
    const char* others = secure_getenv("LD_PRELOAD");
    set_variable(supervisor_variable, own);
    set_variable("LD_PRELOAD",
                 own + std::to_string(tap_library_fd) + (others != nullptr ? std::string(" ") + others : ""));
  }

  /// Its standard input brings the start's instant, and then stays open and empty.
  [[noreturn]] void become(std::vector<std::string> command, int input) {
    setpgid(0, group_);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input, STDIN_FILENO);
    close_range(testapp_reply_fd, ~0U, 0);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGPIPE, SIG_DFL);
    std::vector<char*> words;
    std::ranges::transform(command, std::back_inserter(words), [](std::string& word) { return word.data(); });
    words.push_back(nullptr);
    if (std::int64_t at_ns = 0; read(STDIN_FILENO, &at_ns, sizeof at_ns) == sizeof at_ns) {
      std::this_thread::sleep_until(std::chrono::steady_clock::time_point(std::chrono::nanoseconds(at_ns)));
      counters_.started_ns =
          std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
      execv(words[0], words.data());
      dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], errno_text(errno).c_str());
    }
    _exit(127);
  }

  void obey(const v1::Order& order) {
    if (lockstep::page != nullptr) {
      lockstep::page->host(assignment_.lab().host()).all_stirred = true;
    }
    if (order.has_loss()) {  // It comes before the start, since an app has no samples to hold it back for
      settings_->loss = order.loss().share();
      settings_->loss_seed = order.loss().seed();
    } else if (order.has_start()) {
      write_all(input_.get(), bytes_of(order.start().at_ns()), "to the program");
    } else if (order.has_inquiry()) {
      ++counters_.inquiries_answered;
    } else if (order.has_leave()) {
      leaving_ = true;
      kill(-group_, SIGINT);  // As Ctrl-C does
      // A launcher hands that on itself, and a second one would cut a goodbye short.
      if (const auto participant = static_cast<pid_t>(counters_.pid);
          !assignment_.configuration().launcher() && participant != 0 && getpgid(participant) != group_) {
        kill(participant, SIGINT);
      }
    } else if (order.has_outage()) {
      tell_taps(bytes_of(Order{order.outage().from_ns(), order.outage().until_ns()}));
    } else if (order.has_goal()) {
      const WireGoal goal = wire_goal_of(order.goal());
      const Order head{.heard_since_ns = goal.heard_since_ns,
                       .number = goal.number,
                       .peers = goal.peers,
                       .gone = static_cast<std::uint32_t>(goal.gone.size()),
                       .departing = static_cast<std::uint32_t>(goal.departing.size()),
                       .awaits_departing = goal.awaits_departing ? 1U : 0U};
      std::string whole(bytes_of(head));
      tell_taps(whole.append(bytes_of(std::span(goal.gone))).append(bytes_of(std::span(goal.departing))));
    }
  }

  void tell_taps(std::string_view order) {
    write_all(orders_fd, order, "to the taps");
    settings_->orders_size += static_cast<std::uint32_t>(order.size());
    syscall(SYS_futex, &settings_->orders_size, FUTEX_WAKE, INT_MAX);
  }

  void reap() {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      status_ = ended == program_ ? status : status_;
    }
  }

  [[nodiscard]] std::span<Counters* const> taken_blocks() const {
    return std::span(blocks_).first(std::clamp<std::size_t>(counters_.blocks_taken, 1, blocks_.size()));
  }

  [[nodiscard]] bool is_unmeasurable() const {
    return std::ranges::any_of(taken_blocks(),
                               [](const Counters* block) { return block->unmeasurable != 0; });
  }

  /// A participant may be in a child of the program's, which ends before or after that. One of a launcher's
  /// may leave in good order, as a spawner does.
  bool is_over() {
    const auto has_ended = [](const Counters* block) {
      return block->pid != 0 && !is_alive(static_cast<pid_t>(block->pid));
    };
    if (is_unmeasurable()) {
      return true;
    }
    if (leaving_) {
      return std::ranges::all_of(taken_blocks(), has_ended) || (counters_.pid == 0 && status_);
    }
    const std::span taken = taken_blocks();
    const auto lost = std::ranges::find_if(taken, [&](const Counters* block) {
      return (block->left_ns == 0 || !assignment_.configuration().launcher()) && has_ended(block);
    });
    if (!status_ && lost != taken.end() && std::exchange(saw_it_end_, true)) {
      const std::string node = node_name_in(**lost);
      dprintf(STDERR_FILENO, "the process with %s has ended, and the program that started it has not\n",
              (node.empty() ? "the participant" : "the node " + printable(node)).c_str());
      return true;
    }
    return status_.has_value();
  }

  v1::Assignment assignment_;
  std::vector<Counters*> blocks_;
  Counters& counters_;  // The first
  TapSettings* settings_ = nullptr;
  pid_t group_;
  Descriptor parent_gone_;
  Descriptor children_;
  Descriptor input_;
  pid_t program_ = 0;
  std::optional<int> status_;  // The program's
  bool leaving_ = false;
  bool saw_it_end_ = false;
};

[[noreturn]] void run(const std::vector<std::string>& arguments) {
  Pipe lifeline = make_pipe();
  lifeline = {moved_up(lifeline.read), moved_up(lifeline.write)};
  std::signal(SIGINT, SIG_IGN);
  const pid_t group = getpgrp();
  const pid_t supervisor = checked(fork(), "make a process");
  if (supervisor == 0) {
    lifeline.write.close();
    end_like(Supervisor(arguments, group, std::move(lifeline.read)).keep());
  }
  close(testapp_reply_fd);  // So that the agent hears of the end only when all have ended
  int status = 0;
  while (waitpid(supervisor, &status, 0) < 0 && errno == EINTR) {
  }
  end_like(status);
}

}  // namespace
}  // namespace discobench::app

int main(int argc, char** argv) {
  return discobench::guarded_main([&]() -> discobench::ExitStatus {
    if (argc < 4 || std::string_view(argv[1]) != "run") {
      throw discobench::bad_input("only an agent starts this program",
                                  "use `discobench run --app NAME=COMMAND`");
    }
    discobench::app::run({argv + 2, argv + argc});
  });
}
