#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace discobench {

/// Calls `work` with each index below `count`, on up to `width` threads. Once all have ended, it throws
/// what the lowest index threw.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work,
                        std::size_t width = SIZE_MAX) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(count, width)) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) {
        try {
          work(index);
        } catch (...) {
          errors[index] = std::current_exception();
        }
      }
    }));
  }
  workers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

}  // namespace discobench
