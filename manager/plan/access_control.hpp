// What the `access_control` of a Zenoh configuration keeps from being discovered.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "manager/plan/plan.hpp"

namespace discobench {

/// Whether a key expression, with its `*`, `**` and `$*`, includes a key that has no wildcards.
bool includes_key(std::string_view expression, std::string_view key);

/// "`access_control` denies subscriptions to the topic /depth", if the group's matches need that. Empty if
/// nothing is denied, if `effective_qos` is not Zenoh's, or if it depends on a link's interface.
std::string denied_by_access_control(const std::string& effective_qos, std::uint32_t group,
                                     const std::function<Plan()>& plan);

}  // namespace discobench
