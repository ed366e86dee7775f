// How a call of either service fails.
#pragma once

#include <grpcpp/support/status.h>
#include <functional>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {

/// An error crosses gRPC as a code, its cause as the message and its hint as the details.
inline grpc::Status guarded(const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const Error& error) {
    const bool input = error.status() == ExitStatus::bad_input;
    return {input ? grpc::StatusCode::INVALID_ARGUMENT : grpc::StatusCode::INTERNAL,
            printable(error.located_cause()), error.hint()};
  } catch (const std::exception& error) {
    return {grpc::StatusCode::INTERNAL, printable(error.what())};
  }
}

}  // namespace discobench
