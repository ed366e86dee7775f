#include "monitor/analysis/compare/pairing.hpp"

#include <algorithm>
#include <set>

#include "common/schema/keys.hpp"
#include "monitor/analysis/compare/differences.hpp"

namespace discobench {
namespace {

using Keys = std::vector<const Field*>;
using Member = Side::Member;

bool tells_apart(const Keys& keys, const Side& side) {
  std::set<std::vector<Value>> seen;
  return std::ranges::all_of(
      side.members, [&](const Member& one) { return seen.insert(values_at(*one.point, keys)).second; });
}

bool varies_within(const Field* key, const Side& side) {
  return std::ranges::any_of(side.members, [&](const Member& one) {
    return value_of(one.point->settings(), key) != value_of(side.members.front().point->settings(), key);
  });
}

Keys pairing_keys(const Side& base, const Side& next, const Field* by) {
  const Keys of_base = axes_of(*base.campaign);
  const Keys of_next = axes_of(*next.campaign);
  Keys keys = keys_in(*base.campaign);
  std::ranges::copy_if(keys_in(*next.campaign), std::back_inserter(keys),
                       [&](const Field* key) { return std::ranges::count(keys, key) == 0; });
  std::erase_if(keys, [&](const Field* key) {
    const bool sizes_systems = by == nullptr && !base.members.empty() &&
                               !is_exchange(test_of(*base.campaign)) &&
                               key == size_key(base.members.front().point->settings());
    if (!sizes_systems && std::ranges::count(of_base, key) + std::ranges::count(of_next, key) == 0) {
      return true;
    }
    // A key that goes with `by`, such as each middleware's own QoS file, is part of what is compared.
    return by != nullptr && !varies_within(key, base) && !varies_within(key, next) &&
           (!is_size_key(key) || is_exchange(test_of(*base.campaign)) || is_size_key(by) ||
            by->name() == "topology");
  });
  Keys measured = keys;
  std::erase_if(measured, std::not_fn(sets_systems_apart));
  return tells_apart(measured, base) && tells_apart(measured, next) ? measured : keys;
}

/// Whether they agree wherever a key applies to both: `identity` does not apply without security.
bool compatible(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::equal(
      a, b, [](const Value& x, const Value& y) { return x == y || x == Value{} || y == Value{}; });
}

std::vector<Pair> match(const Side& base, const Side& next, const Keys& keys) {
  using Place = std::pair<double, std::vector<Value>>;
  const auto place_of = [&](const Member& one) {
    const v1::Settings& settings = one.point->settings();
    return Place{is_modelled(settings) ? 0 : slowdown_of(settings).factor(), values_at(*one.point, keys)};
  };
  std::map<Place, const Member*> free;
  for (const Member& one : next.members) {
    free.emplace(place_of(one), &one);
  }
  std::vector<Pair> pairs;
  std::vector<const Member*> left;
  for (const Member& one : base.members) {
    if (const auto twin = free.extract(place_of(one))) {
      pairs.push_back({&one, twin.mapped()});
    } else {
      left.push_back(&one);
    }
  }
  for (const Member* one : left) {
    const Place place = place_of(*one);
    for (const auto& [other_place, other] : free) {
      if (place.first == other_place.first && compatible(place.second, other_place.second)) {
        pairs.push_back({one, other});
      }
    }
  }
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::pair(pair.base, pair.next); });
  return pairs;
}

}  // namespace

Side::Side(const v1::Campaign& record, const std::vector<v1::Run>& runs) : campaign(&record) {
  std::map<const v1::Point*, std::vector<const v1::Run*>> findings;
  for (const v1::Run& run : runs) {
    if (is_finding(run)) {
      findings[&point_of(record, run)].push_back(&run);
    }
  }
  for (const v1::Point& point : record.points()) {
    if (!record.has_search() || findings.contains(&point)) {
      members.push_back({&point, findings[&point]});
    }
  }
}

v1::Settings Pairing::shared(const Pair& pair) const {
  v1::Settings settings = pair.base->point->settings();
  const v1::Settings& next = pair.next->point->settings();
  for (const Field* key : keys_in({&next})) {
    if (const Value value = value_of(next, key); value != Value{}) {
      assign(settings, key, value);
    }
  }
  return settings;
}

Pairing pair_points(const Side& base, const Side& next, const Field* by) {
  Pairing pairing{pairing_keys(base, next, by)};
  pairing.pairs = match(base, next, pairing.keys);
  pairing.warnings = name_differences(base, next, pairing, by);
  std::erase_if(pairing.pairs, is_skipped);
  return pairing;
}

}  // namespace discobench
