// The rates that each standard of Wi-Fi has, in Mbit/s.
#pragma once

#include <vector>

#include "proto/campaign.pb.h"

namespace discobench {

/// Of one stream on the standard's usual channel, with a good signal.
double usual_radio_rate(v1::Wifi wifi);
inline constexpr double usual_basic_rate = 6;

/// In rising order. The basic ones are those at which multicast can be sent.
std::vector<double> radio_rates(v1::Wifi wifi, bool basic);

/// The rates on either side of this one. None if it is one of them, as people round them.
std::vector<double> rates_around(const std::vector<double>& rates, double rate);

}  // namespace discobench
