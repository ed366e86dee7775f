// When the lockstep clock advances, and how far. docs/model.md has the model.
#pragma once

#include <mutex>
#include <optional>

#include "manager/lab/model/machine_speed.hpp"
#include "manager/lab/model/threads.hpp"
#include "manager/lab/network/lab_network.hpp"
#include "proto/model.pb.h"

namespace discobench {

/// Where the clock goes from an instant at which no thread can run.
std::int64_t next_instant_ns(std::int64_t now_ns, bool wants_a_slice, std::int64_t deadline_ns,
                             std::int64_t until_ns);

/// Whether a connection in this text of /proc/net/tcp waits for a timer to send again.
bool awaits_tcp_timer(const std::string& connections);

class Lockstep {
 public:
  /// Until `meter`, and after `lift`, the clock follows the real one.
  Lockstep(lab::Page& page, v1::LabModel model, std::vector<pid_t> agents);

  void meter();
  v1::ModelReport lift();

  /// Moves the clock if it can. Otherwise it waits a little, with the lock let go.
  void go_on(std::unique_lock<std::mutex>& lock, std::optional<LabNetwork>& network);

 private:
  void follow_real_time();
  void move_to(std::int64_t ns);
  /// Gives how long to wait, if it has not moved.
  std::optional<Clock::duration> try_step(LabNetwork* network);
  /// The least real time for each of the model's; 0 for none.
  double pace(LabNetwork* network);

  lab::Page& page_;
  v1::LabModel model_;
  std::vector<pid_t> agents_;
  Threads threads_;
  MachineSpeed speed_;
  v1::ModelReport report_;

  Clock::time_point moved_ = Clock::now();
  Clock::time_point paced_ =
      moved_;  // When the clock was due at its present instant, if it is held to a pace
  Clock::time_point metered_;
  std::int64_t metered_ns_ = 0;
  std::uint32_t stops_seen_ = 0;
  int false_alarms_ = 0;  // In a row
  bool tcp_may_wait_ = false;
  bool tcp_waits_ = false;
  Clock::time_point tcp_read_;
};

}  // namespace discobench
