// How a participant finds the others.
#pragma once

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// A step of `load_qos`. It changes the QoS, and the profile's text to match.
void choose_discovery(Qos& qos, Profile& profile, const v1::Tuning& wanted);

/// Writes the same peers or servers as `place` sets into the profile, for a real program.
v1::Resolution::Deployed deploy(const Qos& qos, Profile& profile, const v1::Assignment& assignment);
/// Sets the interface, the id, the ports and the peers or the servers.
void place(Qos& qos, const v1::Assignment& assignment);

}  // namespace discobench::fastdds
