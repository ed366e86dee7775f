// Messages as JSON, with the names that their fields are declared by.
#pragma once

#include <google/protobuf/message.h>
#include <string>

namespace discobench {

/// With `every_field`, also those that have their default value, as a page wants them.
std::string to_json(const google::protobuf::Message& message, bool every_field = false);
/// Passes over fields that it does not know. Gives what is wrong with the text, or nothing.
std::string parse_json(const std::string& json, google::protobuf::Message& message);

}  // namespace discobench
