// Cyclone DDS as rmw_cyclonedds uses it: see create_readwrite_qos and rmw_init_cs in its rmw_node.cpp.
#pragma once

#include <dds/dds.h>

#include "testapp/core/tracker.hpp"
#include "testapp/ros/layer.hpp"

namespace discobench::cyclonedds {

/// Without a distro, it sets only what publishing as a node takes.
void configure_as_rmw(dds_qos_t* qos, const v1::Endpoint& endpoint, v1::RosDistro distro);

/// The layout of its samples.
const dds_topic_descriptor_t& type_of(const v1::Endpoint& endpoint, const v1::Ros& settings);

ros::Gid gid_of(dds_entity_t entity);

void write(dds_entity_t writer, const ros::Graph& graph);
void write(dds_entity_t writer, const ros::ParameterEvent& event);

/// Starts a thread that tells the tracker of the nodes in each sample.
void follow_graph(dds_entity_t reader, Tracker& tracker, const v1::Ros& settings);

}  // namespace discobench::cyclonedds
