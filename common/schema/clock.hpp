// The clock that a point's times are on.
#pragma once

#include <array>
#include <string>
#include "common/modelled_time.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::array clock_names{"real", "slowed", "modelled"};

/// Whether its hosts have stated CPUs. The slowdown is then only the method, and no part of what is measured.
inline bool is_modelled(const v1::Settings& settings) {
  return settings.has_host_cores();
}

inline bool has_links(const v1::Settings& settings) {
  return settings.has_link_rate();
}

/// 1 in a test that has no such key, and for `auto`, until `as_run` has put a run's factor in its place.
inline Slowdown slowdown_of(const v1::Settings& settings) {
  return Slowdown(settings.slowdown());
}

inline bool is_slowed(const v1::Settings& settings) {
  return !is_modelled(settings) && slowdown_of(settings).slows();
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

/// The point's settings, with the slowdown that this run used.
inline v1::Settings as_run(v1::Settings settings, const v1::Run& run) {
  if (run.has_participants_launched()) {
    settings.set_participants(run.participants_launched());
  }
  if (run.has_slowdown()) {
    settings.set_slowdown(run.slowdown());
  }
  return settings;
}

/// `timeout` is on a modelled run's own clock, and real for any other.
inline Seconds real_timeout(const v1::Settings& settings) {
  return is_modelled(settings) ? slowdown_of(settings).real_seconds(ModelledTime(settings.timeout()))
                               : Seconds(settings.timeout());
}

inline ModelledTime own_timeout(const v1::Settings& settings) {
  return slowdown_of(settings).modelled(real_timeout(settings));
}

}  // namespace discobench
