// Cyclone DDS's configuration: the file, the campaign's keys on top of it, and then the lab's.
#pragma once

#include "testapp/cyclonedds/discovery.hpp"
#include "testapp/cyclonedds/draft.hpp"

namespace discobench::cyclonedds {

class Config {
 public:
  /// Throws bad input for a file that is unusable.
  Config(const v1::Configuration& configuration, Release release);
  Config(const Config&) = delete;
  Config& operator=(const Config&) = delete;

  [[nodiscard]] const v1::Resolution& resolution() const { return draft_.resolution; }
  [[nodiscard]] const QosFile& file() const { return draft_.file; }

  /// Adds the interface, the id, the ports and the peers.
  void place(const v1::Assignment& given) { discovery_.place(given); }
  /// Binds it to loopback and to no fixed unicast port, to let the library check the rest.
  void place_for_trial();

 private:
  // Before the library reads it, and then from what the library says.
  void normalise();
  void confine();
  void apply_keys(const v1::Tuning& wanted);
  void add_rmw_settings();
  [[nodiscard]] Settings ask_library() const;
  void set_transport(const v1::Configuration& configuration);
  void set_timers(const v1::Tuning& wanted);
  void set_exchange(const v1::Configuration& configuration);

  Draft draft_;
  Discovery discovery_{draft_};
};

}  // namespace discobench::cyclonedds
