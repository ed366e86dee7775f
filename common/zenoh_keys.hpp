// The keys that rmw_zenoh gives to a topic's data and to the graph, as its design document states them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/text.hpp"

namespace discobench::zenoh {

inline constexpr const char* token_space = "@ros2_lv";

/// As one chunk of a key.
inline std::string mangled(const std::string& name) {
  return replace_all(name, "/", "%");
}

/// Without DDS's prefix.
inline std::string ros_name(const std::string& topic) {
  return topic.starts_with("rt/") ? topic.substr(2) : topic;
}

/// Only its length matters.
inline std::string type_hash() {
  return "RIHS01_" + std::string(64, '0');
}

inline std::string data_key(std::uint32_t domain, const std::string& name, const std::string& type) {
  std::vector<std::string> chunks = split(name, '/');
  std::erase(chunks, "");
  chunks.insert(chunks.begin(), std::to_string(domain));
  chunks.insert(chunks.end(), {mangled(type), type_hash()});
  return join(chunks, "/");
}

}  // namespace discobench::zenoh
