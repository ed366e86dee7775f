// The endpoints that carry samples.
#pragma once

#include <string>

#include "testapp/zenoh/library.hpp"

namespace discobench::zenoh {

/// Declares the publisher or the subscriber of one of the endpoints.
void open_samples(const z_loaned_session_t* session, const std::string& key, const v1::Endpoint& endpoint,
                  const middleware::SampleEndpoints& samples);

/// Only a reliable publisher that keeps all waits for room.
inline void as_rmw_zenoh(z_publisher_options_t& options, bool reliable, bool keeps_all) {
  options.reliability = reliable ? Z_RELIABILITY_RELIABLE : Z_RELIABILITY_BEST_EFFORT;
  options.congestion_control = reliable && keeps_all ? Z_CONGESTION_CONTROL_BLOCK : Z_CONGESTION_CONTROL_DROP;
}

}  // namespace discobench::zenoh
