#include "common/program/version.hpp"

namespace discobench {

std::string version() {
  return DISCOBENCH_VERSION;
}

}  // namespace discobench
