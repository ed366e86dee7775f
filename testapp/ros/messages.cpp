#include "testapp/ros/messages.hpp"

#include <cstring>

namespace discobench::ros {
namespace {

struct CdrWriter {
  template <typename Number>
  void number(Number value) {
    const std::size_t at = (bytes.size() + sizeof value - 1) / sizeof value * sizeof value;
    bytes.resize(at + sizeof value);
    std::memcpy(&bytes[at], &value, sizeof value);
  }

  void count(std::size_t size) { number(static_cast<std::uint32_t>(size)); }

  void text(const std::string& value) {
    count(value.size() + 1);
    bytes.insert(bytes.end(), value.c_str(), value.c_str() + value.size() + 1);
  }

  std::vector<std::uint8_t> bytes;
};

}  // namespace

void Graph::append(const Gid& gid, std::vector<std::uint8_t>& ids) const {
  ids.insert(ids.end(), gid.begin(), gid.end());
  ids.resize(ids.size() + gid_size - gid.size());
}

std::vector<std::uint8_t> serialized(const Graph& graph) {
  CdrWriter out;
  graph.append(graph.participant, out.bytes);
  out.count(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes) {
    out.text(node.space);
    out.text(node.name);
    for (const std::vector<std::uint8_t>* ids : {&node.readers, &node.writers}) {
      out.count(ids->size() / graph.gid_size);
      out.bytes.insert(out.bytes.end(), ids->begin(), ids->end());
    }
  }
  return std::move(out.bytes);
}

std::vector<std::uint8_t> serialized(const ParameterEvent& event) {
  constexpr std::uint8_t flag_type = 1;
  constexpr int empty_lists = 5 + 2;  // The value's arrays, and then the changed and the deleted parameters
  CdrWriter out;
  out.number(std::uint64_t{0});  // The time
  out.text(event.node);
  out.count(1);
  out.text(event.parameter);
  out.number(flag_type);
  out.number(std::uint8_t{0});
  out.number(std::int64_t{0});
  out.number(0.0);
  out.text("");
  for (int list = 0; list < empty_lists; ++list) {
    out.count(0);
  }
  return std::move(out.bytes);
}

}  // namespace discobench::ros
