// Which of a domain's endpoints must match.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "manager/plan/planned_participant.hpp"

namespace discobench {

/// Whether two endpoints of one topic are a writer and a reader whose own policies agree.
bool can_match(const v1::Endpoint& one, const v1::Endpoint& other);

/// Counts a changing population's endpoints, by all that decides whether they match.
class MatchCounter {
  using Kinds = std::array<std::uint32_t, 16>;

 public:
  /// What one participant finds of the population. It holds until the next `add`.
  class View {
   public:
    [[nodiscard]] std::uint32_t matches_of(const v1::Endpoint& endpoint) const;
    /// Whether it is a writer, and a reader of its topic asks for more than it offers.
    [[nodiscard]] bool falls_short(const v1::Endpoint& endpoint) const;

    std::uint32_t participants = 0;
    std::uint32_t nodes = 0;  // Of the ROS 2 processes among those

   private:
    friend MatchCounter;
    [[nodiscard]] const Kinds& kinds_of(std::uint32_t topic) const;

    const MatchCounter* counter_ = nullptr;
    std::vector<bool> meets_;  // Each cell
    mutable std::map<std::uint32_t, Kinds> sums_;
  };

  /// With `heeds_reach` false, all meet.
  explicit MatchCounter(bool heeds_reach = true) : heeds_reach_(heeds_reach) {}

  void add(const v1::Participant& participant, int copies = 1);
  const View& view_of(const v1::Participant& participant);

 private:
  /// The participants that have one reach.
  struct Cell {
    v1::Reach reach;
    std::uint32_t participants = 0;
    std::uint32_t nodes = 0;
  };

  std::size_t cell_of(const v1::Participant& participant);

  bool heeds_reach_;
  std::map<std::string, std::size_t> places_;  // By serialized reach
  std::vector<Cell> cells_;
  std::unordered_map<std::uint32_t, std::map<std::size_t, Kinds>> topics_;  // And by cell
  std::map<std::size_t, View> views_;
};

/// Gives each of a domain's members, which are in the order of their phases, the matches, nodes and peers of
/// its first phase, as if nobody had gone by then. Says whether some pair is incompatible.
bool count_matches(std::span<PlannedParticipant* const> members);

/// Static discovery describes each kind of endpoint once: a topic's writer, its second writer within
/// one participant, and so on. This numbers the kinds, and lists them in the domain.
void catalogue_endpoints(std::span<PlannedParticipant* const> members, v1::Domain& domain);

/// Adds the probe's endpoints, after all the others.
void catalogue_probe(v1::Domain& domain);

}  // namespace discobench
