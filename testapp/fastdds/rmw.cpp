#include "testapp/fastdds/rmw.hpp"

#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>

#include <bit>

#include "testapp/fastdds/ros_types.hpp"

namespace discobench::fastdds {
namespace {

template <typename EndpointQos>
void configure_endpoint(EndpointQos& qos, const v1::Endpoint& endpoint, v1::RosDistro distro) {
  const int depth = ros::history_depth(endpoint);
  qos.history().kind = depth == 0 ? dds::KEEP_ALL_HISTORY_QOS : dds::KEEP_LAST_HISTORY_QOS;
  qos.history().depth = std::max(qos.history().depth, depth);
  if (dds::ResourceLimitsQosPolicy& limits = qos.resource_limits(); endpoint.has_depth() &&
                                                                    limits.max_samples_per_instance > 0 &&
                                                                    depth > limits.max_samples_per_instance) {
    limits.max_samples = limits.max_instances = limits.max_samples_per_instance =
        0;  // Or Fast DDS 3 refuses it
  }
  qos.endpoint().history_memory_policy = wire::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  const std::string data = ros::user_data(endpoint, distro);
  if (!data.empty()) {
    qos.user_data().data_vec({data.begin(), data.end()});
  }
}

/// Later releases give a reader's a place of its own.
auto& representations_of(auto& qos) {
  if constexpr (requires { qos.representation(); }) {
    return qos.representation().m_value;
  } else {
    return qos.type_consistency().representation.m_value;
  }
}

}  // namespace

void configure_as_rmw(dds::DomainParticipantQos& qos) {
  qos.name("/");
  std::vector<std::uint8_t> data(ros::enclave_user_data.begin(), ros::enclave_user_data.end());
  data.push_back(0);
  qos.user_data().data_vec(data);
  wire::BuiltinAttributes& builtin = qos.wire_protocol().builtin;
  builtin.readerHistoryMemoryPolicy = builtin.writerHistoryMemoryPolicy =
      wire::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
}

void configure_as_rmw(dds::DataWriterQos& qos, const v1::Endpoint& endpoint, v1::RosDistro distro) {
  configure_endpoint(qos, endpoint, distro);
  if (distro != v1::ROS_DISTRO_UNSPECIFIED) {
    qos.publish_mode().kind = dds::SYNCHRONOUS_PUBLISH_MODE;
  }
  if (distro >= v1::ROS_DISTRO_JAZZY) {
    representations_of(qos) = {dds::XCDR_DATA_REPRESENTATION};
  }
}

void configure_as_rmw(dds::DataReaderQos& qos, const v1::Endpoint& endpoint, v1::RosDistro distro) {
  configure_endpoint(qos, endpoint, distro);
  if (distro >= v1::ROS_DISTRO_JAZZY) {
    representations_of(qos) = {dds::XCDR_DATA_REPRESENTATION};
  }
}

dds::DataReaderQos with_own_port(dds::DataReaderQos qos) {
  qos.properties().properties().emplace_back("fastdds.unique_network_flows", "");
  return qos;
}

ros::Gid gid_of(const wire::GUID_t& guid) {
  ros::Gid gid{};
  std::ranges::copy(guid.entityId.value, std::ranges::copy(guid.guidPrefix.value, gid.begin()).out);
  return gid;
}

void GraphListener::on_data_available(dds::DataReader* reader) {
  RosSample sample;
  for (dds::SampleInfo info; ok(reader->take_next_sample(&sample, &info));) {
    if (info.valid_data) {
      listed_.nodes_listed(rtps::prefix_hash(wire::iHandle2GUID(info.publication_handle).guidPrefix.value),
                           rtps::nodes_in_graph({sample.bytes, std::endian::native == std::endian::little}));
    }
  }
}

}  // namespace discobench::fastdds
