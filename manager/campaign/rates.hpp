// How often a topology's publisher sends, and how much.
#pragma once

#include <optional>
#include <string>

#include "manager/campaign/yaml.hpp"

namespace discobench {

inline constexpr unsigned max_sample_bytes = 16 << 20;

/// In seconds, from the keys `freq_hz` and `period_ms`, each of which may be null; 0 without a rate.
double period_of(const YamlNode* frequency, const YamlNode* period);

/// The bytes of a serialized sample; 0 if neither gives them. The types of ros2-performance have their
/// payload's size in their names, or in `stated`, and a header besides.
unsigned sample_size(const std::string& type, std::optional<unsigned> stated);

}  // namespace discobench
