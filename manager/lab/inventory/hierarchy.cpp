#include "manager/lab/inventory/hierarchy.hpp"

#include <algorithm>
#include <charconv>

#include "common/text.hpp"
#include "manager/lab/inventory/files.hpp"

namespace discobench {
namespace {

constexpr unsigned max_depth = 100;

void overlay(Variables& variables, const Variables& over) {
  for (const auto& [name, variable] : over) {
    variables[name] = variable;
  }
}

int priority_of(const Groups::Group& group) {
  int priority = 1;
  if (const auto found = group.variables.find("ansible_group_priority");
      found != group.variables.end() && !found->second.value.empty()) {
    const std::string& text = found->second.value;
    const char* end = text.data() + text.size();
    if (const auto [stop, error] = std::from_chars(text.data(), end, priority);
        stop != end || error != std::errc()) {
      throw bad_input(found->second.origin, "ansible_group_priority must be a whole number");
    }
  }
  return priority;
}

}  // namespace

Hierarchy::Hierarchy(Groups groups, std::filesystem::path folder)
    : written_(std::move(groups)), folder_(std::move(folder)) {
  for (const std::string& name : written_.group_names.list()) {
    descend(name, name == "all" ? 0 : 1);
  }
  adopt_orphans();
  std::set<std::tuple<unsigned, int, std::string>> ranks;
  for (const auto& [name, group] : written_.groups) {
    ranks.emplace(depths_[name], priority_of(group), name);
  }
  for (const auto& [depth, priority, name] : ranks) {
    const Variables& written = written_.groups[name].variables;
    Variables from_files = read_variables_of(name, folder_ / "group_vars", written_.warnings);
    if (!written.empty() || !from_files.empty()) {
      layers_.push_back({members_of(name), written, std::move(from_files)});
    }
  }
}

/// A group without a parent is a child of `all`. A host is in `ungrouped` exactly if it is in no other.
void Hierarchy::adopt_orphans() {
  std::set<std::string> grouped;
  for (const std::string& name : groups()) {
    if (depths_[name] == 1 && name != "ungrouped") {
      written_.groups["all"].children.add(name);
    }
    if (const auto& members = written_.groups[name].hosts.list(); name != "all" && name != "ungrouped") {
      grouped.insert(members.begin(), members.end());
    }
  }
  Names& ungrouped = written_.groups["ungrouped"].hosts = {};
  for (const std::string& host : hosts()) {
    if (!grouped.contains(host)) {
      ungrouped.add(host);
    }
  }
}

void Hierarchy::descend(const std::string& group, unsigned depth) {
  if (const auto known = depths_.find(group); known != depths_.end() && known->second >= depth) {
    return;
  }
  depths_[group] = depth;
  for (const std::string& child : written_.groups.at(group).children.list()) {
    if (depth > max_depth || child == "all") {
      throw bad_input(written_.groups.at(child).named_as_child,
                      "the group " + quote(child) + " is among its own children");
    }
    descend(child, depth + 1);
  }
}

Names Hierarchy::members_of(const std::string& group) const {
  Names members;
  Names family;
  family.add(group);
  for (std::size_t next = 0; next < family.list().size(); ++next) {
    const Groups::Group& one = written_.groups.at(family.list()[next]);
    std::ranges::for_each(one.hosts.list(), [&](const std::string& host) { members.add(host); });
    std::ranges::for_each(one.children.list(), [&](const std::string& child) { family.add(child); });
  }
  return members;
}

Variables Hierarchy::variables_of(const std::string& host) {
  Variables variables;
  Variables from_files;
  for (const Layer& layer : layers_) {
    if (layer.members.contains(host)) {
      overlay(variables, layer.written);
      overlay(from_files, layer.from_files);
    }
  }
  overlay(variables, from_files);
  overlay(variables, written_.hosts.at(host));
  overlay(variables, read_variables_of(host, folder_ / "host_vars", written_.warnings));
  return variables;
}

}  // namespace discobench
