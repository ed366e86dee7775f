// The network of one run, as its plan states it and its phases change it, on a lab of any kind.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "manager/lab/lab.hpp"
#include "proto/network.pb.h"

namespace discobench {

/// Each may throw a LabFailure.
class RunNetwork {
 public:
  virtual ~RunNetwork() = default;

  /// Once the participants are ready.
  virtual void lay() = 0;
  /// It holds for all that is begun after this.
  virtual void start_loss() = 0;
  /// Those of the phase that the agents have just been told to begin at that instant.
  virtual void schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults,
                        Clock::time_point at) = 0;
  virtual v1::NetworkReport read() = 0;
};

using SendCommand = std::function<void(std::size_t host, v1::Command command)>;

/// A lab that carries the frames does all of it to those. On any other, the participants' taps do what they
/// can, and the planner has refused the rest.
std::unique_ptr<RunNetwork> open_network(Lab& lab, v1::Network network, SendCommand send);

}  // namespace discobench
