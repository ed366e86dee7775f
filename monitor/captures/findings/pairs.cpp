#include "monitor/captures/findings/pairs.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>

namespace discobench::captures {
namespace {

using Parties = std::span<Party*>;

/// Two for the lifetimes, which must overlap, and one for each policy that is a duration.
constexpr std::size_t lifetime_axes = 2;
constexpr std::size_t axes = lifetime_axes + 3;
constexpr std::int64_t comparison_effort = 10;

const rtps::Policies& policies_of(const Party& party) {
  return party.endpoint->announcement.policies;
}

/// On each axis, a pair is in order if the writer's value is at most the reader's.
double value_of(const Party& party, std::size_t axis) {
  const rtps::Policies& policies = policies_of(party);
  const auto began = static_cast<double>(party.endpoint->appeared_ns);
  const auto ended = static_cast<double>(party.end_ns);
  switch (axis) {
    case 0:
      return policies.writer ? began : ended;
    case 1:
      return policies.writer ? -ended : -began;
    case 2:
      return policies.deadline_s;
    case 3:
      return policies.liveliness_lease_s;
    default:
      return policies.latency_budget_s;
  }
}

/// Endpoints that differ only on the axes.
using Kinds = std::map<std::tuple<rtps::Policies, rtps::Type, std::size_t>, std::vector<Party*>>;

bool has_pattern(const rtps::Policies& policies) {
  return std::ranges::any_of(policies.partitions, [](const std::string& name) {
    return name.find_first_of("*?[") != std::string::npos;
  });
}

class PairCounter {
 public:
  PairCounter(const TypeWitness& witness, std::int64_t& effort) : witness_(witness), effort_(effort) {}

  /// Splits both sides until all pairs of a block compare alike on every axis, so that one stands for all.
  void count(Parties writers, Parties readers, std::size_t axis) {
    if (writers.empty() || readers.empty() || !spend(std::ssize(writers) + std::ssize(readers))) {
      return;
    }
    if (axis == axes) {
      settle(writers, readers);
      return;
    }
    const auto value = [axis](const Party* party) { return value_of(*party, axis); };
    const auto [lowest_writer, highest_writer] = std::ranges::minmax(writers | std::views::transform(value));
    const auto [lowest_reader, highest_reader] = std::ranges::minmax(readers | std::views::transform(value));
    if (highest_writer <= lowest_reader) {
      count(writers, readers, axis + 1);
      return;
    }
    if (lowest_writer > highest_reader) {
      count_out_of_order(writers, readers, axis);
      return;
    }
    const Parties larger = writers.size() > readers.size() ? writers : readers;
    const auto middle = larger.begin() + (std::ssize(larger) / 2);
    std::ranges::nth_element(larger, middle, {}, value);
    const double pivot = value(*middle);
    const bool pivot_is_high =
        pivot > std::min(lowest_writer, lowest_reader);  // So that neither part is empty
    const auto split = [&](Parties side) {
      const auto high = std::ranges::partition(side, [&](const Party* party) {
        return pivot_is_high ? value(party) < pivot : value(party) <= pivot;
      });
      return std::pair(side.first(side.size() - high.size()), side.last(high.size()));
    };
    const auto [low_writers, high_writers] = split(writers);
    const auto [low_readers, high_readers] = split(readers);
    count(low_writers, low_readers, axis);
    count(high_writers, high_readers, axis);
    count(low_writers, high_readers, axis + 1);
    count_out_of_order(high_writers, low_readers, axis);
  }

  bool spend(std::int64_t steps) {
    effort_ -= pairs.counted ? steps : 0;
    pairs.counted = effort_ >= 0;
    return pairs.counted;
  }

  Pairs pairs;

 private:
  void count_out_of_order(Parties writers, Parties readers, std::size_t axis) {
    if (axis >= lifetime_axes) {
      count(writers, readers, axis + 1);
    }
  }

  void settle(Parties writers, Parties readers) {
    const rtps::EndpointAnnouncement& offered = writers.front()->endpoint->announcement;
    const rtps::EndpointAnnouncement& asked = readers.front()->endpoint->announcement;
    if (!spend(comparison_effort * std::ssize(offered.policies.partitions) *
               std::ssize(asked.policies.partitions))) {
      return;
    }
    const rtps::Match match = rtps::match(offered.policies, asked.policies);
    if (!match.meet) {
      return;
    }
    const rtps::TypeMatch types =
        rtps::match_types(offered.type, offered.policies.library, asked.type, asked.policies.library);
    if (types == rtps::TypeMatch::refused || !match) {
      add(writers, readers, &Party::refusals,
          &pairs.refused[types == rtps::TypeMatch::refused ? type_policy : match.incompatible]);
    } else if (writers.front()->era != readers.front()->era) {
      add(writers, readers, &Party::unknown, nullptr);
    } else if (types == rtps::TypeMatch::accepted) {
      add(writers, readers, &Party::matches, nullptr);
    } else if (spend(comparison_effort * std::ssize(writers) * std::ssize(readers))) {
      for (Party*& writer : writers) {
        for (Party*& reader : readers) {
          settle_by_witness({&writer, 1}, {&reader, 1});
        }
      }
    }
  }

  void settle_by_witness(Parties writer, Parties reader) {
    switch (witness_(*writer.front(), *reader.front())) {
      case rtps::TypeMatch::accepted:
        add(writer, reader, &Party::matches, nullptr);
        break;
      case rtps::TypeMatch::refused:
        add(writer, reader, &Party::refusals, &pairs.refused[type_policy]);
        break;
      case rtps::TypeMatch::undecided:
        add(writer, reader, &Party::unknown, &pairs.unknown);
        break;
    }
  }

  static void add(Parties writers, Parties readers, std::uint64_t Party::* tally, Clash* clash) {
    for (Party* writer : writers) {
      writer->*tally += readers.size();
    }
    for (Party* reader : readers) {
      reader->*tally += writers.size();
    }
    if (clash != nullptr) {
      *clash = {clash->pairs + (writers.size() * readers.size()), writers.front()->endpoint,
                readers.front()->endpoint};
    }
  }

  const TypeWitness& witness_;
  std::int64_t& effort_;
};

}  // namespace

Pairs count_pairs(std::vector<Party>& parties, const TypeWitness& witness, std::int64_t& effort) {
  Kinds writers;
  Kinds readers;
  for (Party& party : parties) {
    rtps::Policies kind = policies_of(party);
    kind.deadline_s = kind.liveliness_lease_s = kind.latency_budget_s = 0;
    Kinds& side = kind.writer ? writers : readers;
    side[{std::move(kind), party.endpoint->announcement.type, party.era}].push_back(&party);
  }
  // Without a pattern on either side, only those with a partition of the same name can meet.
  std::vector<std::vector<Party*>*> all;
  std::vector<std::size_t> with_pattern;
  std::map<std::string_view, std::vector<std::size_t>> by_partition;
  for (auto& [kind, members] : readers) {
    if (has_pattern(policies_of(*members.front()))) {
      with_pattern.push_back(all.size());
    }
    for (const std::string& name : policies_of(*members.front()).partitions) {
      by_partition[name].push_back(all.size());
    }
    all.push_back(&members);
  }
  PairCounter counter(witness, effort);
  for (auto kind = writers.begin(); kind != writers.end() && counter.pairs.counted; ++kind) {
    std::vector<std::size_t> candidates = with_pattern;
    const rtps::Policies& offered = policies_of(*kind->second.front());
    if (has_pattern(offered)) {
      candidates.resize(all.size());
      std::iota(candidates.begin(), candidates.end(), 0);
    } else {
      for (const std::string& name : offered.partitions) {
        std::ranges::copy(by_partition[name], std::back_inserter(candidates));
      }
      std::ranges::sort(candidates);
      candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    }
    for (const std::size_t place : candidates) {
      counter.count(kind->second, *all[place], 0);
    }
  }
  return counter.pairs;
}

}  // namespace discobench::captures
