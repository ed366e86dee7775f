// What creating an endpoint takes, in any test.
#pragma once

#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>

#include "common/rtps/rtps.hpp"
#include "testapp/core/tracker.hpp"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Reports one endpoint's matches to the tracker.
class Matches : public dds::DataWriterListener, public dds::DataReaderListener {
 public:
  Matches(Tracker& tracker, int endpoint) : tracker_(tracker), endpoint_(endpoint) {}

  void on_publication_matched(dds::DataWriter* /*writer*/,
                              const dds::PublicationMatchedStatus& status) override {
    report(status, status.last_subscription_handle);
  }
  void on_subscription_matched(dds::DataReader* /*reader*/,
                               const dds::SubscriptionMatchedStatus& status) override {
    report(status, status.last_publication_handle);
  }
  void on_offered_incompatible_qos(dds::DataWriter* /*writer*/,
                                   const dds::OfferedIncompatibleQosStatus& /*status*/) override {
    tracker_.incompatible_qos();
  }
  void on_requested_incompatible_qos(dds::DataReader* /*reader*/,
                                     const dds::RequestedIncompatibleQosStatus& /*status*/) override {
    tracker_.incompatible_qos();
  }

 private:
  void report(const dds::MatchedStatus& status, const wire::InstanceHandle_t& other) {
    tracker_.matched(endpoint_, {static_cast<std::uint32_t>(status.current_count),
                                 static_cast<std::uint32_t>(status.total_count), status.current_count_change,
                                 rtps::prefix_hash(wire::iHandle2GUID(other).guidPrefix.value)});
  }

  Tracker& tracker_;
  int endpoint_;
};

/// A topology's endpoint has policies of its own.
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
  if (endpoint.has_manual_liveliness()) {
    qos.liveliness().kind =
        endpoint.manual_liveliness() ? dds::MANUAL_BY_TOPIC_LIVELINESS_QOS : dds::AUTOMATIC_LIVELINESS_QOS;
  }
  if (!endpoint.user_data().empty()) {
    qos.user_data().data_vec({endpoint.user_data().begin(), endpoint.user_data().end()});
  }
  return qos;
}

template <typename Entity>
Entity& created(Entity* entity, const std::string& what) {
  require(entity != nullptr, "create " + what);
  return *entity;
}

}  // namespace discobench::fastdds
