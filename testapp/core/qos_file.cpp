#include "testapp/core/qos_file.hpp"

#include <algorithm>
#include <cctype>

#include "common/text.hpp"

namespace discobench {
namespace {

std::string text_for(const v1::Configuration& configuration) {
  if (configuration.has_qos_xml()) {
    return configuration.qos_xml();
  }
  const std::string_view text = built_in_profile(configuration.profile() + ".xml");
  if (text.empty()) {
    throw bad_input("there is no built-in profile " + quote(configuration.profile()));
  }
  return std::string(text);
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Where `word` last stands on its own in `text`.
std::size_t find_word(std::string_view text, std::string_view word) {
  auto at = word.empty() ? std::string_view::npos : text.rfind(word);
  for (; at != std::string_view::npos; at = at == 0 ? std::string_view::npos : text.rfind(word, at - 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end]))) {
      break;
    }
  }
  return at;
}

/// $NAME, ${NAME} and {{ name }} anywhere; ROBOT_IP and <robot-ip> where an address belongs.
bool is_placeholder(std::string_view name, std::string_view value, const std::string& own_variables) {
  for (auto at = value.find('$'); at != std::string_view::npos; at = value.find('$', at + 1)) {
    const std::string_view rest = value.substr(at + 1);
    // A library may fill in its own variables, and ${NAME:-default}.
    const bool filled = (!own_variables.empty() && rest.starts_with("{" + own_variables)) ||
                        rest.substr(0, rest.find('}')).find(":-") < rest.size();
    if (!rest.empty() && (rest[0] == '{' || is_word_character(rest[0])) && !filled) {
      return true;
    }
  }
  const bool address = lower_case(name).ends_with("address") || name == "port" || name == "interface";
  const bool shouted = value.find('_') != std::string_view::npos &&
                       std::ranges::none_of(value, [](unsigned char c) { return std::islower(c) != 0; });
  return value.find("{{") != std::string_view::npos || (address && (shouted || value.starts_with('<')));
}

}  // namespace

QosFile::QosFile(const v1::Configuration& configuration, const std::string& vendor, std::string own_variables)
    : from_user_(configuration.has_qos_xml()),
      vendor_(vendor),
      own_variables_(std::move(own_variables)),
      xml_(text_for(configuration), "qos") {
  const std::string name = root().name();
  const std::vector<std::pair<std::string, std::string>> vendors{DISCOBENCH_VENDORS_BY_ROOT};
  const auto owner =
      std::ranges::find(vendors, lower_case(name), [](const auto& one) { return lower_case(one.first); });
  if (std::ranges::none_of(vendors, [&](const auto& one) {
        return lower_case(one.first) == lower_case(name) && one.second == vendor;
      })) {
    const std::string whose = owner == vendors.end()
                                  ? "is no QoS file of " + vendor
                                  : "is meant for " + owner->second + ", not for " + vendor;
    throw refusal(root(), "a file with the root <" + name + "> " + whose,
                  "pair each file with its middleware under `cases`, as in {middleware: NAME, qos: my.xml}");
  }
  refuse_placeholders();
}

void QosFile::refuse_placeholders() const {
  std::vector<std::string> found;
  pugi::xml_node first;
  const auto check = [&](pugi::xml_node element, std::string_view name, const std::string& value) {
    if (is_placeholder(name, value, own_variables_) &&
        std::ranges::find(found, quote(value)) == found.end()) {
      first = first.empty() ? element : first;
      found.push_back(quote(value));
    }
  };
  for (const pugi::xml_node element : elements_of(root())) {
    check(element, element.name(), text_of(element));
    for (const pugi::xml_attribute attribute : element.attributes()) {
      check(element, attribute.name(), attribute.value());
    }
  }
  if (!found.empty()) {
    throw refusal(first,
                  (found.size() == 1 ? "unset placeholder " : "unset placeholders ") + join(found, ", "),
                  "fill in or remove it; test applications see none of your environment variables");
  }
}

std::vector<pugi::xml_node> QosFile::find(pugi::xml_node top, std::initializer_list<std::string_view> names) {
  std::vector<pugi::xml_node> found = elements_of(top);
  std::erase_if(found, [&](pugi::xml_node element) {
    const std::string_view name = element.name();
    return std::ranges::none_of(names, [&](std::string_view wanted) {
      return name.size() == wanted.size() && lower_case(name) == lower_case(wanted);
    });
  });
  return found;
}

void QosFile::note(const std::string& text) {
  if (std::ranges::find(overrides_, text) == overrides_.end()) {
    overrides_.push_back(text);
  }
}

void QosFile::note_for_user(const std::string& text) {
  if (from_user_) {
    note(text);
  }
}

void QosFile::remove(pugi::xml_node top, std::initializer_list<std::string_view> names,
                     const std::string& what_instead) {
  // One at a time, since removing an element frees those inside it.
  for (auto found = find(top, names); !found.empty(); found = find(top, names)) {
    const pugi::xml_node element = found.front();
    if (!what_instead.empty() && (!element.first_child().empty() || !element.first_attribute().empty())) {
      note_for_user("<" + std::string(element.name()) + "> " + what_instead);
    }
    element.parent().remove_child(element);
  }
}

Error QosFile::refusal(pugi::xml_node node, const std::string& cause, const std::string& hint) const {
  return bad_input(xml_.origin(node), cause, hint);
}

Error QosFile::rejection(const std::string& complaint) const {
  // Libraries name an element, or a path of them, or a value. The last one named is the culprit.
  pugi::xml_node culprit;
  std::size_t latest = 0;
  for (const pugi::xml_node element : elements_of(root())) {
    for (const std::string& word : {std::string(element.name()), text_of(element)}) {
      const std::size_t at = word.size() > 2 ? find_word(complaint, word) : std::string_view::npos;
      if (at != std::string_view::npos && at + 1 > latest) {
        latest = at + 1;
        culprit = element;
      }
    }
  }
  return refusal(culprit, vendor_ + " rejects the file: " + complaint,
                 "check the element against the documentation of this version of " + vendor_);
}

}  // namespace discobench
