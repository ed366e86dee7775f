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

class RosTypes {
 public:
  /// If the distro announces types, it reads the descriptions of the participant's from the library's
  /// installation. One that is not there gets the fields of a small stamped message. That is done
  /// ahead of the start, since `endpoint_interval` stands for all of a process's own work.
  RosTypes(const v1::Participant& participant, v1::RosDistro distro);

  [[nodiscard]] dds::TypeSupport support_of(const std::string& type) const;

 private:
  std::map<std::string, dds::TypeSupport> announced_;  // By DDS's names
};

}  // namespace discobench::fastdds
