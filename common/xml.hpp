// Users' XML files: QoS and governance.
#pragma once

#include <pugixml.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"

namespace discobench {

/// A parsed file that still knows on which line each element was.
class XmlFile {
 public:
  /// Throws bad input, with the line, unless `text` is well formed, but for any further roots.
  XmlFile(std::string text, std::string source);

  void require_one_root() const;
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  [[nodiscard]] Origin origin(pugi::xml_node node) const;

 private:
  [[nodiscard]] Origin origin_at(std::ptrdiff_t offset) const;

  std::string text_;
  std::string source_;
  pugi::xml_document document_;
};

/// `top` and every element below it, in document order.
std::vector<pugi::xml_node> elements_of(pugi::xml_node top);

/// An element's text without the blanks around it.
std::string text_of(pugi::xml_node element);

/// Indented, and without comments.
std::string to_xml(pugi::xml_node node);

}  // namespace discobench
