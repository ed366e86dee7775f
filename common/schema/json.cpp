#include "common/schema/json.hpp"

#include <google/protobuf/util/json_util.h>

#include "common/error.hpp"

namespace discobench {

std::string to_json(const google::protobuf::Message& message, bool every_field) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = every_field;
  options.preserve_proto_field_names = true;
  std::string json;
  if (const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
      !status.ok()) {
    throw failure("cannot encode a record: " + status.ToString());
  }
  return json;
}

std::string parse_json(const std::string& json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message, options);
  return status.ok() ? "" : status.ToString();
}

}  // namespace discobench
