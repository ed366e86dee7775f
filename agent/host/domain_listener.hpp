// Which DDS domains other programs use, on this host or on its network.
#pragma once

#include <functional>

#include "proto/lab.pb.h"
#include "proto/results.pb.h"

namespace discobench {

/// Takes as long as the request says, unless it is `cancelled`. Throws bad input for a wrong request.
v1::ListenAnswer listen_to_domains(const v1::ListenRequest& request, const v1::Host& host,
                                   const std::function<bool()>& cancelled);

}  // namespace discobench
