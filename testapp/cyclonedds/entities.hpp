// What creating an endpoint takes, in any test.
#pragma once

#include <dds/dds.h>
#include <memory>
#include <string>
#include "common/error.hpp"
#include "testapp/core/tracker.hpp"
#include "testapp/exchange/sample.hpp"

namespace discobench::cyclonedds {

using Qos = std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)>;
using Listener = std::unique_ptr<dds_listener_t, void (*)(dds_listener_t*)>;

inline dds_entity_t created(dds_entity_t entity, const std::string& what) {
  if (entity < 0) {
    throw failure("Cyclone DDS cannot create " + what + ": " + dds_strretcode(entity));
  }
  return entity;
}

/// The same type, of which discovery tells only the name.
inline dds_topic_descriptor_t undescribed(const dds_topic_descriptor_t& type) {
  return {.m_size = type.m_size,
          .m_align = type.m_align,
          .m_flagset = type.m_flagset & ~std::uint32_t{DDS_TOPIC_XTYPES_METADATA},
          .m_nkeys = type.m_nkeys,
          .m_typename = type.m_typename,
          .m_keys = type.m_keys,
          .m_nops = type.m_nops,
          .m_ops = type.m_ops,
          .m_meta = type.m_meta};
}

/// Reports one endpoint's matches to the tracker.
struct Matches {
  Tracker* tracker;
  int endpoint;
  dds_entity_t entity = 0;  // Known from its first callback on
  bool writer = false;

  /// For a writer or a reader. This must outlast it.
  Listener listener() {
    tracker->name_peers_by(endpoint, [this](dds_instance_handle_t peer) { return name_of(peer); });
    Listener made(dds_create_listener(this), dds_delete_listener);
    dds_lset_publication_matched(made.get(), matched);
    dds_lset_subscription_matched(made.get(), matched);
    dds_lset_offered_incompatible_qos(made.get(), incompatible);
    dds_lset_requested_incompatible_qos(made.get(), incompatible);
    return made;
  }

  [[nodiscard]] std::uint64_t name_of(dds_instance_handle_t peer) const {
    const std::unique_ptr<dds_builtintopic_endpoint_t, void (*)(dds_builtintopic_endpoint_t*)> other(
        (writer ? dds_get_matched_subscription_data : dds_get_matched_publication_data)(entity, peer),
        dds_builtintopic_free_endpoint);
    return other ? rtps::prefix_hash(other->key.v) : 0;
  }

  template <typename Status>
  static void matched(dds_entity_t own, Status status, void* self) {
    auto& matches = *static_cast<Matches*>(self);
    Tracker::Status told{status.current_count, status.total_count, status.current_count_change};
    matches.entity = own;
    if constexpr (std::is_same_v<Status, dds_publication_matched_status_t>) {
      matches.writer = true;
      told.peer = status.last_subscription_handle;
    } else {
      told.peer = status.last_publication_handle;
    }
    matches.tracker->matched(matches.endpoint, told);
  }

  template <typename Status>
  static void incompatible(dds_entity_t /*entity*/, Status /*status*/, void* self) {
    static_cast<Matches*>(self)->tracker->incompatible_qos();
  }
};

}  // namespace discobench::cyclonedds
