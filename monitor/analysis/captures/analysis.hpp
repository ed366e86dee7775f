// The topics, matches and discovery times in a capture. docs/captures.md defines each figure.
#pragma once

#include <cmath>

#include "monitor/analysis/captures/capture.hpp"

namespace discobench::captures {

inline double to_seconds(std::int64_t ns) {
  return std::round(static_cast<double>(ns) / 1e3) / 1e6;
}

/// The endpoints of one name and type in one domain.
struct Topic {
  std::optional<std::uint32_t> domain;
  std::string name;
  std::string type;
  std::vector<const Endpoint*> endpoints;
  std::uint64_t matches = 0;  // Each pair counts at its writer and at its reader
  struct Clash {
    std::uint64_t pairs = 0;
    const Endpoint* writer = nullptr;
    const Endpoint* reader = nullptr;
  };
  std::map<std::string, Clash> clashes;  // By policy
};

/// Whether the capture shows a participant's discovery, and if not, why.
enum class Shown : std::uint8_t { complete, unfinished, before_capture, not_captured, encrypted, no_peer };

struct Standing {
  Shown shown = Shown::not_captured;
  std::int64_t from_ns = 0;  // If complete
  std::int64_t until_ns = 0;
  bool assumes_neighbours = false;  // That time rests on what its host's other participants sent elsewhere
  std::uint64_t writers = 0;
  std::uint64_t readers = 0;
  std::uint64_t matches = 0;
  bool all_endpoints_seen = false;
};

struct Analysis {
  /// The capture must outlast it.
  explicit Analysis(const Capture& taken);

  /// Its goodbye, or the end of its lease; `never` if the capture ended first.
  [[nodiscard]] std::int64_t end_of(const Participant& participant) const;
  [[nodiscard]] std::int64_t end_of(const Endpoint& endpoint) const;

  const Capture& capture;
  std::vector<Topic> topics;
  std::vector<Standing> standings;  // One for each participant
};

std::string to_text(const rtps::Prefix& prefix);
std::string vendor_name(std::uint32_t vendor);
/// Its own word for its program, or nothing.
std::string name_of(const Participant& participant);

}  // namespace discobench::captures
