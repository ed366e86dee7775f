#include "testapp/core/qos_file.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>

#include "common/text.hpp"

namespace discobench {
namespace {

std::string text_for(const v1::Configuration& configuration) {
  if (configuration.has_qos_xml()) {
    if (const std::string_view text = trim(configuration.qos_xml());
        text.find("[common]") != std::string_view::npos && !text.starts_with('<')) {
      throw bad_input({"qos"}, "this is a configuration of OpenDDS, for which there is no test application",
                      "write the same settings for one of the middlewares");
    }
    if (const std::string_view text = trim(configuration.qos_xml());
        text.starts_with('{') || text.starts_with("//")) {
      throw bad_input(
          {"qos"}, "this is JSON, as a configuration of Zenoh is, and not the XML of a DDS",
          "pair each file with its middleware under `cases`, as in {middleware: zenoh, qos: my.json5}");
    }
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

bool has_unset_variable(std::string_view value) {
  for (auto at = value.find("${"); at != std::string_view::npos; at = value.find("${", at + 1)) {
    const std::string_view rest = value.substr(at + 2);
    const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
    if (secure_getenv(name.c_str()) == nullptr && !rest.substr(name.size()).starts_with(":-")) {
      return true;
    }
  }
  return false;
}

/// What a file is that no test application reads, going by its root or an element directly in that.
std::string foreign_kind(pugi::xml_node root) {
  const std::string connext = "a QoS file of RTI Connext, or of another library that reads the OMG's DDS-XML";
  const std::map<std::string, std::string> kinds{{"qos_library", connext},
                                                 {"domain_participant_library", connext},
                                                 {"domain_library", connext},
                                                 {"OpenSplice", "a configuration of OpenSplice"},
                                                 {"domain_access_rules", "a governance file of DDS Security"},
                                                 {"permissions", "a permissions file of DDS Security"}};
  for (const auto& [name, kind] : kinds) {
    // Fast DDS 3 has the same libraries for creating applications, beside its profiles.
    if (root.child("profiles").empty() && (root.name() == name || !root.child(name.c_str()).empty())) {
      return kind;
    }
  }
  return {};
}

}  // namespace

bool is_placeholder(std::string_view name, std::string_view value) {
  for (auto at = value.find('$'); at != std::string_view::npos && at + 1 < value.size();
       at = value.find('$', at + 1)) {
    if (value[at + 1] == '{' || is_word_character(value[at + 1])) {
      return true;
    }
  }
  const bool address = lower_case(name).ends_with("address") || name.ends_with("port") ||
                       name == "interface" || name == "prefix";
  const bool shouted = value.find('_') != std::string_view::npos &&
                       std::ranges::none_of(value, [](unsigned char c) { return std::islower(c) != 0; });
  return value.find("{{") != std::string_view::npos || (address && (shouted || value.starts_with('<')));
}

QosFile::QosFile(const v1::Configuration& configuration, const std::string& vendor)
    : from_user_(configuration.has_qos_xml()), xml_(text_for(configuration), "qos") {
  const std::string pairing =
      "pair each file with its middleware under `cases`, as in {middleware: NAME, qos: my.xml}";
  std::string owner;
  const std::vector<std::pair<std::string, std::string>> vendors{DISCOBENCH_VENDORS_BY_ROOT};
  for (const auto& [name, whose] : vendors) {
    for (pugi::xml_node top = xml_.root(); !top.empty() && root_.empty(); top = top.next_sibling()) {
      if (lower_case(top.name()) == lower_case(name)) {
        owner = whose;
        root_ = whose == vendor ? top : root_;
      }
    }
  }
  const pugi::xml_node top = root_.empty() ? xml_.root() : root_;
  if (const std::string kind = foreign_kind(top); !kind.empty()) {
    throw refusal(top, "this is " + kind + ", not a QoS file of " + vendor,
                  "write its settings in the format of " + vendor + "; governance goes under `security`");
  }
  if (root_.empty()) {
    throw refusal(top,
                  "a file with the root <" + std::string(top.name()) + "> " +
                      (owner.empty() ? "is no QoS file of " : "is meant for " + owner + ", not for ") +
                      vendor,
                  pairing);
  }
}

void QosFile::fill_variables(const std::function<std::string(const std::string&)>& expand) {
  const auto fill = [&](const std::string& value, auto place) {
    if (value.find("${") != std::string::npos && !has_unset_variable(value)) {
      const std::string filled = expand(value);
      note(quote(value) + " is taken as " + quote(filled));
      place(filled);
    }
  };
  for (const pugi::xml_node element : elements_of(root_)) {
    if (element.find_child([](pugi::xml_node child) { return child.type() == pugi::node_element; }).empty()) {
      fill(text_of(element), [&](const std::string& text) { set(element, "", text); });
    }
    for (pugi::xml_attribute attribute : element.attributes()) {
      fill(attribute.value(), [&](const std::string& text) { attribute = text.c_str(); });
    }
  }
}

void QosFile::refuse_placeholders() const {
  std::vector<std::string> found;
  pugi::xml_node first;
  const auto check = [&](pugi::xml_node element, std::string_view name, const std::string& value) {
    if (is_placeholder(name, value) && std::ranges::find(found, quote(value)) == found.end()) {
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
                  "fill it in; test applications see only the variables that --testapp-env gives them");
  }
}

pugi::xml_node QosFile::at(pugi::xml_node top, std::string_view path) {
  for (const std::string& name : path.empty() ? std::vector<std::string>() : split(path, '/')) {
    const pugi::xml_node child =
        top.find_child([&](pugi::xml_node one) { return lower_case(one.name()) == lower_case(name); });
    top = child.empty() ? top.append_child(name.c_str()) : child;
  }
  return top;
}

void QosFile::set(pugi::xml_node top, std::string_view path, const std::string& text) {
  pugi::xml_node element = at(top, path);
  element.remove_children();
  element.text() = text.c_str();
}

std::vector<pugi::xml_node> QosFile::find(pugi::xml_node top, Names names) {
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

void QosFile::remove(pugi::xml_node top, Names names, const std::string& what_instead) {
  // One at a time, since removing an element frees those inside it.
  for (auto found = find(top, names); !found.empty(); found = find(top, names)) {
    const pugi::xml_node element = found.front();
    if (!what_instead.empty() && (!element.first_child().empty() || !element.first_attribute().empty())) {
      note_for_user("<" + std::string(element.name()) + "> " + what_instead);
    }
    element.parent().remove_child(element);
  }
}

void QosFile::note_domain(std::string_view id) {
  std::uint32_t number = 0;
  if (std::from_chars(id.data(), id.data() + id.size(), number).ec == std::errc()) {
    domain_ = number;
  }
}

void QosFile::record(v1::Resolution& resolution) const {
  if (domain_) {
    resolution.set_domain_in_file(*domain_);
  }
  resolution.set_effective_qos(printable(text()));
  for (const std::string& one : overrides_) {
    resolution.add_overrides(printable(one));
  }
}

Error QosFile::refusal(pugi::xml_node node, const std::string& cause, const std::string& hint) const {
  return bad_input(xml_.origin(node), cause, hint);
}

Error QosFile::rejection(const std::string& library, const std::string& complaint) const {
  // Libraries name an element, or a path of them, or a value. The last one named is the culprit.
  pugi::xml_node culprit;
  std::size_t latest = 0;
  for (const pugi::xml_node element : elements_of(root())) {
    std::vector<std::string> words{element.name(), text_of(element)};
    for (const pugi::xml_attribute attribute : element.attributes()) {
      words.insert(words.end(), {attribute.name(), attribute.value()});
    }
    for (const std::string& word : words) {
      const std::size_t at = word.size() > 2 ? find_word(complaint, word) : std::string_view::npos;
      if (at != std::string_view::npos && at + 1 > latest) {
        latest = at + 1;
        culprit = element;
      }
    }
  }
  return refusal(culprit, library + " rejects the file: " + complaint,
                 "check the element against the documentation of this release; if yours is another, build "
                 "the test application against that and name it with --testapp");
}

}  // namespace discobench
