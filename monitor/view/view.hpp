// Makes the one view model, proto/view.proto, from stored results.
#pragma once

#include <optional>

#include "monitor/analysis/answers.hpp"
#include "monitor/results/store.hpp"
#include "monitor/view/reference.hpp"
#include "proto/view.pb.h"

namespace discobench {

struct ViewOptions {
  std::optional<Reference> reference;
  std::vector<Answer> first_answers;  // Before the campaign's own
  bool distributions = true;
};

v1::View view_of(const Store& store, const ViewOptions& options = {});

/// For the `id` and the `attempt` of the run.
std::vector<v1::HostShare> distribution_of(const Store& store, const v1::Run& run);

}  // namespace discobench
