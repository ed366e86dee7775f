// The C library's own functions, of the names that the program has taken over.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

namespace discobench {

template <std::size_t Size>
struct FunctionName {
  // NOLINTNEXTLINE(*-avoid-c-arrays,*-explicit-*): it is written as a string literal
  constexpr FunctionName(const char (&name)[Size]) { std::copy_n(name, Size, text.begin()); }

  std::array<char, Size> text{};
};

/// It is looked up as the program loads. dlsym takes the lock that dlopen holds while a library's constructor
/// runs, so a first use in a thread for which that constructor waits would stall both: LTTng's does, in
/// ROS 2.
template <FunctionName Name>
class LibcFunction {
 public:
  /// Null in the constructors of other libraries, which run before ours.
  static void* address_if_known() {
    static_cast<void>(&found_at_load);
    return found.load(std::memory_order_relaxed);
  }

  static void* address() {
    void* const known = address_if_known();
    return known != nullptr ? known : find();
  }

 private:
  static void* find() noexcept {
    // On some platforms these have an older version too, which dlsym may prefer.
    const std::string_view name = Name.text.data();
    void* function = name == "pthread_cond_timedwait" || name == "pthread_cond_wait"
                         ? dlvsym(RTLD_NEXT, Name.text.data(), "GLIBC_2.3.2")
                         : nullptr;
    function = function != nullptr ? function : dlsym(RTLD_NEXT, Name.text.data());
    found = function;
    return function;
  }

  static inline constinit std::atomic<void*> found = nullptr;
  static inline void* const found_at_load = find();
};

/// As in `in_libc<"poll">(poll)(fds, 1, 0)`. The argument gives the type.
template <FunctionName Name, typename Function>
Function* in_libc(Function* /*own*/) {
  return reinterpret_cast<Function*>(LibcFunction<Name>::address());
}

}  // namespace discobench
