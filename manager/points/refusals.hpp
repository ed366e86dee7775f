// Holds points against the table of refusals.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "common/error.hpp"
#include "manager/campaign/request.hpp"
#include "manager/points/setup.hpp"

namespace discobench {

/// Bad input that an entry of the table states.
struct Refused : Error {
  Refused(std::string_view entry, Origin origin, const std::string& cause, std::string hint)
      : Error(ExitStatus::bad_input, cause, std::move(hint), std::move(origin)), code(entry) {}

  std::string code;
};

// One for each kind of condition. They throw Refused, or give the reason to skip the point.

void check_as_asked(const PointRequest& request, bool carries_frames);
std::optional<v1::Notice> check_in_force(const PointRequest& request, const v1::Point& point,
                                         const PointSetup& setup, std::span<const v1::Host> hosts,
                                         bool carries_frames);
std::optional<v1::Notice> check_plannable(const PointRequest& request, const v1::Point& point,
                                          const PointSetup& setup, std::span<const v1::Host> hosts,
                                          bool carries_frames);

// An error of the planner's, as the entry with this code.

Refused planners_refusal(std::string_view code, const Origin& origin, const Error& error);
v1::Notice planners_skip(std::string_view code, const Error& error);

/// Does work of the planner's. Its BadKey becomes a refusal at the place where the key was given.
template <typename Work>
auto refusing_as(std::string_view code, const PointRequest& request, Work work) {
  try {
    return work();
  } catch (const BadKey& error) {
    throw planners_refusal(code, request.origin(error.key), error);
  }
}

}  // namespace discobench
