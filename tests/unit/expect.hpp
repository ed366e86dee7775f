#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "common/error.hpp"

namespace discobench {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <typename Message>
Message from_text(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

/// What the user would read of the bad input that `action` throws: "file:line: cause | hint".
inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.status() == ExitStatus::bad_input ? error.located_cause() + " | " + error.hint()
                                                   : "(an error that is not bad input)";
  }
  return "(accepted)";
}

}  // namespace discobench
