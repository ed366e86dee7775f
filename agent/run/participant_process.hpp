#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/run/log_groups.hpp"
#include "agent/run/readings.hpp"
#include "agent/host/testapps.hpp"
#include "common/descriptor.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// One running test application, and the agent's ends of its connections.
class ParticipantProcess {
 public:
  /// Makes the launch's folder, with the credentials if there are any.
  ParticipantProcess(Launch launch, const v1::Assignment& assignment, const v1::Credentials* credentials,
                     LogGroups& log_groups);

  [[nodiscard]] const v1::Participant& participant() const { return participant_; }
  [[nodiscard]] const Counters& counters() const { return *counters_; }
  [[nodiscard]] std::span<Counter> heard() const {
    return heard_set(*counters_, sizeof(Counters), heard_slots_);
  }
  [[nodiscard]] pid_t pid() const { return process_->pid(); }
  [[nodiscard]] Totals current_totals() const;
  [[nodiscard]] int control_fd() const { return control_.get(); }
  [[nodiscard]] int output_fd() const { return output_.get(); }

  /// When the control socket is readable: its Ready, or nothing if it has ended.
  std::optional<v1::Ready> receive();
  /// When the output pipe is readable. Logs its lines, up to a limit. False if there was nothing.
  bool read_output();
  /// Once `receive` has said that it has ended.
  v1::Crash reap();

  /// `wave` is the start of its group, to which it adds its own offset.
  void start(Clock::time_point wave);
  [[nodiscard]] std::optional<Clock::time_point> scheduled_start() const { return start_; }
  /// Fixes its totals at this instant; once others have begun to join, what they cost it.
  void cut(std::int64_t at_ns);
  /// A test application may say that it is complete before it has authenticated its peers. This takes its
  /// figures on to that instant, so call it before the checkpoints wrap.
  void note_late_authentication();
  void mark_idle();
  /// The late joiners started at this instant, which has just passed.
  void others_join(Clock::time_point at);

  /// The matches that it should have by the end of the present wave.
  [[nodiscard]] std::uint32_t matches_due() const;
  /// When it had them, and had authenticated its peers: 0 if it had none to wait for, and nothing if it is
  /// still waiting.
  [[nodiscard]] std::optional<std::uint64_t> matched_ns() const;
  [[nodiscard]] std::int64_t totals_overrun_ns() const { return overrun_ns_; }
  [[nodiscard]] v1::ParticipantResult result() const;

  /// Asks what it is matched with.
  void inquire();
  [[nodiscard]] bool owes_an_answer() const {
    return inquired_ && exit_.empty() && counters_->inquiries_answered == 0;
  }
  [[nodiscard]] v1::Report::Witness witness() const;

  void signal_kill() const { process_->signal(SIGKILL); }
  void await_end();

 private:
  [[nodiscard]] bool has_authenticated() const;
  Totals totals_then(std::int64_t at_ns);
  [[nodiscard]] std::string proc_file(const char* name) const;
  void log_line(std::string_view line);

  v1::Participant participant_;
  bool secure_;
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
  std::optional<double> rss_before_;
  std::optional<Clock::time_point> start_;
  std::optional<Totals> at_authentication_;
  std::int64_t cut_ns_ = 0;
  std::optional<Totals> totals_;
  std::optional<Totals> before_joiners_;
  std::optional<Totals> after_joiners_;
  std::int64_t overrun_ns_ = 0;
  std::vector<IdleMark> idle_;
  bool inquired_ = false;
  std::string exit_;
};

}  // namespace discobench
