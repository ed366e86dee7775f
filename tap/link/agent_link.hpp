// A participant's ends of its connections to the agent.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "proto/counters.hpp"
#include "proto/participant.pb.h"

namespace discobench {

template <typename Message>
Message parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) {
    throw failure("the agent's request cannot be read");
  }
  return message;
}

void reply(const google::protobuf::MessageLite& message);

/// One block for each participant.
std::vector<Counters*> map_counters(int participants);

/// Waits for it; nothing if the agent has gone.
std::optional<v1::Order> next_order();

bool has_order_waiting();

}  // namespace discobench
