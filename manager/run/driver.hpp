// Takes the agents through the phases of one run. It knows no feature by name, and has no clock of its own.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "common/units.hpp"
#include "manager/lab/run_network.hpp"
#include "proto/live.pb.h"
#include "proto/observation.pb.h"

namespace discobench {

struct Arrival {
  std::size_t host;
  Clock::time_point at;
  v1::Event event;
};

/// All that lies outside the driver: the clock, the agents, the network, and whoever watches.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  virtual Clock::time_point now() = 0;
  /// Of the lockstep clock, if the run's phases are on that. All hosts then read the same.
  virtual std::optional<Clock::time_point> lab_time() { return std::nullopt; }
  /// That clock may go on until this instant, or until an agent has something to tell.
  virtual void let_run(Clock::time_point /*until*/) {}
  virtual void send(std::size_t host, v1::Command command) = 0;
  /// Waits for events until the deadline at most. It may throw, to end the run.
  virtual std::deque<Arrival> receive(Clock::time_point deadline) = 0;
  // The instants of the next three are on the run's clock.
  virtual void enter(v1::Stage stage, Clock::time_point since) = 0;
  /// A phase with a label begins, and is timed from the second instant on.
  virtual void mark(const std::string& /*label*/, Clock::time_point /*from*/, Clock::time_point /*timed*/) {}
  /// The phase that has just begun times out then.
  virtual void expect_by(Clock::time_point /*deadline*/) {}
  /// Whether the reports leave a doubt about other programs' load, which a longer look would settle.
  virtual bool wants_longer_look(const v1::Observation& seen) = 0;
  /// Gives the path of the page that the agents are to share with the lab, if they are.
  virtual std::string open_lab() { return {}; }
  virtual RunNetwork& network() = 0;
  /// The model of the hosts' cores holds from when the participants are ready until the hold.
  virtual void apply_model() {}
  virtual v1::ModelReport lift_model() { return {}; }
};

/// Gives plan i to host i. `phases` are those of the whole run. A failure of the lab is part of the result,
/// not an error.
v1::Observation drive(Surroundings& around, std::span<const v1::Phase> phases,
                      std::span<const v1::HostPlan> plans, std::span<const v1::Host> hosts,
                      Clock::duration host_timeout);

}  // namespace discobench
