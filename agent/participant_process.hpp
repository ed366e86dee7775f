#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/readings.hpp"
#include "agent/testapps.hpp"
#include "common/descriptor.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// One running test application, and the agent's ends of its connections.
class ParticipantProcess {
 public:
  /// Makes `folder` for it, with the credentials if there are any.
  ParticipantProcess(const Testapp& testapp, const v1::Assignment& assignment,
                     const v1::Credentials* credentials, const std::filesystem::path& folder);

  [[nodiscard]] const v1::Participant& participant() const { return participant_; }
  [[nodiscard]] const Counters& counters() const { return *counters_; }
  [[nodiscard]] std::span<Counter> heard() const {
    return heard_set(*counters_, sizeof(Counters), heard_slots_);
  }
  [[nodiscard]] int control_fd() const { return control_.get(); }
  [[nodiscard]] int output_fd() const { return output_.get(); }

  /// When the control socket is readable: its Ready, or nothing if it has ended.
  std::optional<v1::Ready> receive();
  /// When the output pipe is readable. Logs its lines, up to a limit. False if there was nothing.
  bool read_output();
  /// Once `receive` has said that it has ended.
  v1::Crash reap();

  void start(const v1::Start& start);
  /// Fixes its totals at this instant.
  void cut(std::int64_t at_ns);
  [[nodiscard]] std::int64_t totals_overrun_ns() const { return totals_ ? totals_->overrun_ns : 0; }
  [[nodiscard]] v1::ParticipantResult result(std::int64_t start_ns) const;

  void signal_kill() const { process_->signal(SIGKILL); }
  void await_end();

 private:
  [[nodiscard]] Totals current_totals() const;
  [[nodiscard]] std::string proc_file(const char* name) const;
  void log_line(std::string_view line);

  v1::Participant participant_;
  std::size_t heard_slots_;
  std::unique_ptr<Counters, std::function<void(Counters*)>> counters_;
  Descriptor control_;
  Descriptor output_;
  std::optional<Process> process_;
  std::string partial_line_;
  std::deque<std::string> last_lines_;
  std::size_t lines_ = 0;
  std::optional<double> rss_before_;
  std::optional<Totals> totals_;
  std::string exit_;
};

}  // namespace discobench
