// One running test application, and what an action can do to it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include "agent/host/testapps.hpp"
#include "agent/run/log_groups.hpp"
#include "agent/run/member.hpp"
#include "common/file.hpp"
#include "common/units.hpp"

namespace discobench {

/// One running test application, and the agent's ends of its connections.
class RunningProcess {
 public:
  /// Makes the launch's folder, with the credentials if there are any. `planned` must outlast it.
  RunningProcess(Launch launch, const v1::Process& planned, v1::Assignment assignment,
                 const v1::Credentials* credentials, LogGroups& log_groups);

  [[nodiscard]] std::uint32_t index() const { return members.front().participant.index(); }
  [[nodiscard]] const Counters& counters() const { return *counters_; }
  [[nodiscard]] std::span<Counter> heard() const {
    return heard_set(*counters_, sizeof(Counters), heard_slots_);
  }
  [[nodiscard]] pid_t pid() const { return process_->pid(); }
  [[nodiscard]] int control_fd() const { return control_.get(); }
  [[nodiscard]] int output_fd() const { return output_.get(); }

  /// When the control socket is readable: its Ready, or nothing if it has ended.
  std::optional<v1::Ready> receive();
  /// When the output pipe is readable. Logs its lines, up to a limit. False if there was nothing.
  bool read_output();
  /// Once `receive` has said that it has ended.
  v1::Crash reap();

  /// If it has ended, `receive` tells.
  void send(const google::protobuf::Message& message) const;
  /// A program that takes no orders has its one further goal from its assignment, and begins its traffic
  /// unasked. Throws bad input for any other goal.
  void give(const v1::Order& order);

  [[nodiscard]] v1::Totals totals(bool with_memory = false) const;
  /// Quicker than `totals`, and less exact. 0 once it has ended.
  [[nodiscard]] std::uint64_t resident_bytes() const;
  /// A test application may say that it is complete before it has authenticated its peers. This takes its
  /// figures on to that instant, so call it before the checkpoints wrap.
  void note_late_authentication();
  void add_readings(v1::Readings& readings) const;

  /// Asks what it is matched with.
  void inquire();
  [[nodiscard]] bool owes_an_answer() const {
    return inquired_ && exit_.empty() && counters_->inquiries_answered == 0;
  }
  void add_names(v1::Report& report) const;

  void signal_kill() const { process_->signal(SIGKILL); }
  void await_end();

  std::deque<Member> members;
  std::optional<Clock::time_point> start;  // As scheduled
  bool due = false;                        // The present phase, or the first, waits for it

 private:
  [[nodiscard]] std::string proc_file(const char* name) const;
  void log_line(std::string_view line);

  std::filesystem::path folder_;
  LogGroups& log_groups_;
  std::size_t heard_slots_;
  std::unique_ptr<Counters, std::function<void(Counters*)>> counters_;
  Descriptor control_;
  Descriptor output_;
  std::optional<Process> process_;
  std::string partial_line_;
  std::deque<std::string> last_lines_;
  std::size_t lines_ = 0;
  std::optional<std::uint64_t> rss_before_;
  bool inquired_ = false;
  std::string exit_;
};

using Processes = std::deque<RunningProcess>;

/// Defining one of these in a file of agent/actions/ tells the agent what an action does to a process.
struct ActionKind {
  /// Called ahead of `at`, its instant.
  using Begin = void (*)(const v1::Action& action, RunningProcess& process, Clock::time_point at);
  /// When it ended, or nothing if it goes on.
  using EndedNs = std::optional<std::uint64_t> (*)(const v1::Action& action, const RunningProcess& process);

  ActionKind(v1::Action::KindCase kind, Begin first, EndedNs last = nullptr) noexcept
      : begin(first), ended_ns(last) {
    all()[kind] = this;
  }

  static std::map<v1::Action::KindCase, const ActionKind*>& all() {
    static std::map<v1::Action::KindCase, const ActionKind*> kinds;
    return kinds;
  }

  Begin begin;
  EndedNs ended_ns;  // Null if the phase does not wait for it
};

}  // namespace discobench
