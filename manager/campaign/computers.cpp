#include "manager/campaign/computers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_computers = 12;  // A robot's network is a /28

void add_computer(Topology& topology, const std::string& name, const Origin& origin) {
  if (std::ranges::count(topology.computers, name) == 0) {
    topology.computers.push_back(name);
  }
  if (topology.computers.size() > max_computers) {
    throw bad_input(origin, fmt::format("a robot has more than the limit of {} computers", max_computers),
                    "describe one robot, and multiply it with `robots`");
  }
}

}  // namespace

void assign_computers(Topology& topology, const std::vector<YamlNode>& listed, const std::string& source) {
  for (const YamlNode& entry : listed) {
    if (trim(entry.text).empty()) {
      throw bad_input(entry.origin, "'computers' must be a list of names", R"(write it as ["pc", "base"])");
    }
    add_computer(topology, printable(trim(entry.text)), entry.origin);
  }
  std::map<std::string, const Topology::Node*> placed;  // By process
  for (const Topology::Node& node : topology.nodes) {
    if (node.computer.empty()) {
      continue;
    }
    if (!listed.empty() && std::ranges::count(topology.computers, node.computer) == 0) {
      throw bad_input({source, node.line},
                      fmt::format("the node {} is on the computer {}, which 'computers' does not list",
                                  quote(node.name), quote(node.computer)),
                      suggestion(node.computer, topology.computers));
    }
    add_computer(topology, node.computer, {source, node.line});
    if (const Topology::Node& first = *placed.emplace(node.process, &node).first->second;
        !node.process.empty() && first.computer != node.computer) {
      throw bad_input(
          {source, node.line},
          fmt::format("the node {} is on the computer {}, and shares the process {} with {} on {}",
                      quote(node.name), quote(node.computer), quote(node.process), quote(first.name),
                      quote(first.computer)),
          "give them one computer, or a process each");
    }
  }
  for (Topology::Node& node : topology.nodes) {
    if (node.computer.empty() && !topology.computers.empty()) {
      node.computer = !node.process.empty() && placed.contains(node.process) ? placed[node.process]->computer
                                                                             : topology.computers.front();
    }
  }
  for (const YamlNode& entry : listed) {
    if (const std::string name = printable(trim(entry.text));
        std::ranges::count(topology.nodes, name, &Topology::Node::computer) == 0) {
      throw bad_input(entry.origin, "no node uses the computer " + quote(name),
                      "give some node \"computer\": \"" + name + "\", or take it off the list");
    }
  }
}

}  // namespace discobench
