// What the other files of this folder need of zenoh-c.
#pragma once

#include <zenoh.h>

#include <string>
#include <string_view>

#include "common/error.hpp"
#include "testapp/core/middleware.hpp"

#ifndef Z_FEATURE_UNSTABLE_API
#error "zenoh-c must be built with its unstable API, as it is for rmw_zenoh"
#endif

namespace discobench::zenoh {

inline constexpr const char* vendor = "Zenoh";

inline std::string_view text_of(const z_loaned_string_t* text) {
  return {z_string_data(text), z_string_len(text)};
}

/// Of this thread's last call that failed.
inline std::string last_error() {
  z_view_string_t text;
  zc_get_last_error(&text);
  return std::string(text_of(z_loan(text)));
}

inline void require(z_result_t result, const std::string& action) {
  if (result != Z_OK) {
    throw failure("Zenoh cannot " + action + ": " + last_error());
  }
}

/// Lasts as long as its text does.
class KeyExpression {
 public:
  explicit KeyExpression(const std::string& text) {
    require(z_view_keyexpr_from_str(&view_, text.c_str()), "use " + text);
  }
  [[nodiscard]] const z_loaned_keyexpr_t* get() const { return z_loan(view_); }

 private:
  z_view_keyexpr_t view_{};
};

}  // namespace discobench::zenoh
