// What people call the participants and endpoints of a capture. All text is printable.
#pragma once

#include <string>

#include "monitor/captures/wire/roster.hpp"

namespace discobench::captures {

std::string to_text(const rtps::Prefix& prefix);
std::string vendor_name(std::uint32_t vendor);
/// Its own word for its program, or nothing.
std::string program_of(const Participant& participant);
/// Its ROS 2 nodes, or else its program, unless that is only the library's default.
std::string name_of(const Participant& participant);
/// Its first few nodes, or its program and what tells it from that one's other runs, or its GUID prefix.
std::string label_of(const Participant& participant);
/// That, and its address.
std::string who(const Participant& participant);
/// Empty unless the capture tells which node has it.
std::string node_of(const Participant& owner, const Endpoint& endpoint);
/// As ROS 2 calls the topic or the service. Any other keeps its name.
std::string topic_label(const std::string& topic);

/// Takes the name of a node, if this endpoint gives one away.
void learn_from_endpoint(Participant& owner, const rtps::EndpointAnnouncement& endpoint);
/// Takes the names in a sample of ROS 2's graph. False if it is no such sample of this participant's.
bool learn_from_graph(Participant& owner, rtps::Bytes payload);

}  // namespace discobench::captures
