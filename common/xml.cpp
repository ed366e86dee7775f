#include "common/xml.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "common/text.hpp"

namespace discobench {
namespace {

constexpr int max_depth = 64;

struct Collector : pugi::xml_tree_walker {
  std::vector<pugi::xml_node> elements;
  pugi::xml_node too_deep;

  bool for_each(pugi::xml_node& node) override {
    if (node.type() == pugi::node_element) {
      elements.push_back(node);
    }
    if (depth() > max_depth) {
      too_deep = node;
    }
    return too_deep.empty();
  }
};

}  // namespace

XmlFile::XmlFile(std::string text, std::string source)
    : text_(replace_all(std::move(text), "\u00a0", " ")), source_(std::move(source)) {
  const auto result = document_.load_buffer(
      text_.data(), text_.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  if (!result) {
    throw bad_input(origin_at(result.offset), "malformed XML: " + lower_case(result.description()),
                    "check the tags and quotes on and before this line");
  }
  Collector collector;
  document_.traverse(collector);
  if (!collector.too_deep.empty()) {
    throw bad_input(origin(collector.too_deep), "the XML nests deeper than the limit of 64 levels");
  }
  if (const pugi::xpath_node lost =
          document_.select_node("//*[text()[contains(., '\uFFFD')] or @*[contains(., '\uFFFD')]]")) {
    require_decoded("\uFFFD", origin(lost.node()));
  }
}

void XmlFile::require_one_root() const {
  if (const pugi::xml_node second = root().next_sibling()) {
    throw bad_input(origin(second), "malformed XML: a second root element", "keep one root element");
  }
}

Origin XmlFile::origin(pugi::xml_node node) const {
  return origin_at(node.offset_debug());
}

Origin XmlFile::origin_at(std::ptrdiff_t offset) const {
  if (offset < 0) {
    return {source_};
  }
  const auto end = text_.begin() + std::min(offset, std::ssize(text_));
  return {source_, static_cast<unsigned>(std::count(text_.begin(), end, '\n')) + 1};
}

std::vector<pugi::xml_node> elements_of(pugi::xml_node top) {
  Collector collector;
  if (!top.empty()) {
    collector.elements.push_back(top);
    top.traverse(collector);
  }
  return std::move(collector.elements);
}

std::string text_of(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node part : element.children()) {
    text += part.value();  // A comment or a CDATA section splits the text
  }
  return std::string(trim(text));
}

std::string to_xml(pugi::xml_node node) {
  std::ostringstream stream;
  node.print(stream, "  ");
  return stream.str();
}

}  // namespace discobench
