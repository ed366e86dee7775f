// Cyclone DDS's configuration while it is being made.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proto/participant.pb.h"
#include "testapp/core/qos_file.hpp"
#include "testapp/cyclonedds/settings.hpp"

namespace discobench::cyclonedds {

inline constexpr const char* vendor = "Cyclone DDS";

/// The library, as far as its configuration depends on it.
struct Release {
  int major = 0;
  /// Fills in a value's ${VARIABLES}.
  std::function<std::string(const std::string&)> expand;
  /// What it makes of the file's text. Throws the file's rejection.
  std::function<Settings(const QosFile&, const std::string&)> read;

  /// 11 changed how participants are found.
  [[nodiscard]] bool is_11() const { return major >= 11; }
};

struct Draft {
  Draft(const v1::Configuration& configuration, Release library)
      : release(std::move(library)), file(configuration, vendor) {}

  /// The last element of that name, which is the one that counts.
  [[nodiscard]] pugi::xml_node get(std::string_view name) const {
    const std::vector<pugi::xml_node> found = QosFile::find(domain, {name});
    return found.empty() ? pugi::xml_node() : found.back();
  }
  /// The element at a path below <Domain>, which is made if it is not there.
  [[nodiscard]] pugi::xml_node at(std::string_view path) const { return QosFile::at(domain, path); }
  void set(std::string_view path, const std::string& text) const { QosFile::set(domain, path, text); }
  [[nodiscard]] bool is_unicast() const { return resolution.in_force().discovery() == v1::DISCOVERY_UNICAST; }

  Release release;
  QosFile file;
  pugi::xml_node domain;
  Settings settings;  // What the library made of the file
  v1::Resolution resolution;
};

}  // namespace discobench::cyclonedds
