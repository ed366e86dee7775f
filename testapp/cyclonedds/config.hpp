// Cyclone DDS's configuration: the file, the campaign's keys on top of it, and then the lab's.
#pragma once

#include <optional>
#include <string>

#include "proto/participant.pb.h"
#include "testapp/core/qos_file.hpp"

namespace discobench::cyclonedds {

inline constexpr const char* vendor = "Cyclone DDS";

class Config {
 public:
  /// Throws bad input for a file that is unusable.
  explicit Config(const v1::Configuration& configuration);

  [[nodiscard]] const v1::Resolution& resolution() const { return resolution_; }
  [[nodiscard]] const QosFile& file() const { return file_; }

  /// Adds the interface, the id, the ports and the peers.
  void place(const v1::Assignment& assignment);
  /// Binds it to loopback and to no fixed unicast port, to let the library check the rest.
  void place_for_trial();

 private:
  void normalise();
  void confine();
  void set_discovery(const v1::Tuning& wanted);
  void set_transport(const v1::Configuration& configuration);
  void set_timers(const v1::Tuning& wanted);
  void state_limits(bool secure);
  void set_exchange(const v1::Configuration& configuration);
  void place_stream(const v1::Assignment& assignment);

  [[nodiscard]] pugi::xml_node get(std::string_view name) const;
  /// The element at a path below <Domain>, which is made if it is not there.
  pugi::xml_node at(std::string_view path);
  [[nodiscard]] double seconds(std::string_view name, double otherwise) const;
  [[nodiscard]] std::optional<double> bytes(pugi::xml_node node, const std::string& text) const;

  QosFile file_;
  pugi::xml_node domain_;
  v1::Resolution resolution_;
};

}  // namespace discobench::cyclonedds
