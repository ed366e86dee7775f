// Makes the one view model, proto/view.proto, from stored results.
#pragma once

#include <string>
#include <vector>

#include "monitor/results/store.hpp"
#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

v1::View view_of(const Store& store, const ViewOptions& options = {});

/// What the terminal shows of the same.
struct Recap {
  Table points;
  std::vector<std::string> opening;
  std::vector<std::string> remarks;  // Why points were skipped, or are not complete
  std::vector<std::string> warnings;
  std::vector<v1::View::Finding> stalls;
  std::vector<Table> answers;
  std::vector<std::string> conclusion;  // Of `advise`, which has no opening
};

/// Unless it is to be `whole`, it has what fits a screen: the answer, the main figures and the gravest
/// notices.
Recap recap_of(const Store& store, bool whole);

/// For the `id` and the `attempt` of the run.
std::vector<v1::HostShare> distribution_of(const Store& store, const v1::Run& run);

}  // namespace discobench
