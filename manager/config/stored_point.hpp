// A measured point, planned again from what the results keep of it.
#pragma once

#include <string>
#include <vector>

#include "manager/plan/plan.hpp"
#include "proto/results.pb.h"

namespace discobench {

struct StoredPoint {
  struct Program {
    std::string testapp;
    v1::Configuration configuration;  // With the QoS that ran
  };

  v1::Settings settings;
  std::vector<Program> programs;  // Of each group, and then of the servers
  Plan plan;
  bool has_routers = false;
  std::string governance;  // Its text, if the point is secure
};

/// `here` is this machine, whose test applications stand in for the lab's. Throws bad input for a point that
/// no file can configure, and if a library is missing.
StoredPoint plan_again(const v1::Campaign& campaign, const v1::Point& point, std::uint32_t domain,
                       const v1::Host& here);

}  // namespace discobench
