// The agent's part in a latency or throughput test.
#pragma once

#include <set>
#include <string>

#include "proto/counters.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Whether each side that the participant plays has closed its count.
bool exchange_finished(const Counters& counters, const v1::Participant& participant);

/// Adds the figures that this participant measures. It is complete only once it has finished.
void read_exchange(const Counters& counters, const v1::Participant& participant, const v1::Exchange& exchange,
                   v1::ParticipantResult& result);

/// A killed participant leaves its shared-memory transport's files in /dev/shm. This removes them.
class SharedMemoryFiles {
 public:
  SharedMemoryFiles();
  SharedMemoryFiles(const SharedMemoryFiles&) = delete;
  SharedMemoryFiles& operator=(const SharedMemoryFiles&) = delete;
  /// Removes the noted files and the locks that are named after them, unless they are older than this.
  ~SharedMemoryFiles();

  /// Notes what a running process has mapped.
  void note(std::uint64_t pid);

 private:
  std::set<std::string> older_;
  std::set<std::string> mapped_;
};

}  // namespace discobench
