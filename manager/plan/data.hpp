// The data of a plan: who publishes to whom, and what that asks of the links.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/modelled_time.hpp"
#include "manager/plan/plan.hpp"

namespace discobench {

/// An endpoint of a plan.
struct DataEnd {
  const PlannedParticipant* owner;
  std::uint32_t place;

  [[nodiscard]] const v1::Endpoint& endpoint() const {
    return owner->participant.endpoints(static_cast<int>(place));
  }
};

/// Without those of the bridges, and without writers that have no rate.
struct DataTopic {
  std::vector<DataEnd> writers;
  std::vector<DataEnd> readers;
};

bool has_data(const Plan& plan);
/// By their names in DDS.
std::map<std::string, DataTopic> data_topics(const Plan& plan);
/// Whether the reader is meant to get the writer's samples, directly or by bridges.
bool is_served_by(const Plan& plan, const DataEnd& reader, const DataEnd& writer);

/// How long a run waits for the last samples.
ModelledTime drain_of(const v1::Settings& settings);

struct Overload {
  std::uint32_t host = 0;  // The first on the link
  bool is_shared = false;
  bool is_wifi = false;
  double megabits = 0;  // Of payload each second, as the next one
  double link_megabits = 0;
};

/// The link that the samples alone exceed the most, once all have joined.
std::optional<Overload> worst_overload(const Plan& plan, const v1::Settings& settings);

}  // namespace discobench
