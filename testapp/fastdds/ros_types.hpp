// The types of a topology's topics. From Kilted on, ROS 2 announces them, and peers look up those that they
// lack.
#pragma once

#include <fastdds/dds/topic/TypeSupport.hpp>
#include <map>
#include <string>
#include <vector>

#include "proto/participant.pb.h"
#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {

/// A sample of any type, as its bytes.
struct RosSample {
  std::vector<std::uint8_t> bytes;

  [[nodiscard]] std::uint32_t serialized_size() const { return static_cast<std::uint32_t>(bytes.size()); }
  static constexpr std::uint32_t key() { return 0; }
  void write(eprosima::fastcdr::Cdr& cdr) const { write_octets(cdr, bytes); }
  void read(eprosima::fastcdr::Cdr& cdr, std::uint32_t with_encapsulation) {
    bytes.resize(with_encapsulation - 4);
    read_octets(cdr, bytes);
  }
};

/// A member of a message, as the descriptions that ROS 2 installs have it.
struct RosField {
  std::string name;
  int type = 0;  // As in type_description_interfaces/msg/FieldType
  std::uint32_t capacity = 0;
  std::uint32_t string_capacity = 0;
  std::string nested;
};
/// By names such as "std_msgs/msg/Header".
using RosDescriptions = std::map<std::string, std::vector<RosField>>;

class RosTypes {
 public:
  /// If the distro announces types, it reads the descriptions of the participant's from the library's
  /// installation. One that is not there gets the fields of a small stamped message.
  RosTypes(const v1::Participant& participant, v1::RosDistro distro);

  [[nodiscard]] dds::TypeSupport support_of(const std::string& type) const;

 private:
  RosDescriptions descriptions_;
  std::map<std::string, std::string> described_as_;  // By DDS's names
};

}  // namespace discobench::fastdds
