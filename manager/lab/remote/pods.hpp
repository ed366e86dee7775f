// What is sent to a Kubernetes cluster for one host, and what its answers mean.
#pragma once

#include <cstdint>
#include <string>

namespace discobench {

/// On all that one manager makes. Its value tells the managers apart.
inline constexpr const char* lab_label = "discobench/lab";

struct PodRequest {
  std::string name;
  std::string lab;
  std::string image;
  std::string node;  // Empty leaves it to the scheduler
  bool captures = false;
  long deadline_s = 0;  // After which the cluster removes it, unless `job_in_use` has been applied
};

/// A Job whose one pod is a shell that ends with its first connection. The cluster then removes both, so
/// that nothing is left of a manager that was killed.
std::string job_manifest(const PodRequest& request);
/// A merge patch, for a Job whose agent now watches the manager itself.
inline constexpr const char* job_in_use =
    R"({"spec":{"activeDeadlineSeconds":null,"ttlSecondsAfterFinished":0}})";

struct PodState {
  enum class Phase : std::uint8_t { waiting, running, failed };

  Phase phase = Phase::waiting;
  std::string name;  // Empty until the Job has its pod
  std::string node;
  std::string address;
  std::string reason;  // The cluster's own, for one that does not run; empty if only its events have one
};

/// Of what `kubectl get pods --output=json` prints for a Job.
PodState state_of_pod(const std::string& list);
/// Of what `kubectl get events --output=json` prints: the last warning, or else the last event.
std::string last_event(const std::string& list);

}  // namespace discobench
