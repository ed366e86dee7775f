#include "manager/security/governance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "common/text.hpp"
#include "common/xml.hpp"

namespace discobench {
namespace {

using Names = std::vector<std::string>;

std::string tag(pugi::xml_node node) {
  return "<" + std::string(node.name()) + ">";
}

/// Writes a clean file while it reads the user's. Each library is strict about different things, and
/// both misread a range without its end.
class Mender {
 public:
  Mender(const std::string& text, const std::string& source) : file_(text, source) {}

  Governance run() {
    file_.require_one_root();
    const pugi::xml_node root = file_.root();
    if (std::string_view(root.name()) != "dds" || root.child("domain_access_rules").empty()) {
      throw bad_input(file_.origin(root), "this is not a governance file",
                      "it must have <dds><domain_access_rules>");
    }
    check_children(root, {"domain_access_rules"}, false);
    const pugi::xml_node rules = root.child("domain_access_rules");
    check_children(rules, {"domain_rule"}, true);
    pugi::xml_document clean;
    pugi::xml_node clean_rules = clean.append_child("dds").append_child("domain_access_rules");
    domain_rule(required(rules, "domain_rule"), clean_rules.append_child("domain_rule"));
    if (const pugi::xml_node second = rules.child("domain_rule").next_sibling()) {
      mend(second, "only the first <domain_rule> is measured");
    }
    result_.xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + to_xml(clean.first_child());
    return std::move(result_);
  }

 private:
  void mend(pugi::xml_node node, const std::string& what) {
    if (said_.insert(what).second) {
      const Origin origin = file_.origin(node);
      result_.mended.push_back(printable(fmt::format("{}:{}: {}", origin.source, origin.line, what)));
    }
  }

  void check_children(pugi::xml_node parent, const Names& known, bool may_repeat) const {
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() != pugi::node_element) {
        throw bad_input(file_.origin(child), "stray text " + quote(child.value()) + " in " + tag(parent),
                        "remove it");
      }
      if (std::ranges::find(known, child.name()) == known.end()) {
        throw bad_input(file_.origin(child), "unknown element " + tag(child) + " in " + tag(parent),
                        suggestion(child.name(), known));
      }
      if (!may_repeat && parent.child(child.name()) != child) {
        throw bad_input(file_.origin(child), tag(child) + " is given twice in " + tag(parent), "keep one");
      }
    }
  }

  [[nodiscard]] pugi::xml_node required(pugi::xml_node parent, const std::string& name) const {
    const pugi::xml_node child = parent.child(name.c_str());
    if (child.empty()) {
      throw bad_input(file_.origin(parent), tag(parent) + " has no <" + name + ">",
                      "add it; governance/ has examples");
    }
    return child;
  }

  /// Of an element that may hold nothing but text.
  [[nodiscard]] std::string value_in(pugi::xml_node element) const {
    if (const std::vector<pugi::xml_node> all = elements_of(element); all.size() > 1) {
      throw bad_input(file_.origin(all[1]), "unknown element " + tag(all[1]) + " in " + tag(element),
                      "remove it");
    }
    if (text_of(element).empty()) {
      throw bad_input(file_.origin(element), tag(element) + " is empty",
                      "give it a value; governance/ has examples");
    }
    return text_of(element);
  }

  /// Copies an element that holds one of `choices`, and gives that choice.
  std::string copy_choice(pugi::xml_node from, pugi::xml_node to, const std::string& name,
                          const Names& choices) {
    const pugi::xml_node element = required(from, name);
    const std::string written = value_in(element);
    const bool flag = choices.front() == "true";
    const std::string word =
        flag && (written == "1" || written == "0") ? choices[written == "1" ? 0 : 1] : written;
    const auto found = std::ranges::find(choices, fold(word), fold);
    if (found == choices.end()) {
      throw bad_input(file_.origin(element), tag(element) + " cannot be " + quote(written),
                      suggestion(written, choices));
    }
    if (*found != written) {
      mend(element, quote(written) + " was read as " + quote(*found));
    }
    to.append_child(name.c_str()).text() = found->c_str();
    return *found;
  }

  [[nodiscard]] std::uint32_t domain_id(pugi::xml_node element) const {
    const std::string text = value_in(element);
    std::uint32_t id = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), id);
    if (problem != std::errc{} || end != text.data() + text.size()) {
      throw bad_input(file_.origin(element), quote(text) + " is not a domain id", "use 0 to 230");
    }
    return id;
  }

  void domains(pugi::xml_node from, pugi::xml_node to) {
    check_children(from, {"id", "id_range"}, true);
    std::set<std::uint32_t> covered;
    for (const pugi::xml_node entry : from.children()) {
      std::uint32_t min = 0;
      std::uint32_t max = max_domain_id;
      if (std::string_view(entry.name()) == "id") {
        min = max = domain_id(entry);
      } else {
        check_children(entry, {"min", "max"}, false);
        min = entry.child("min").empty() ? min : domain_id(entry.child("min"));
        max = entry.child("max").empty() ? max : domain_id(entry.child("max"));
        if (entry.child("min").empty() || entry.child("max").empty()) {
          mend(entry, fmt::format("the open range of domains was taken as {} to {}", min, max));
        }
      }
      if (max > max_domain_id) {
        mend(entry, "domains above 230 were left out");
        max = max_domain_id;
      }
      if (min <= max) {
        pugi::xml_node range = to.append_child("id_range");
        range.append_child("min").text() = min;
        range.append_child("max").text() = max;
      }
      for (std::uint32_t id = min; id <= max; ++id) {
        covered.insert(id);
      }
    }
    if (covered.empty()) {
      throw bad_input(file_.origin(from), "the rule covers no domain from 0 to 230", "add <id>0</id>");
    }
    result_.domains.assign(covered.begin(), covered.end());
    if (result_.domains.front() != 0) {
      mend(from,
           fmt::format("runs start at domain {}, the first that the file covers", result_.domains.front()));
    }
  }

  void domain_rule(pugi::xml_node from, pugi::xml_node to) {
    check_children(from,
                   {"domains", "allow_unauthenticated_participants", "enable_join_access_control",
                    "discovery_protection_kind", "liveliness_protection_kind", "rtps_protection_kind",
                    "topic_access_rules"},
                   false);
    domains(required(from, "domains"), to.append_child("domains"));
    const bool open = copy_choice(from, to, "allow_unauthenticated_participants", flags_) == "true";
    copy_choice(from, to, "enable_join_access_control", flags_);
    copy_choice(from, to, "discovery_protection_kind", kinds_);
    copy_choice(from, to, "liveliness_protection_kind", kinds_);
    if (copy_choice(from, to, "rtps_protection_kind", kinds_) != "NONE" && open) {
      throw bad_input(file_.origin(from.child("rtps_protection_kind")),
                      "RTPS protection cannot go with <allow_unauthenticated_participants>",
                      "turn one of them off");
    }
    const pugi::xml_node rules = required(from, "topic_access_rules");
    check_children(rules, {"topic_rule"}, true);
    result_.topic_rules = file_.origin(rules);
    pugi::xml_node clean_rules = to.append_child("topic_access_rules");
    for (pugi::xml_node rule = required(rules, "topic_rule"); !rule.empty(); rule = rule.next_sibling()) {
      topic_rule(rule, clean_rules.append_child("topic_rule"));
    }
  }

  void topic_rule(pugi::xml_node from, pugi::xml_node to) {
    const Names switches{"enable_discovery_protection", "enable_liveliness_protection",
                         "enable_read_access_control", "enable_write_access_control"};
    Names known{"topic_expression", "metadata_protection_kind", "data_protection_kind"};
    known.insert(known.end(), switches.begin(), switches.end());
    check_children(from, known, false);
    result_.topic_expressions.push_back(value_in(required(from, "topic_expression")));
    to.append_child("topic_expression").text() = result_.topic_expressions.back().c_str();
    if (from.child("enable_liveliness_protection").empty()) {
      mend(from, "the missing <enable_liveliness_protection> was taken as false");
      from.append_child("enable_liveliness_protection").text() = "false";
    }
    for (const std::string& name : switches) {
      copy_choice(from, to, name, flags_);
    }
    copy_choice(from, to, "metadata_protection_kind", kinds_);
    copy_choice(from, to, "data_protection_kind", {"NONE", "SIGN", "ENCRYPT"});
  }

  const Names flags_{"true", "false"};
  const Names kinds_{"NONE", "SIGN", "ENCRYPT", "SIGN_WITH_ORIGIN_AUTHENTICATION",
                     "ENCRYPT_WITH_ORIGIN_AUTHENTICATION"};
  XmlFile file_;
  Governance result_;
  std::set<std::string> said_;
};

}  // namespace

Governance read_governance(const std::string& text, const std::string& source) {
  if (trim(text).starts_with("MIME-Version")) {
    throw bad_input({source, 1}, "this governance file is already signed",
                    "give the XML; discobench signs it itself");
  }
  return Mender(text, source).run();
}

}  // namespace discobench
