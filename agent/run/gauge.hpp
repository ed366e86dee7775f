// What one process with participants has used, by its counters and by the kernel.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "agent/host/port_table.hpp"
#include "proto/agent.pb.h"
#include "proto/counters.hpp"

namespace discobench {

class Gauge {
 public:
  Gauge(std::uint32_t first_participant, Counters& block, std::size_t heard_slots)
      : index(first_participant), counters(block), heard_slots_(heard_slots) {}

  [[nodiscard]] std::span<Counter> heard() const {
    return heard_set(counters, sizeof(Counters), heard_slots_);
  }
  /// With the memory that was last noted, and the CPU time that was last read.
  v1::Totals totals() const;  // NOLINT(modernize-use-nodiscard): it keeps the CPU time for after the end
  /// It takes the kernel a walk through all of the process's mappings.
  const v1::Totals& note_memory();
  /// Quicker than `note_memory`, and less exact. 0 once it has ended.
  [[nodiscard]] std::uint64_t resident_bytes() const;
  [[nodiscard]] std::optional<std::uint64_t> exact_resident_bytes() const;
  void note_ports(const PortTable& table);
  [[nodiscard]] const std::set<std::uint32_t>& ports() const { return ports_; }
  /// It has ended. Only one that did so as was expected keeps its CPU time and its memory.
  void close(bool as_expected);

  const std::uint32_t index;
  Counters& counters;

 private:
  [[nodiscard]] std::string proc_file(const char* name) const;

  std::size_t heard_slots_;
  mutable std::uint64_t cpu_ns_ = 0;
  v1::Totals last_memory_;
  std::set<std::uint32_t> ports_;
  bool closed_ = false;
  std::optional<v1::Totals> at_expected_end_;
};

}  // namespace discobench
