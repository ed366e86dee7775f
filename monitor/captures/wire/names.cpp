#include "monitor/captures/wire/names.hpp"

#include <fmt/ranges.h>

#include "common/rtps/ros.hpp"
#include "common/text.hpp"

namespace discobench::captures {
namespace {

constexpr std::size_t most_nodes = 256;
constexpr std::size_t longest_node_name = 512;

void add_node(Participant& owner, const std::string& name) {
  if (owner.nodes.size() < most_nodes && name.size() <= longest_node_name) {
    owner.nodes.insert(printable(name));
  }
}

/// Moves `rest` on past it. Nothing if it is no whole string.
std::optional<std::string> take_name(rtps::Fields& rest) {
  const std::size_t size = rest.u32(0);
  const rtps::Bytes text = rest.part(4, size).bytes;
  rest = rest.part(4 + ((size + 3) / 4 * 4));
  if (size == 0 || size > longest_node_name / 2 || text.size() != size || text.back() != 0) {
    return std::nullopt;
  }
  return std::string(text.begin(), text.end() - 1);
}

}  // namespace

std::string to_text(const rtps::Prefix& prefix) {
  return fmt::format("{:02x}", fmt::join(prefix, ""));
}

// The ids are those that the DDS Foundation lists.
std::string vendor_name(std::uint32_t vendor) {
  static const std::map<std::uint32_t, const char*> names{
      {0x0101, "Connext DDS"}, {0x0102, "OpenSplice DDS"},    {0x0103, "OpenDDS"},  {0x0105, "InterCOM DDS"},
      {0x0106, "CoreDX DDS"},  {0x010a, "Connext DDS Micro"}, {0x010f, "Fast DDS"}, {0x0110, "Cyclone DDS"},
      {0x0111, "GurumDDS"},    {0x0112, "RustDDS"},           {0x0113, "ZRDDS"},    {0x0114, "Dust DDS"},
      {0x0115, "Safe DDS"}};
  return names.contains(vendor) ? names.at(vendor) : fmt::format("vendor {:04x}", vendor);
}

std::string program_of(const Participant& participant) {
  for (const char* key : {"__ProcessName", "dds.sys_info.executable_filepath"}) {
    if (const std::string path = participant.property(key); !path.empty()) {
      return printable(path.substr(path.rfind('/') + 1));
    }
  }
  return participant.announcement ? printable(participant.announcement->name) : "";
}

std::string name_of(const Participant& participant) {
  if (!participant.nodes.empty()) {
    return join({participant.nodes.begin(), participant.nodes.end()}, ", ");
  }
  const std::string program = program_of(participant);
  return program == "RTPSParticipant" || program == "/" ? "" : program;  // The second is ROS 2's enclave
}

std::string label_of(const Participant& participant) {
  constexpr std::size_t most_named = 2;
  const std::string name =
      participant.nodes.empty()
          ? name_of(participant).substr(0, longest_node_name)
          : abridged_list({participant.nodes.begin(), participant.nodes.end()}, most_named, ", ");
  if (name.empty() || !participant.nodes.empty()) {
    return name.empty() ? to_text(participant.prefix) : printable(name);
  }
  // Many may run one program.
  for (const char* key : {"__Pid", "fastdds.physical_data.process", "dds.sys_info.process_id"}) {
    if (const std::string process = participant.property(key); !process.empty()) {
      return printable(name + " (process " + process.substr(0, 10) + ")");
    }
  }
  return printable(name) + " (" + to_text(participant.prefix) + ")";
}

std::string who(const Participant& participant) {
  return label_of(participant) + (participant.address ? " at " + address_text(*participant.address) : "");
}

std::string node_of(const Participant& owner, const Endpoint& endpoint) {
  const auto found = owner.node_of.find(endpoint.announcement.guid.entity);
  return found != owner.node_of.end() ? found->second : owner.nodes.size() == 1 ? *owner.nodes.begin() : "";
}

std::string topic_label(const std::string& topic) {
  const std::string name = printable(rtps::ros_name_of(topic));
  const bool of_ros = rtps::ros_name_of(topic).size() != topic.size();
  return name + (of_ros && topic.starts_with("rq/")   ? " (requests)"
                 : of_ros && topic.starts_with("rr/") ? " (replies)"
                                                      : "");
}

void learn_from_endpoint(Participant& owner, const rtps::EndpointAnnouncement& endpoint) {
  if (endpoint.policies.writer && endpoint.topic == rtps::graph_topic) {
    owner.graph_writer = endpoint.guid.entity;
  } else if (const auto node =
                 endpoint.policies.writer ? std::nullopt : rtps::node_that_serves(endpoint.topic)) {
    add_node(owner, *node);
  }
}

// rmw_dds_common's ParticipantEntitiesInfo: the participant's id, and for each node its namespace, its name,
// and the ids of its readers and of its writers.
bool learn_from_graph(Participant& owner, rtps::Bytes payload) {
  constexpr std::uint32_t participant_entity = 0x1c1;
  const rtps::Fields sample = rtps::Fields{payload, rtps::Fields{payload}.u16(0) == 1}.part(4);
  if (sample.prefix(0) != owner.prefix || rtps::Fields{sample.bytes}.u32(12) != participant_entity) {
    return false;
  }
  const std::size_t id_size = sample.u32(16) != 0 ? 16 : 24;  // As in `nodes_in_graph`
  std::vector<std::string> nodes;
  std::map<std::uint32_t, std::string> node_of;
  rtps::Fields rest = sample.part(id_size + 4);
  while (nodes.size() < rtps::nodes_in_graph(sample)) {
    const std::optional<std::string> space = take_name(rest);
    const std::optional<std::string> name = take_name(rest);
    if (!space || !name) {
      return false;
    }
    nodes.push_back(printable(*space + (space->ends_with('/') ? "" : "/") + *name));
    for (int list = 0; list < 2; ++list) {
      const std::size_t size = id_size * rest.u32(0);
      if (4 + size > rest.bytes.size()) {
        return false;
      }
      for (std::size_t at = 4; at < 4 + size; at += id_size) {
        node_of[rtps::Fields{rest.bytes}.u32(at + 12)] = nodes.back();
      }
      rest = rest.part(4 + size);
    }
  }
  if (rest.bytes.size() > 12) {  // More than the padding, or than the rest of Humble's id
    return false;
  }
  for (const std::string& node : nodes) {
    add_node(owner, node);
  }
  // A process that ends takes its endpoints out of the graph, and they keep their names here.
  if (owner.node_of.size() < most_nodes * 16) {
    owner.node_of.merge(node_of);
  }
  return true;
}

}  // namespace discobench::captures
