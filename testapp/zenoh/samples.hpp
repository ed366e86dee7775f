// The endpoints that carry samples.
#pragma once

#include <string>

#include "testapp/zenoh/library.hpp"

namespace discobench::zenoh {

/// Declares the publisher or the subscriber of one of the endpoints.
void open_samples(const z_loaned_session_t* session, const std::string& key, const v1::Endpoint& endpoint,
                  const middleware::SampleEndpoints& samples);

}  // namespace discobench::zenoh
