// The cures that `advise` tries. After a change, `discobench schema cures` writes docs/cures.md again.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "manager/campaign/request.hpp"

namespace discobench {

struct CureKind {
  std::string_view name;
  std::string_view family;    // Words. Two cures that share one cannot be combined
  std::string_view keys;      // As --set takes them, with spaces between
  std::string_view costs;     // Ends "It costs ..."
  std::string_view gives_up;  // Ends "It gives up ..."; may be empty
  std::string_view needs;     // What `applies` asks for, in words
  bool (*applies)(const v1::Settings& in_force);
};

std::span<const CureKind> cure_kinds();

/// Changes a point as it was read, for all of its groups. `target` is the size that is asked about. Gives the
/// keys that it has set.
std::string apply_cure(const CureKind& cure, std::uint32_t target, PointRequest& request);

/// The manual's page.
std::string cure_page();

}  // namespace discobench
