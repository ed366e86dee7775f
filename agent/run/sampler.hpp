// Takes a host's snapshots. It is all that reads what the processes have used while a run is under way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/host/network_meter.hpp"
#include "agent/run/running_process.hpp"
#include "proto/lab_page.hpp"

namespace discobench {

class Sampler {
 public:
  /// Each has all that the one before it has, and costs more.
  enum class Depth : std::uint8_t {
    counters,  // Traffic and matches, with no system call
    network,
    cpu,
    memory,  // Resident, of those that have started
  };
  /// Each series of snapshots has its own.
  using Window = ProbeWindow ProbeCounters::*;

  explicit Sampler(Processes& processes) : processes_(processes) {}

  /// Until then, `network_bytes` is 0. On modelled links, it is what those have carried for that host.
  void read_network_of(const std::string& interface, const lab::Host* linked) {
    network_.emplace(interface, linked != nullptr ? &linked->bytes_carried : nullptr);
  }
  void set_cut_off(bool cut_off);

  /// With a window, it has the probe's reading, and begins that window anew.
  v1::Snapshot take(Depth depth, Window window = nullptr);

  /// For an end of a phase. Each process that was to start before `started_by` is in it as it was at `at`,
  /// which is now or has just passed.
  v1::Snapshot take_by_process(Clock::time_point at, Clock::time_point started_by);
  /// Reads the memory of that snapshot's processes, which takes a while.
  void add_memory(v1::Snapshot& snapshot);

  /// A gap that is still open counts.
  [[nodiscard]] std::optional<v1::ProbeReading> read_probe(Window window) const;
  [[nodiscard]] std::uint64_t cpu_ns() const;

 private:
  [[nodiscard]] std::uint64_t probe_frame_bytes() const;

  Processes& processes_;
  std::optional<NetworkMeter> network_;
};

/// The traffic of a snapshot's `processes`, added up.
v1::Totals traffic_in(const v1::Snapshot& snapshot);

}  // namespace discobench
