// Which points a command is about.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/schema/keys.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// The points that `--where` selects. Different keys must all hold; one key's values are alternatives.
class Filter {
 public:
  Filter() = default;
  /// Each condition is KEY=VALUE. Throws bad input for a value that no point of the campaign has.
  Filter(const std::vector<std::string>& conditions, const v1::Campaign& campaign);

  [[nodiscard]] bool selects(const v1::Point& point) const;

 private:
  std::map<const Field*, std::set<Value>> wanted_;  // A null key is `point`
};

/// The value of `key` among the campaign's points that the user means by `text`. Throws bad input,
/// at `flag`, if none has it. A null key is the point's number.
Value find_value(const v1::Campaign& campaign, const Field* key, const std::string& text,
                 const std::string& flag);

}  // namespace discobench
