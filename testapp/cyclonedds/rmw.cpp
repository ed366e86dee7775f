#include "testapp/cyclonedds/rmw.hpp"

#include <algorithm>
#include <thread>

#include "ros.h"
#include "sample.h"
#include "testapp/cyclonedds/entities.hpp"

namespace discobench::cyclonedds {
namespace {

/// The library only reads what it is lent.
template <typename Sequence, typename Element>
void lend(Sequence& sequence, const Element* first, std::size_t count) {
  sequence._buffer = reinterpret_cast<decltype(sequence._buffer)>(const_cast<Element*>(first));
  sequence._length = sequence._maximum = static_cast<std::uint32_t>(count);
}

char* lent(const std::string& text) {
  return const_cast<char*>(text.c_str());
}

void write_sample(dds_entity_t writer, const void* sample) {
  if (const dds_return_t result = dds_write(writer, sample); result < 0) {
    throw failure(std::string("Cyclone DDS cannot publish a sample: ") + dds_strretcode(result));
  }
}

template <typename Graph, typename Node>
void write_as(dds_entity_t writer, const ros::Graph& graph) {
  std::vector<Node> nodes;
  for (const ros::Graph::Node& node : graph.nodes) {
    Node& made = nodes.emplace_back(Node{lent(node.space), lent(node.name)});
    lend(made.readers, node.readers.data(), node.readers.size() / graph.gid_size);
    lend(made.writers, node.writers.data(), node.writers.size() / graph.gid_size);
  }
  Graph sample{};
  std::ranges::copy(graph.participant, sample.participant.data);
  lend(sample.nodes, nodes.data(), nodes.size());
  write_sample(writer, &sample);
}

/// Until the participant goes, and the waitset with it.
template <typename Graph>
void take_graphs(dds_entity_t reader, dds_entity_t waitset, Tracker* tracker) {
  while (dds_waitset_wait(waitset, nullptr, 0, DDS_INFINITY) > 0) {
    dds_sample_info_t info;
    for (void* sample = nullptr; dds_take(reader, &sample, &info, 1, 1) > 0; sample = nullptr) {
      if (const Graph& graph = *static_cast<Graph*>(sample); info.valid_data) {
        tracker->nodes_listed(rtps::prefix_hash(graph.participant.data), graph.nodes._length);
      }
      dds_return_loan(reader, &sample, 1);
    }
  }
}

}  // namespace

void configure_as_rmw(dds_qos_t* qos, const v1::Endpoint& endpoint, v1::RosDistro distro) {
  const int depth = ros::history_depth(endpoint);
  const dds_history_kind_t kind = depth == 0 ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST;
  dds_qset_history(qos, kind, depth == 0 ? DDS_LENGTH_UNLIMITED : depth);
  if (distro == v1::ROS_DISTRO_UNSPECIFIED) {
    return;
  }
  dds_qset_writer_data_lifecycle(qos, false);
  dds_qset_reliability(qos, endpoint.reliable() ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
                       endpoint.reliable() ? DDS_INFINITY : 0);
  if (endpoint.durable()) {
    dds_qset_durability_service(qos, 0, kind, depth == 0 ? DDS_LENGTH_UNLIMITED : depth, DDS_LENGTH_UNLIMITED,
                                DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
  }
  // Each service and each client has an id: 16 bytes in hexadecimal, without leading zeros.
  const std::string id = "serviceid=1.10.a0.b1.c2.d3.e4.f5.a6.b7.c8.d9.0.0.0.1;";
  const std::string data = ros::user_data(endpoint, distro, ros::is_of_service(endpoint) ? id : "");
  dds_qset_userdata(qos, data.data(), data.size());
}

const dds_topic_descriptor_t& type_of(const v1::Endpoint& endpoint, const v1::Ros& settings) {
  if (endpoint.topic_name() == rtps::graph_topic) {
    return settings.long_gids() ? rosmsg_LongGraph_desc : rosmsg_Graph_desc;
  }
  if (endpoint.has_flow()) {
    return discobench_Payload_desc;
  }
  return endpoint.topic_name() == rtps::parameter_events_topic ? rosmsg_Event_desc : discobench_Sample_desc;
}

ros::Gid gid_of(dds_entity_t entity) {
  dds_guid_t guid{};
  dds_get_guid(entity, &guid);
  return std::to_array(guid.v);
}

void write(dds_entity_t writer, const ros::Graph& graph) {
  graph.gid_size == sizeof(rosmsg_Id) ? write_as<rosmsg_Graph, rosmsg_Node>(writer, graph)
                                      : write_as<rosmsg_LongGraph, rosmsg_LongNode>(writer, graph);
}

void write(dds_entity_t writer, const ros::ParameterEvent& event) {
  const std::string empty;
  const rosmsg_Parameter parameter{.name = lent(event.parameter), .kind = 1, .text = lent(empty)};
  rosmsg_Event sample{.node = lent(event.node)};
  lend(sample.added, &parameter, 1);
  write_sample(writer, &sample);
}

// A listener would run under the locks of a delivery, which the tracker takes when it asks for a peer's name.
void follow_graph(dds_entity_t reader, Tracker& tracker, const v1::Ros& settings) {
  const dds_entity_t waitset = created(dds_create_waitset(dds_get_participant(reader)), "a waitset");
  created(
      dds_waitset_attach(waitset, created(dds_create_readcondition(reader, DDS_ANY_STATE), "a condition"), 0),
      "a waitset");
  std::thread(settings.long_gids() ? take_graphs<rosmsg_LongGraph> : take_graphs<rosmsg_Graph>, reader,
              waitset, &tracker)
      .detach();
}

}  // namespace discobench::cyclonedds
