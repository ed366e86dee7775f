// What a user is advised to do, as values, and the one place that words it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// One way to cure a cause. An empty one stands for a way that the point does not accept.
struct Cure {
  std::string action;                                     // What to do outside the campaign
  std::vector<std::pair<std::string, std::string>> keys;  // And their values, as --set takes them

  [[nodiscard]] bool empty() const { return action.empty() && keys.empty(); }
  /// With the other's keys too, but for those that it sets itself. An empty one stays so.
  [[nodiscard]] Cure with(const Cure& other) const;
};

/// Alternatives, each of which is enough.
using Remedy = std::vector<Cure>;

/// "set `lease: 2s` and `announcement_period: 0.5s`; or stop the other programs". Empty cures are left out.
std::string in_words(const Remedy& remedy);

/// "TEXT: REMEDY", or only the text if there is no cure.
std::string with_remedy(const std::string& text, const Remedy& remedy);
v1::Notice with_remedy(v1::Notice notice, const Remedy& remedy);

}  // namespace discobench
