// The UDP transports of a participant.
#pragma once

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// A step of `load_qos`. It changes the QoS, and the profile's text to match.
void choose_transports(Qos& qos, Profile& profile, const v1::Configuration& configuration);

}  // namespace discobench::fastdds
