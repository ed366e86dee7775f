#pragma once

#include <string>

#include "proto/participant.pb.h"

namespace discobench {

/// The library that this process really loaded, which may not be the one that it was built against.
/// `file_stem` is the start of its file's name, and `built_against` stands in if that has no version.
v1::Library loaded_library(const std::string& vendor, const std::string& file_stem,
                           const std::string& built_against);

}  // namespace discobench
