// One running test application.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include "agent/host/port_table.hpp"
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
  void expect_end(int wait_status);
  [[nodiscard]] bool has_ended() const { return !control_; }
  [[nodiscard]] bool is_ending() const { return expected_status_ && !has_ended(); }
  /// When it did as was expected.
  [[nodiscard]] std::optional<std::uint64_t> gone_ns() const;
  /// It hears nothing until that one has ended.
  void succeed(RunningProcess& predecessor);

  /// If it has ended, `receive` tells.
  void give(const v1::Order& order);

  /// With the memory that was last noted. One that has ended as was expected keeps its CPU time.
  [[nodiscard]] v1::Totals totals() const;
  /// It takes the kernel a walk through all of the process's mappings.
  const v1::Totals& note_memory();
  void note_ports(const PortTable& table);
  /// Quicker than `note_memory`, and less exact. 0 once it has ended.
  [[nodiscard]] std::uint64_t resident_bytes() const;
  /// At the hold.
  void add_readings(v1::Readings& readings);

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
  bool removed = false;                    // It is out of the system for good, so no phase does
  bool departing = false;                  // The others lose it in the present phase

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
  std::uint64_t cpu_when_told_ns_ = 0;  // An app's process may be gone before its end is heard of
  v1::Totals last_memory_;
  std::set<std::uint32_t> ports_;
  std::optional<v1::Totals> at_expected_end_;
  RunningProcess* successor_ = nullptr;
  bool awaits_predecessor_ = false;
  std::vector<std::string> unsent_;
};

using Processes = std::deque<RunningProcess>;

}  // namespace discobench
