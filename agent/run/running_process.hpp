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
  /// Makes the launch's folder, with the credentials if there are any, unless it is a predecessor's.
  /// The launch's descriptors follow those of the protocol. `planned` and `secrets` must outlast it.
  RunningProcess(Launch launch, const v1::Process& planned, v1::Assignment assignment,
                 const v1::Credentials* credentials, const Secrets& secrets, LogGroups& log_groups);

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
  /// Once `receive` has said that it has ended. Nothing if it ended as was expected.
  std::optional<v1::Crash> reap();
  /// It is being ended. Any other wait status is still a crash.
  void expect_end(int wait_status) { expected_status_ = wait_status; }
  [[nodiscard]] bool has_ended() const { return !control_; }
  [[nodiscard]] bool is_ending() const { return expected_status_ && !has_ended(); }
  /// When it did as was expected.
  [[nodiscard]] std::optional<std::uint64_t> gone_ns() const;
  /// It hears nothing until that one has ended.
  void succeed(RunningProcess& predecessor);

  /// If it has ended, `receive` tells.
  void send(const google::protobuf::Message& message);
  /// A program that takes no orders has its one further goal from its assignment, and begins its traffic
  /// unasked. Throws bad input for any other goal.
  void give(const v1::Order& order);

  /// One that has ended as was expected keeps its CPU time, and the memory that was last noted.
  [[nodiscard]] v1::Totals totals(bool with_memory = false) const;
  /// Gives its resident memory now, and as it was last noted.
  std::pair<std::uint64_t, std::optional<std::uint64_t>> note_memory();
  /// Quicker than `totals`, and less exact. 0 once it has ended.
  [[nodiscard]] std::uint64_t resident_bytes() const;
  /// A test application may say that it is complete before it has authenticated its peers. This takes its
  /// figures on to that instant, so call it before the checkpoints wrap.
  void note_late_authentication();
  void add_readings(v1::Readings& readings) const;

  /// Asks what it is matched with.
  void inquire();
  [[nodiscard]] bool owes_an_answer() const {
    return inquired_ && !has_ended() && counters_->inquiries_answered == 0;
  }
  void add_names(v1::Report& report) const;

  void suspend() const { process_->signal(SIGSTOP); }
  void signal_kill() const { process_->signal(SIGKILL); }
  void await_end();

  std::deque<Member> members;
  std::optional<Clock::time_point> start;  // As scheduled
  bool due = false;                        // The present phase, or the first, waits for it
  bool excused = false;                    // It is out of the system for good, so no phase does

 private:
  [[nodiscard]] std::string proc_file(const char* name) const;
  void log_line(std::string_view line);
  void flush();

  std::filesystem::path folder_;
  const Secrets& secrets_;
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
  std::string exit_;  // Of a crash
  std::optional<int> expected_status_;
  v1::Totals last_memory_;
  std::optional<v1::Totals> at_expected_end_;
  RunningProcess* successor_ = nullptr;
  bool awaits_predecessor_ = false;
  std::vector<std::string> unsent_;
};

using Processes = std::deque<RunningProcess>;

/// Defining one of these in a file of agent/actions/ tells the agent what an action does to a process.
struct ActionKind {
  /// Ahead is when the phase's command arrives, for a process that keeps the time itself.
  enum class Called : std::uint8_t { ahead, at_its_instant };
  using Begin = void (*)(const v1::Action& action, RunningProcess& process, Clock::time_point at);
  /// When it ended, or nothing if it goes on.
  using EndedNs = std::optional<std::uint64_t> (*)(const v1::Action& action, const RunningProcess& process);

  ActionKind(v1::Action::KindCase kind, Called when, Begin first, EndedNs last = nullptr) noexcept
      : called(when), begin(first), ended_ns(last) {
    all()[kind] = this;
  }

  static std::map<v1::Action::KindCase, const ActionKind*>& all() {
    static std::map<v1::Action::KindCase, const ActionKind*> kinds;
    return kinds;
  }

  static std::optional<std::uint64_t> until_gone(const v1::Action& /*action*/,
                                                 const RunningProcess& process) {
    return process.gone_ns();
  }

  Called called;
  Begin begin;
  EndedNs ended_ns;  // Null if the phase does not wait for it
};

}  // namespace discobench
