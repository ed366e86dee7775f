// What reading a QoS file involves, whichever vendor it is for.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/xml.hpp"
#include "proto/participant.pb.h"

namespace discobench {

/// The files of qos/<middleware>/, built into the program.
std::string_view built_in_profile(std::string_view file_name);

/// $NAME, ${NAME} and {{ name }} anywhere; ROBOT_IP and <robot-ip> where an address or a number belongs.
bool is_placeholder(std::string_view name, std::string_view value);

/// A QoS file on its way to the library, with a note of each change that is made to it.
class QosFile {
 public:
  using Names = std::initializer_list<std::string_view>;

  /// Throws bad input if the XML is malformed, or if it has none of the roots in the vendor's
  /// middleware.cmake. Of several, it takes the one that is listed first there.
  QosFile(const v1::Configuration& configuration, const std::string& vendor);

  [[nodiscard]] const XmlFile& xml() const { return xml_; }
  [[nodiscard]] pugi::xml_node root() const { return root_; }
  [[nodiscard]] std::string text() const { return to_xml(root_); }
  [[nodiscard]] bool from_user() const { return from_user_; }

  /// The elements under `top` with one of these names, in any letter case.
  static std::vector<pugi::xml_node> find(pugi::xml_node top, Names names);
  /// The element at a path below `top`, in any letter case. It is made if it is not there.
  static pugi::xml_node at(pugi::xml_node top, std::string_view path);
  static void set(pugi::xml_node top, std::string_view path, const std::string& text);

  /// Passes each value with a ${VARIABLE} through `expand`, unless one is unset and has no default.
  void fill_variables(const std::function<std::string(const std::string&)>& expand);
  void refuse_placeholders() const;

  /// Records a departure from the file or from the library's own behaviour.
  void note(const std::string& text);
  /// The same, but only for a user's file: the built-in profiles are ours to vary.
  void note_for_user(const std::string& text);
  /// Removes those elements. Each that said something is noted as "<name> <what_instead>".
  void remove(pugi::xml_node top, Names names, const std::string& what_instead);
  /// Records the domain that the file is for, if `id` is a number.
  void note_domain(std::string_view id);
  /// Stores the file as it is now, and the notes.
  void record(v1::Resolution& resolution) const;

  [[nodiscard]] Error refusal(pugi::xml_node node, const std::string& cause, const std::string& hint) const;
  /// The library's complaint, on the line of the element that it names. `library` has its version.
  [[nodiscard]] Error rejection(const std::string& library, const std::string& complaint) const;

 private:
  bool from_user_;
  XmlFile xml_;
  pugi::xml_node root_;
  std::vector<std::string> overrides_;
  std::optional<std::uint32_t> domain_;
};

}  // namespace discobench
