// An app's blocks of counters, as one of its processes has them.
#pragma once

#include <span>
#include <string>

#include "proto/counters.hpp"

namespace discobench::app {

/// Shared, and for good. Empty if the file has gone.
std::span<char> map_whole(const std::string& path);

/// No process knows at first whether it will have a participant. So it counts in memory of its own, and a
/// shared block takes that memory's place, at the same address, once it has one.
class Blocks {
 public:
  Blocks(std::span<char> all, std::size_t count);

  [[nodiscard]] Counters& own() const { return *own_; }
  [[nodiscard]] Counters& first() const { return *reinterpret_cast<Counters*>(all_.data()); }
  /// False if none is left.
  bool take_one();

 private:
  std::span<char> all_;
  std::size_t stride_;
  Counters* own_;
};

}  // namespace discobench::app
