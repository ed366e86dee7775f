// Fast DDS as rmw_fastrtps configures it: see participant.cpp, qos.cpp and init_rmw_context_impl.cpp there.
#pragma once

#include "testapp/fastdds/entities.hpp"
#include "testapp/ros/layer.hpp"

namespace discobench::fastdds {

void configure_as_rmw(dds::DomainParticipantQos& qos);
// Without a distro, these set only what publishing as a node takes.
void configure_as_rmw(dds::DataWriterQos& qos, const v1::Endpoint& endpoint, v1::RosDistro distro);
void configure_as_rmw(dds::DataReaderQos& qos, const v1::Endpoint& endpoint, v1::RosDistro distro);

/// The graph's reader asks for a port of its own, from 7000 on, and does without if it gets none.
dds::DataReaderQos with_own_port(dds::DataReaderQos qos);

ros::Gid gid_of(const wire::GUID_t& guid);

/// Also tells the tracker of the nodes in each sample of the graph.
class GraphListener final : public Matches {
 public:
  GraphListener(Tracker& tracker, int endpoint) : Matches(tracker, endpoint), listed_(tracker) {}

  void on_data_available(dds::DataReader* reader) override;

 private:
  Tracker& listed_;
};

}  // namespace discobench::fastdds
