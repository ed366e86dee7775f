// What creating an endpoint takes, in any test.
#pragma once

#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>

#include <algorithm>
#include <mutex>
#include <vector>

#include "testapp/core/tracker.hpp"
#include "testapp/fastdds/qos.hpp"
#include "testapp/tap/rtps.hpp"

namespace discobench::fastdds {

/// Reports one endpoint's matches to the tracker.
class Matches : public dds::DataWriterListener, public dds::DataReaderListener {
 public:
  Matches(Tracker& tracker, int endpoint) : tracker_(tracker), endpoint_(endpoint) {}

  void on_publication_matched(dds::DataWriter* /*writer*/,
                              const dds::PublicationMatchedStatus& status) override {
    note(status.last_subscription_handle, status.current_count_change);
    tracker_.matched(endpoint_, status.current_count, status.total_count);
  }
  void on_subscription_matched(dds::DataReader* /*reader*/,
                               const dds::SubscriptionMatchedStatus& status) override {
    note(status.last_publication_handle, status.current_count_change);
    tracker_.matched(endpoint_, status.current_count, status.total_count);
  }
  void on_offered_incompatible_qos(dds::DataWriter* /*writer*/,
                                   const dds::OfferedIncompatibleQosStatus& /*status*/) override {
    tracker_.incompatible_qos();
  }
  void on_requested_incompatible_qos(dds::DataReader* /*reader*/,
                                     const dds::RequestedIncompatibleQosStatus& /*status*/) override {
    tracker_.incompatible_qos();
  }

  void list(v1::Matches& matches) {
    const std::lock_guard lock(mutex_);
    for (const std::uint64_t peer : peers_) {
      matches.add_endpoints(endpoint_);
      matches.add_peers(peer);
    }
  }

 private:
  /// Fast DDS 2 cannot be asked for an endpoint's matches afterwards.
  void note(const wire::InstanceHandle_t& other, int change) {
    const std::uint64_t peer = rtps::prefix_hash(wire::iHandle2GUID(other).guidPrefix.value);
    const std::lock_guard lock(mutex_);
    if (change > 0) {
      peers_.push_back(peer);
    } else if (const auto found = std::ranges::find(peers_, peer); change < 0 && found != peers_.end()) {
      peers_.erase(found);
    }
  }

  Tracker& tracker_;
  int endpoint_;
  std::mutex mutex_;
  std::vector<std::uint64_t> peers_;
};

/// A topology's endpoint has a reliability and a durability of its own.
template <typename EndpointQos>
EndpointQos with_own_policies(EndpointQos qos, const v1::Endpoint& endpoint) {
  if (endpoint.has_reliable()) {
    qos.reliability().kind =
        endpoint.reliable() ? dds::RELIABLE_RELIABILITY_QOS : dds::BEST_EFFORT_RELIABILITY_QOS;
  }
  if (endpoint.has_durable()) {
    qos.durability().kind =
        endpoint.durable() ? dds::TRANSIENT_LOCAL_DURABILITY_QOS : dds::VOLATILE_DURABILITY_QOS;
  }
  return qos;
}

template <typename Entity>
Entity& created(Entity* entity, const std::string& what) {
  require(entity != nullptr, "create " + what);
  return *entity;
}

}  // namespace discobench::fastdds
