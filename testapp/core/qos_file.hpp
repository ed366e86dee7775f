// What reading a QoS file involves, whichever vendor it is for.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/xml.hpp"
#include "proto/participant.pb.h"

namespace discobench {

/// The files of qos/<middleware>/, built into the program.
std::string_view built_in_profile(std::string_view file_name);

/// A QoS file on its way to the library, with a note of each change that is made to it.
class QosFile {
 public:
  /// Throws bad input if the XML is malformed, or if its root is none of those in the vendor's
  /// middleware.cmake. The library fills in the variables whose names start with `own_variables`.
  QosFile(const v1::Configuration& configuration, const std::string& vendor, std::string own_variables = {});

  [[nodiscard]] pugi::xml_node root() const { return xml_.root(); }
  [[nodiscard]] std::string text() const { return xml_.to_string(); }
  [[nodiscard]] const std::vector<std::string>& overrides() const { return overrides_; }

  /// The elements under `top` with one of these names, in any letter case.
  static std::vector<pugi::xml_node> find(pugi::xml_node top, std::initializer_list<std::string_view> names);

  /// Records a departure from the file or from the library's own behaviour.
  void note(const std::string& text);
  /// The same, but only for a user's file: the built-in profiles are ours to vary.
  void note_for_user(const std::string& text);
  /// Removes those elements. Each that said something is noted as "<name> <what_instead>".
  void remove(pugi::xml_node top, std::initializer_list<std::string_view> names,
              const std::string& what_instead);

  [[nodiscard]] Error refusal(pugi::xml_node node, const std::string& cause, const std::string& hint) const;
  /// The library's complaint, on the line of the element that it names.
  [[nodiscard]] Error rejection(const std::string& complaint) const;

 private:
  void refuse_placeholders() const;

  bool from_user_;
  std::string vendor_;
  std::string own_variables_;
  XmlFile xml_;
  std::vector<std::string> overrides_;
};

}  // namespace discobench
