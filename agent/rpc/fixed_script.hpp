// The adapter for a manager of release 0.1, whose plans have no phases. It runs one script: `start` and
// `cut`, perhaps `idle` twice, perhaps `join` and `cut`. And it expects figures in the report.
// In a latency or throughput test, `matched_ns` comes with `settled`, once the samples have been counted.
#pragma once

#include <optional>

#include "proto/agent.pb.h"

namespace discobench {

/// Changes nothing in a run whose plan has phases.
class FixedScript {
 public:
  void adapt(v1::Command& command);
  void adapt(v1::Event& event) const;

 private:
  std::optional<v1::HostPlan> plan_;
  bool idling_ = false;
};

}  // namespace discobench
