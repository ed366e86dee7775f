// A process's part in what the local lab models.
#pragma once

#include <cstdint>

#include "tap/clock/lockstep.hpp"
#include "tap/sockets/send_buffer.hpp"

namespace discobench {

/// Call it before there are threads. Gives what went wrong, or null. With an empty path, nothing is modelled.
inline const char* join_lab(const char* page_path, std::uint32_t host, const char* own_address,
                            const char* wired_address = "") {
  if (*page_path == '\0') {
    return nullptr;
  }
  std::size_t size = 0;
  lab::Page* const page = lab::map_page(page_path, size);
  if (page == nullptr) {
    return "it cannot map the lab's page";
  }
  charge_sends_to(*page, host, own_address, wired_address);
  return !page->has_clock || lockstep::join(*page, host, true)
             ? nullptr
             : "its C library's timed waits cannot be put on the model's clock; leave `host_cores` out";
}

}  // namespace discobench
