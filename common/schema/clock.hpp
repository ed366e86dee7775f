// The clock that a point's times are on.
#pragma once

#include <array>
#include <string>
#include "common/modelled_time.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::array clock_names{"real", "slowed", "modelled"};

/// Whether its hosts have stated CPUs. The run's clock is then the lockstep clock, and `slowdown` only caps
/// its pace.
inline bool is_modelled(const v1::Settings& settings) {
  return settings.has_host_cores();
}

inline bool models_handshakes(const v1::Settings& settings) {
  return is_modelled(settings) && settings.has_identity();
}

inline bool has_links(const v1::Settings& settings) {
  return settings.has_link_rate();
}

/// Of the participants' clocks, against the run's.
inline Slowdown slowdown_of(const v1::Settings& settings) {
  return Slowdown(is_modelled(settings) ? 1 : settings.slowdown());
}

inline bool is_slowed(const v1::Settings& settings) {
  return slowdown_of(settings).slows();
}

inline bool is_emulated(const v1::Settings& settings) {
  return is_modelled(settings) || is_slowed(settings);
}

inline std::string clock_of(const v1::Settings& settings) {
  return clock_names[is_modelled(settings) ? 2 : is_slowed(settings) ? 1 : 0];
}

/// What follows a time, or a point's name, that is not on the real clock.
inline std::string clock_remark(const v1::Settings& settings) {
  return is_modelled(settings) ? " (modelled)" : is_slowed(settings) ? " (emulated)" : "";
}

/// The point's settings, with the size and the slowdown that this run had.
inline v1::Settings as_run(v1::Settings settings, const v1::Run& run) {
  if (run.has_participants_launched()) {
    settings.set_participants(run.participants_launched());
  }
  if (run.has_slowdown()) {
    settings.set_slowdown(run.slowdown());
  }
  return settings;
}

/// `timeout` is on the run's clock.
inline ModelledTime own_timeout(const v1::Settings& settings) {
  return slowdown_of(settings).modelled(Seconds(settings.timeout()));
}

}  // namespace discobench
