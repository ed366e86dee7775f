// Cyclone DDS's configuration: the file, the campaign's keys on top of it, and then the lab's.
#pragma once

#include <functional>
#include <string>

#include "proto/participant.pb.h"
#include "testapp/core/addresses.hpp"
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

class Config {
 public:
  /// Throws bad input for a file that is unusable.
  Config(const v1::Configuration& configuration, Release release);

  [[nodiscard]] const v1::Resolution& resolution() const { return resolution_; }
  [[nodiscard]] const QosFile& file() const { return file_; }

  /// Adds the interface, the id, the ports and the peers.
  void place(const v1::Assignment& given);
  /// Binds it to loopback and to no fixed unicast port, to let the library check the rest.
  void place_for_trial();

 private:
  // In config.cpp: before the library reads it, and then from what the library says.
  void normalise();
  void confine();
  void apply_keys(const v1::Tuning& wanted);
  [[nodiscard]] Settings ask_library() const;
  void set_transport(const v1::Configuration& configuration);
  void set_timers(const v1::Tuning& wanted);
  // In config_discovery.cpp.
  /// Gives what the file's interfaces leave of <AllowMulticast>.
  std::string replace_interfaces();
  void set_discovery(const v1::Tuning& wanted);
  void replace_peers(const v1::Tuning& wanted);
  void state_limits(bool secure);
  void write_peers(const std::vector<Target>& targets);
  // In config_samples.cpp.
  void set_stream(const v1::Configuration& configuration);
  void set_exchange(const v1::Configuration& configuration);
  void place_stream(const v1::Assignment& assignment);

  [[nodiscard]] pugi::xml_node get(std::string_view name) const;
  /// The element at a path below <Domain>, which is made if it is not there.
  [[nodiscard]] pugi::xml_node at(std::string_view path) const { return QosFile::at(domain_, path); }
  void set(std::string_view path, const std::string& text) const { QosFile::set(domain_, path, text); }
  [[nodiscard]] bool is_unicast() const {
    return resolution_.in_force().discovery() == v1::DISCOVERY_UNICAST;
  }

  Release release_;
  QosFile file_;
  pugi::xml_node domain_;
  Settings settings_;
  v1::Resolution resolution_;
  PeerList peers_;
  bool loopback_ = false;
  bool prefers_multicast_ = false;
  bool lacks_multicast_ = false;  // The file's interface does
};

}  // namespace discobench::cyclonedds
