// Traffic by second and by sender, in memory that does not grow.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "monitor/watch/ring.hpp"

namespace discobench::watch {

class History {
 public:
  /// Further addresses count together, until one of these has been silent for `memory_ns`.
  static constexpr std::size_t most_senders = 100;
  /// Nothing for those that count together.
  using Sender = std::optional<rtps::Address>;

  struct Second {
    std::int64_t until_ns = 0;
    std::uint64_t participants = 0;
    std::uint64_t endpoints = 0;
    captures::Volume traffic;
    std::map<Sender, captures::Volume> by_sender;
  };
  struct Total {
    captures::Volume traffic;
    std::int64_t last_ns = 0;
  };

  /// Call `advance` first.
  void add(const rtps::Address& address, const captures::Volume& traffic);
  void advance(std::int64_t now_ns);
  /// As whom an address counts.
  [[nodiscard]] Sender sender_of(const Sender& address) const {
    return totals.contains(address) ? address : std::nullopt;
  }

  std::deque<Second> seconds{{captures::second_ns}};  // The last is under way
  std::map<Sender, Total> totals{{std::nullopt, {}}};
};

}  // namespace discobench::watch
