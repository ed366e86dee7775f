// An attempt's packet captures, from the pieces that the agents send to the files in the results.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "common/file.hpp"
#include "proto/model.pb.h"

namespace discobench {

/// An agent cannot tell whether a packet from another host is the run's, or a neighbour's to the same port.
/// So the pieces wait in files without names, and a packet is kept if the run sent it on some host.
class CaptureFiles {
 public:
  /// One for each host. Removes those that a killed manager has left.
  explicit CaptureFiles(std::vector<std::filesystem::path> files);

  void add(std::size_t host, std::string_view piece);
  /// Only their owner can read them. Those of a modelled or a slowed run get its clock's times.
  void write(const v1::ModelReport& model, double slowdown) const;

 private:
  std::vector<std::filesystem::path> files_;
  std::vector<Descriptor> pieces_;
};

}  // namespace discobench
