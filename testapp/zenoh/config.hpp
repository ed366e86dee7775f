// From a Configuration to a session's: the user's file or a profile, the campaign's keys, and the lab's
// endpoints.
#pragma once

#include <vector>

#include "testapp/zenoh/library.hpp"

namespace discobench::zenoh {

class Config {
 public:
  /// Throws bad input for a file that Zenoh refuses.
  explicit Config(const v1::Configuration& configuration);
  Config(const Config&) = delete;
  Config& operator=(const Config&) = delete;
  ~Config() { z_drop(z_move(config_)); }

  /// Opens a session that can reach nobody, since some faults show only then.
  void try_out();
  void place(const v1::Assignment& assignment, const std::string& id);
  [[nodiscard]] z_result_t open(z_owned_session_t& session);  // Only once

  v1::Resolution resolution;

 private:
  [[nodiscard]] std::string get(const char* path) const;
  void set(const char* path, const std::string& json);
  /// With a note, if the user's file had something else.
  void replace(const char* path, const std::string& json, const std::string& what_instead);
  /// Gives the way to discover that the file alone stands for.
  v1::Discovery read_shape();
  void choose_discovery(const v1::Configuration& configuration);
  void set_timers(const v1::Tuning& wanted);
  [[nodiscard]] std::string text() const;
  void place_endpoints(const v1::Assignment& assignment);
  void deploy(const v1::Configuration& configuration);
  void refuse_security() const;
  void confine();
  void use(const std::string& mode, const std::vector<std::string>& listen,
           const std::vector<std::string>& connect, bool scouts);

  z_owned_config_t config_{};
  bool from_user_;
  bool is_client_ = false;
  bool listens_on_loopback_ = false;
};

}  // namespace discobench::zenoh
