// The type of a discovery test's topics: `@final struct Sample { unsigned long long number; }`.
#pragma once

#include <fastdds/dds/topic/TypeSupport.hpp>
#include <string>

#include "testapp/fastdds/compat.hpp"

#if DISCOBENCH_FASTDDS_3
#include <fastdds/dds/xtypes/type_representation/TypeObjectUtils.hpp>
#endif

namespace discobench::fastdds {

struct Sample {
  std::uint64_t number = 0;

  static constexpr std::uint32_t serialized_size() { return 8; }
  static constexpr std::uint32_t key() { return 0; }
  void write(eprosima::fastcdr::Cdr& cdr) const { cdr << number; }
  void read(eprosima::fastcdr::Cdr& cdr, std::uint32_t /*most*/) { cdr >> number; }
};

/// With the type information of a generated type. Before Fast DDS 3, those have none unless asked for.
class DescribedSample final : public CdrType<Sample> {
 public:
  using CdrType::CdrType;

#if DISCOBENCH_FASTDDS_3
  void register_type_object_representation() override {
    namespace types = dds::xtypes;
    using Build = types::TypeObjectUtils;
    types::TypeIdentifier integer;
    integer._d(types::TK_UINT64);
    const auto flags =
        Build::build_struct_member_flag(types::TryConstructFailAction::DISCARD, false, false, false, false);
    types::CompleteStructMemberSeq members;
    Build::add_complete_struct_member(
        members, Build::build_complete_struct_member(Build::build_common_struct_member(0, flags, integer),
                                                     Build::build_complete_member_detail("number", {}, {})));
    const auto header =
        Build::build_complete_struct_header({}, Build::build_complete_type_detail({}, {}, get_name()));
    Build::build_and_register_struct_type_object(
        Build::build_complete_struct_type(
            Build::build_struct_type_flag(types::ExtensibilityKind::FINAL, false, false), header, members),
        get_name(), type_identifiers_);
  }
#endif
};

/// The QoS decides whether what is `described` is announced.
inline dds::TypeSupport sample_type(const std::string& name, bool described) {
  return described ? dds::TypeSupport(new DescribedSample(name.c_str(), Sample::serialized_size()))
                   : dds::TypeSupport(new CdrType<Sample>(name.c_str(), Sample::serialized_size()));
}

}  // namespace discobench::fastdds
