// The settings for TCP and TLS.
#pragma once

#include "testapp/cyclonedds/draft.hpp"

namespace discobench::cyclonedds {

void set_stream(Draft& draft, const v1::Configuration& configuration);
/// Adds the listening port, and for TLS the credentials.
void place_stream(Draft& draft, const v1::Assignment& assignment);

}  // namespace discobench::cyclonedds
