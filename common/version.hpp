#pragma once

#include <string>

namespace discobench {

std::string version();

}  // namespace discobench
