// What creating an endpoint takes, in any test.
#pragma once

#include <dds/dds.h>

#include <memory>
#include <string>

#include "common/error.hpp"
#include "testapp/core/tracker.hpp"

namespace discobench::cyclonedds {

using Qos = std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)>;
using Listener = std::unique_ptr<dds_listener_t, void (*)(dds_listener_t*)>;

inline dds_entity_t created(dds_entity_t entity, const std::string& what) {
  if (entity < 0) {
    throw failure("Cyclone DDS cannot create " + what + ": " + dds_strretcode(entity));
  }
  return entity;
}

/// Reports one endpoint's matches to the tracker.
struct Matches {
  Tracker* tracker;
  int endpoint;

  /// For a writer or a reader. This must outlast it.
  Listener listener() {
    Listener made(dds_create_listener(this), dds_delete_listener);
    dds_lset_publication_matched(made.get(), matched);
    dds_lset_subscription_matched(made.get(), matched);
    dds_lset_offered_incompatible_qos(made.get(), incompatible);
    dds_lset_requested_incompatible_qos(made.get(), incompatible);
    return made;
  }

  template <typename Status>
  static void matched(dds_entity_t /*entity*/, Status status, void* self) {
    const auto& matches = *static_cast<Matches*>(self);
    matches.tracker->matched(matches.endpoint, status.current_count, status.total_count);
  }

  template <typename Status>
  static void incompatible(dds_entity_t /*entity*/, Status /*status*/, void* self) {
    static_cast<Matches*>(self)->tracker->incompatible_qos();
  }
};

}  // namespace discobench::cyclonedds
