// The keys by which a campaign's points are named and told apart. All of it follows from the schema.
#pragma once

#include <vector>

#include "common/schema/field.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// `participants`, `robots` or `sample_size`: what a series runs along.
bool is_size_key(const Field* key);

/// Whether its values make other systems, or name them. A key such as `timeout` does not.
bool sets_systems_apart(const Field* key);

/// The key's value, unless that only follows from another key and the size.
Value own_value(const v1::Settings& settings, const Field* key);

/// `asked` has, for each point, the value in force of each key that the user or the schema gave it.
void choose_axes(v1::Campaign& campaign, const std::vector<v1::Settings>& asked);

/// Adds keys until any two points that differ in more than their size also differ in an axis.
void complete_axes(v1::Campaign& campaign);

}  // namespace discobench
