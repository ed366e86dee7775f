// Every combination of keys that is refused or skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/schema/wording.hpp"
#include "manager/campaign/request.hpp"
#include "manager/plan/remedy.hpp"
#include "manager/points/setup.hpp"

namespace discobench {

// What a condition is given, for the main group and then for each other one. Its type says when it is looked
// at.

/// Before a lab is opened. The keys that were left out have only the defaults that need no lab.
struct Asked {
  const PointRequest& request;
  const v1::Settings& point;
  std::uint32_t group;
  v1::Settings own;     // The group's keys, over those that it takes from the point
  bool carries_frames;  // The lab does that itself, as only the local lab can

  /// The group's keys alone.
  [[nodiscard]] const v1::Settings& stated() const {
    return group == 0 ? point : point.groups(static_cast<int>(group) - 1);
  }
  /// The name under which the user gave it: the group's own key, or else the campaign's.
  [[nodiscard]] std::string as_given(const std::string& key) const {
    const std::string name = in_group(group == 0 ? "" : own.name(), key);
    return request.origins.contains(name) ? name : key;
  }
  [[nodiscard]] bool given(const std::string& key) const { return request.origins.contains(as_given(key)); }
};

/// With the values in force, and the lab's hosts.
struct InForce : Asked {
  const PointSetup& setup;
  std::span<const v1::Host> hosts;
  bool is_first;  // Among the campaign's points

  [[nodiscard]] const Resolved& resolved() const { return *setup.groups[group].resolved; }
  [[nodiscard]] const TopologyFile* fleet() const { return setup.groups[group].fleet.get(); }
  [[nodiscard]] std::span<const v1::Host> own_hosts() const {
    const HostRange range = hosts_of_group(point, group);
    return hosts.subspan(range.first, range.count);
  }
};

/// Once it is known that the point can be planned.
struct Plannable : InForce {};

/// That a condition holds.
struct Match {
  std::vector<Value> values;  // For the fields of the reason
  // These take the place of the entry's first key, of that key's origin, and of the entry's hint.
  std::string key;
  std::optional<Origin> origin;
  Remedy remedy;
};

using Found = std::optional<Match>;

template <typename... Values>
Found when(bool holds, const Values&... values) {
  return holds ? Found(Match{{field_value(values)...}}) : std::nullopt;
}

/// Nothing if the key is empty.
inline Found blaming(const std::string& key, Found found = Match{}) {
  if (key.empty() || !found) {
    return std::nullopt;
  }
  found->key = key;
  return found;
}

template <typename Stage>
using Condition = std::optional<Match> (*)(const Stage&);

struct Refusal {
  enum class Outcome : std::uint8_t {
    refused,  // The campaign is bad input
    skipped,  // The other points are run
  };
  /// Where the reason lies.
  enum class Ground : std::uint8_t { meaning, middleware, lab };
  /// For what shows only in the making of a plan: the reason is the planner's error.
  struct ByPlanner {};

  std::string_view code;
  std::string_view keys;  // With spaces between them. An error is at the first
  Outcome outcome;
  Ground ground;
  std::variant<ByPlanner, Condition<Asked>, Condition<InForce>, Condition<Plannable>> condition;
  std::string_view reason;  // wording.hpp describes its fields
  std::string_view hint;    // For a refusal
  std::string_view remark;  // For the manual, where the reason does not say when or why
};

/// Of those that are looked at together, the first that holds counts. So a condition may rely on those above
/// it.
const std::vector<Refusal>& refusal_table();

}  // namespace discobench
