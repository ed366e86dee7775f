// Measures one phase with lasting goals on one host.
#pragma once

#include <optional>
#include <set>

#include "agent/run/report.hpp"

namespace discobench {

class ChangeMeter {
 public:
  /// Before its goals are given. `start` is its beginning, and `since_run` how far into the run that is.
  ChangeMeter(const v1::Phase& phase, std::uint32_t place, Clock::time_point start, Clock::duration since_run,
              const Processes& processes);

  /// Just before its beginning. `network_bytes` is what the interface has sent so far.
  void begin(const Processes& processes, std::uint64_t network_bytes);
  /// An action that was due at this instant has been done.
  void acted(Clock::time_point due);
  /// When the last participant got to its goal; nothing while some are not there.
  void reached(std::optional<std::uint64_t> ns);
  /// After an outage, nothing while the probe still waits for an answer: that gap is this phase's, and not
  /// the next one's. It gives up after half of the time for the recovery.
  std::optional<std::uint64_t> probe_resumed_ns(const Processes& processes);
  /// Processes that started at `scenario_start` or later are no survivors.
  v1::Report::Change end(Processes& processes, std::uint64_t network_bytes, Clock::time_point scenario_start);

 private:
  struct Losses {
    std::uint64_t all = 0;
    std::uint64_t earlier = 0;
    std::uint64_t otherwise = 0;
    std::uint64_t unidentified = 0;
  };

  [[nodiscard]] Losses losses_of(const Processes& processes) const;
  void add_parting(const Processes& processes);
  void add_memory(Processes& processes, Clock::time_point scenario_start);
  void note_lateness(Clock::duration late);

  std::set<std::uint32_t> parting_;
  Clock::time_point start_;
  Losses before_;
  std::optional<std::pair<Clock::time_point, Clock::time_point>> probe_wait_;  // From the return
  std::optional<std::uint64_t> probe_resumed_ns_;
  bool begun_ = false;
  v1::Report::Change change_;  // Its costs are those so far, until the end
};

}  // namespace discobench
