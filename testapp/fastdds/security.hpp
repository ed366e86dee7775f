// DDS Security's plugins and files.
#pragma once

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// A step of `load_qos`. It changes the QoS, and the profile's text to match.
void enable_security(Qos& qos, Profile& profile, const v1::Tuning& wanted);

}  // namespace discobench::fastdds
