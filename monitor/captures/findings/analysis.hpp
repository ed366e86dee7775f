// The topics, matches and discovery times in a capture. docs/captures.md defines each figure.
#pragma once

#include "monitor/captures/findings/pairs.hpp"
#include "monitor/captures/wire/capture.hpp"
#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {

/// The endpoints of one name and type in one domain.
struct Topic {
  std::optional<std::uint32_t> domain;
  std::string name;
  std::string type;
  std::vector<const Endpoint*> endpoints;
  std::uint64_t matches = 0;        // Each pair counts at its writer and at its reader
  std::uint64_t matched_pairs = 0;  // These three count at the writer
  std::uint64_t incompatible_pairs = 0;
  std::uint64_t unknown_pairs = 0;
  bool counted = true;
};

/// The pairs of one name, whatever their types.
struct TopicPairs {
  std::optional<std::uint32_t> domain;
  std::string name;
  Pairs pairs;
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
  bool matches_counted = true;
};

struct Analysis {
  /// The capture must outlast it.
  explicit Analysis(const Capture& taken);

  /// Its own, or its participant's; `never` if the capture ended first.
  [[nodiscard]] std::int64_t end_of(const Endpoint& endpoint) const;
  /// As if there were no others.
  [[nodiscard]] std::uint64_t matches_among(const std::set<const Endpoint*>& chosen) const;

  const Capture& capture;
  std::vector<Topic> topics;
  std::vector<TopicPairs> pairs;
  std::vector<Standing> standings;  // One for each participant
};

}  // namespace discobench::captures
