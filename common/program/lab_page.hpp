// The local lab's page, for the programs that outlast a run.
#pragma once

#include <memory>
#include <string>

#include "common/error.hpp"
#include "proto/lab_page.hpp"

namespace discobench {

/// Null if the path is empty.
inline std::shared_ptr<lab::Page> open_lab_page(const std::string& path) {
  if (path.empty()) {
    return nullptr;
  }
  std::size_t size = 0;
  lab::Page* const page = lab::map_page(path.c_str(), size);
  if (page == nullptr) {
    throw system_failure("map the lab's page");
  }
  return {page, [size](lab::Page* mapped) { munmap(mapped, size); }};
}

}  // namespace discobench
