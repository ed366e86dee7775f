#include "testapp/fastdds/ros_types.hpp"

#if DISCOBENCH_FASTDDS_3
#include <fastdds/dds/xtypes/dynamic_types/DynamicTypeBuilder.hpp>
#include <fastdds/dds/xtypes/dynamic_types/DynamicTypeBuilderFactory.hpp>
#include <fastdds/dds/xtypes/dynamic_types/MemberDescriptor.hpp>
#include <fastdds/dds/xtypes/dynamic_types/TypeDescriptor.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "common/file.hpp"
#include "common/text.hpp"
#include "testapp/core/library.hpp"
#include "testapp/fastdds/qos.hpp"
#endif

namespace discobench::fastdds {
namespace {

/// Histories make room for this much at first, and grow.
constexpr std::uint32_t first_sample_size = 8;

#if DISCOBENCH_FASTDDS_3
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

// A field's type is one of these, plus a multiple of `shape_step` for an array, a bounded sequence or a
// sequence.
enum FieldType : std::uint8_t {
  nested_field = 1,
  uint32_field = 7,
  double_field = 11,
  first_string_field = 17
};
constexpr int shape_step = 48;
constexpr std::array primitive_kinds{
    dds::TK_NONE,     dds::TK_NONE,   dds::TK_INT8,   dds::TK_UINT8,   dds::TK_INT16,   dds::TK_UINT16,
    dds::TK_INT32,    dds::TK_UINT32, dds::TK_INT64,  dds::TK_UINT64,  dds::TK_FLOAT32, dds::TK_FLOAT64,
    dds::TK_FLOAT128, dds::TK_CHAR8,  dds::TK_CHAR16, dds::TK_BOOLEAN, dds::TK_BYTE};

std::filesystem::path installed_descriptions() {
  std::filesystem::path folder = library_folder(library_stem);
  while (folder != folder.parent_path() && !std::filesystem::exists(folder / "share")) {
    folder = folder.parent_path();
  }
  return folder / "share";
}

/// Gives the name under which it was added, or nothing. `type` is "pkg::srv::dds_::Name_Request_" or the
/// like, or has no package, which then is the first that has the name.
std::string add_installed(const std::string& type, RosDescriptions& descriptions) {
  static const std::filesystem::path share = installed_descriptions();
  static const std::set<std::filesystem::path> packages = [] {
    std::error_code ignored;
    return std::set<std::filesystem::path>(std::filesystem::directory_iterator(share, ignored), {});
  }();
  const std::vector<std::string> parts = split(replace_all(type, "::", "/"), '/');
  const std::string name = parts.back().substr(0, parts.back().find_last_not_of('_') + 1);
  for (const std::filesystem::path& package : parts.size() > 1 ? std::set{share / parts.front()} : packages) {
    for (const char* kind : {"msg", "srv", "action"}) {
      // A service's or an action's file has the messages that it is made of.
      const std::string text = read_if_present(package / kind / (name.substr(0, name.find('_')) + ".json"));
      if (text.empty()) {
        continue;
      }
      const nlohmann::json file = nlohmann::json::parse(text).at("type_description_msg");
      nlohmann::json all = file.at("referenced_type_descriptions");
      all.push_back(file.at("type_description"));
      for (const nlohmann::json& one : all) {
        std::vector<RosField>& fields = descriptions[one.at("type_name")] = {};
        for (const nlohmann::json& field : one.at("fields")) {
          const nlohmann::json& of = field.at("type");
          fields.push_back({field.at("name"), of.at("type_id"), of.at("capacity"), of.at("string_capacity"),
                            of.at("nested_type_name")});
        }
      }
      if (std::string found = join({package.filename(), kind, name}, "/"); descriptions.contains(found)) {
        return found;
      }
    }
  }
  return {};
}

/// Its members have names of their own, so that no two such types are taken for one.
std::string add_stand_in(const std::string& type, RosDescriptions& descriptions) {
  const std::string header = add_installed("std_msgs::Header", descriptions);
  const std::string own = std::to_string(std::hash<std::string>()(type) % 100'000);
  std::vector<RosField>& fields = descriptions[type] = {{"value_" + own, double_field},
                                                        {"status", uint32_field},
                                                        {"label", first_string_field},
                                                        {"values", double_field + (3 * shape_step)}};
  if (!header.empty()) {
    fields.insert(fields.begin(), {.name = "header", .type = nested_field, .nested = header});
  }
  return type;
}

/// "pkg/msg/Name" is "pkg::msg::dds_::Name_".
std::string dds_name_of(const std::string& described) {
  const std::size_t last = described.rfind('/');
  return last == std::string::npos ? described
                                   : replace_all(described.substr(0, last), "/", "::") +
                                         "::dds_::" + described.substr(last + 1) + "_";
}

using DynamicType = dds::DynamicType::_ref_type;

DynamicType struct_of(const std::string& described, const RosDescriptions& descriptions);

// NOLINTNEXTLINE(misc-no-recursion): messages nest, and none holds itself
DynamicType type_of(const RosField& field, const RosDescriptions& descriptions) {
  const auto factory = dds::DynamicTypeBuilderFactory::get_instance();
  const auto bound = [](std::uint32_t capacity) {
    return capacity > 0 ? capacity : static_cast<std::uint32_t>(dds::LENGTH_UNLIMITED);
  };
  const int kind = field.type % shape_step;
  const DynamicType element = kind == nested_field ? struct_of(field.nested, descriptions)
                              : kind >= first_string_field
                                  ? factory->create_string_type(bound(field.string_capacity))->build()
                                  : factory->get_primitive_type(primitive_kinds.at(kind));
  if (field.type < shape_step) {
    return element;
  }
  return (field.type < 2 * shape_step ? factory->create_array_type(element, {field.capacity})
                                      : factory->create_sequence_type(element, bound(field.capacity)))
      ->build();
}

// NOLINTNEXTLINE(misc-no-recursion)
DynamicType struct_of(const std::string& described, const RosDescriptions& descriptions) {
  const auto descriptor = dds::traits<dds::TypeDescriptor>::make_shared();
  descriptor->kind(dds::TK_STRUCTURE);
  descriptor->name(dds_name_of(described));
  descriptor->extensibility_kind(dds::ExtensibilityKind::FINAL);
  const auto builder = dds::DynamicTypeBuilderFactory::get_instance()->create_type(descriptor);
  require(builder != nullptr, "describe the type " + described);
  for (const RosField& field : descriptions.at(described)) {
    const auto member = dds::traits<dds::MemberDescriptor>::make_shared();
    member->name(field.name);
    member->type(type_of(field, descriptions));
    require(ok(builder->add_member(member)), "describe the type " + described);
  }
  return builder->build();
}

class AnnouncedType final : public CdrType<RosSample> {
 public:
  AnnouncedType(const std::string& name, DynamicType type)
      : CdrType(name.c_str(), first_sample_size), type_(std::move(type)) {}

  // Not before its first endpoint: until then, the process looks the type up as a real one does.
  void register_type_object_representation() override {
    auto& registry = dds::DomainParticipantFactory::get_instance()->type_object_registry();
    require(ok(registry.register_typeobject_w_dynamic_type(type_, type_identifiers_)),
            "announce the type " + get_name());
  }

 private:
  DynamicType type_;
};
#endif

}  // namespace

RosTypes::RosTypes([[maybe_unused]] const v1::Participant& participant,
                   [[maybe_unused]] v1::RosDistro distro) {
#if DISCOBENCH_FASTDDS_3
  RosDescriptions descriptions;
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    if (const std::string& type = endpoint.type_name();
        distro >= v1::ROS_DISTRO_KILTED && !type.empty() && !announced_.contains(type)) {
      const std::string installed = add_installed(type, descriptions);
      const std::string described = installed.empty() ? add_stand_in(type, descriptions) : installed;
      announced_.emplace(type, dds::TypeSupport(new AnnouncedType(type, struct_of(described, descriptions))));
    }
  }
#endif
}

dds::TypeSupport RosTypes::support_of(const std::string& type) const {
  const auto found = announced_.find(type);
  return found != announced_.end()
             ? found->second
             : dds::TypeSupport(new CdrType<RosSample>(type.c_str(), first_sample_size));
}

}  // namespace discobench::fastdds
