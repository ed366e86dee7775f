// What Cyclone DDS says that a configuration comes to.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace discobench::cyclonedds {

/// The library has no call that gives its settings, but it traces every one of them when it makes a domain.
class Settings {
 public:
  /// Takes lines such as "config: Domain/General/Transport/#text: udp {0}", and passes over the others.
  void add(std::string_view line);

  [[nodiscard]] bool empty() const { return values_.empty(); }
  /// `path` is "General/Transport" or "Discovery/Peers/Peer[@Address]". One value for each such element.
  [[nodiscard]] std::vector<std::string> all(const std::string& path) const;
  /// Empty if this release has no such setting.
  [[nodiscard]] std::string text(const std::string& path) const;
  /// Nothing for "default".
  [[nodiscard]] std::optional<double> seconds(const std::string& path) const;
  [[nodiscard]] std::optional<double> bytes(const std::string& path) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace discobench::cyclonedds
