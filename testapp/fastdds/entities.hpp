// What creating an endpoint takes, in any test.
#pragma once

#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>

#include "testapp/core/tracker.hpp"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Reports one endpoint's matches to the tracker.
class Matches : public dds::DataWriterListener, public dds::DataReaderListener {
 public:
  Matches(Tracker& tracker, int endpoint) : tracker_(tracker), endpoint_(endpoint) {}

  void on_publication_matched(dds::DataWriter* /*writer*/,
                              const dds::PublicationMatchedStatus& status) override {
    tracker_.matched(endpoint_, status.current_count, status.total_count);
  }
  void on_subscription_matched(dds::DataReader* /*reader*/,
                               const dds::SubscriptionMatchedStatus& status) override {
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

 private:
  Tracker& tracker_;
  int endpoint_;
};

template <typename Entity>
Entity& created(Entity* entity, const std::string& what) {
  require(entity != nullptr, "create " + what);
  return *entity;
}

}  // namespace discobench::fastdds
