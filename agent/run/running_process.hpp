// One running test application.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include "agent/host/testapps.hpp"
#include "agent/run/gauge.hpp"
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
  [[nodiscard]] std::optional<std::uint64_t> gone_ns() const { return gone_ns_; }
  /// It hears nothing until that one has ended.
  void succeed(RunningProcess& predecessor);

  /// If it has ended, `receive` tells.
  void give(const v1::Order& order);

  [[nodiscard]] bool is_launcher() const { return configuration_.launcher(); }
  /// Makes members of the participants that a launcher has started since the last call.
  void admit_launched();

  /// At the hold.
  void add_readings(v1::Readings& readings);

  /// Asks for its account, which can be done once, and maybe for what it is matched with.
  void inquire(bool of_matches);
  [[nodiscard]] bool owes_an_answer() const {
    return inquired_ && !has_ended() && counters_->inquiries_answered == 0;
  }
  void add_names(v1::Report& report) const;

  void suspend() const { process_->signal(SIGSTOP); }
  void signal_kill() const { process_->signal(SIGKILL); }
  void await_end();

  std::deque<Member> members;
  std::deque<Gauge> gauges;                // One, or one for each of a launcher's members
  std::optional<Clock::time_point> start;  // As scheduled
  bool due = false;                        // The present phase, or the first, waits for it
  bool removed = false;                    // It is out of the system for good, so no phase does
  bool departing = false;                  // The others lose it in the present phase

 private:
  Counters& make_block(std::size_t place);
  void log_line(std::string_view line);
  void flush();

  std::filesystem::path folder_;
  const Secrets& secrets_;
  LogGroups& log_groups_;
  v1::Configuration configuration_;  // Without its QoS
  std::size_t heard_slots_;
  std::size_t stride_;
  std::deque<v1::Participant> launched_;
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
  std::int64_t told_ns_ = INT64_MAX;  // To end
  std::optional<std::uint64_t> gone_ns_;
  RunningProcess* successor_ = nullptr;
  bool awaits_predecessor_ = false;
  std::vector<std::string> unsent_;
};

using Processes = std::deque<RunningProcess>;

}  // namespace discobench
