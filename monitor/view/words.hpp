// Names, units and sentences, as all views have them.
#pragma once

#include <string>
#include <vector>

#include "common/schema/keys.hpp"
#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// Adds a sentence to the opening.
void say(v1::View& view, const std::string& text, Tone tone = Tone::none);
/// The opening's last sentence, if there are any.
void point_to_warnings(v1::View& view);

/// With the digits that the CSV gives it.
double as_exported(double figure);

std::vector<v1::View::Unit> units_of(const ColumnType& type);
/// For a row of runs: the causes of the incomplete ones first.
std::string remark_of(const std::string& reason, const std::vector<std::string>& causes);
/// "Sample size (bytes)".
std::string title_of(const Field* key);
/// "participants 4 · fastdds", for the keys that have a value.
std::string in_words(const std::vector<const Field*>& keys, const std::vector<Value>& values);
std::string in_words(const std::vector<const Field*>& keys, const v1::Settings& settings);

}  // namespace discobench
