// Fast DDS notes which transports use localhost by or-ing their kinds. From 3.0 to 3.2.2, the kind of shared
// memory is 19, which has UDP's bits. A participant whose UDP keeps to the lab's interface then discards the
// locators of its own host's peers, for one on localhost that no transport has. Later releases leave shared
// memory out of that note, and so does this.
#pragma once

#include <memory>

#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {

/// The same transport, which does not claim localhost.
std::shared_ptr<transports::SharedMemTransportDescriptor> beside_udp(
    const transports::SharedMemTransportDescriptor& settings);

}  // namespace discobench::fastdds
