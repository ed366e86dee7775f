// A Fast DDS XML file. The library alone reads its settings: this makes it safe to load, and keeps its text
// in step with what is changed afterwards, so that what is stored is what ran.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "testapp/core/addresses.hpp"
#include "testapp/core/qos_file.hpp"

namespace discobench::fastdds {

inline constexpr const char* vendor = "Fast DDS";

inline std::string multicast_group(bool ipv6) {
  return ipv6 ? "ff1e::ffff:efff:1" : "239.255.0.1";
}

/// A GUID prefix as the XML has it.
inline std::string server_prefix_text(unsigned number) {
  return fmt::format("44.53.{:02x}.5f.45.50.52.4f.53.49.4d.41", number % 256);
}

class Profile : public QosFile {
 public:
  /// Takes out what could reach outside the run's folder, and puts stand-ins for the user's addresses, which
  /// the library would look up. Throws bad input for what cannot be left out.
  explicit Profile(const v1::Configuration& configuration);

  /// Once the library has checked them too.
  void drop_unused_profiles();

  [[nodiscard]] pugi::xml_node profiles() const { return profiles_; }
  /// Whether the file, or else the library, has the participants of a process discover each other directly.
  [[nodiscard]] bool has_in_process_shortcut() const { return in_process_shortcut_; }
  /// The <rtps> of the default participant profile, which is made if there is none.
  pugi::xml_node rtps();
  /// The first element with one of these names, to blame.
  [[nodiscard]] pugi::xml_node any_of(Names names) const;
  /// Sets an element below <rtps> to what a key says. Gives the element, with that text.
  pugi::xml_node set_by_key(const std::string& path, const std::string& key, const std::string& text = {});
  static void add_locator(pugi::xml_node list, const Target& target, bool ipv6);

 private:
  void select_profiles();
  void refuse_plugins() const;
  void put_stand_ins();

  pugi::xml_node profiles_;
  pugi::xml_node participant_;
  std::vector<pugi::xml_node> unused_;
  bool in_process_shortcut_ = true;
};

}  // namespace discobench::fastdds
