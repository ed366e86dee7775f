#include "testapp/fastdds/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "common/text.hpp"
#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {
namespace {

/// The library takes <publisher> for <data_writer>, and <subscriber> for <data_reader>.
std::string kind_of(pugi::xml_node profile) {
  return replace_all(replace_all(profile.name(), "publisher", "data_writer"), "subscriber", "data_reader");
}

/// The library knows ${NAME}, and no defaults.
std::string with_variables(std::string value) {
  for (auto at = value.rfind("${"); at != std::string::npos; at = value.substr(0, at).rfind("${")) {
    const std::size_t end = value.find('}', at);
    if (const char* filled = secure_getenv(value.substr(at + 2, end - at - 2).c_str())) {
      value.replace(at, end - at + 1, filled);
    }
  }
  return value;
}

}  // namespace

Profile::Profile(const v1::Configuration& configuration) : QosFile(configuration, vendor) {
  for (pugi::xml_node top = xml().root(); !top.empty(); top = top.next_sibling()) {
    if (top != root()) {
      note("<" + std::string(top.name()) + "> stands beside the root, where Fast DDS does not read it");
    }
  }
  select_profiles();
  remove(root(), {"log"}, "is left out: the library logs to the results folder");
  remove(root(), {"rtps_dump_file", "tls"}, "is left out: it names files");
  if (configuration.shares_process()) {
    for (const pugi::xml_node setting : find(root(), {"intraprocess_delivery"})) {
      in_process_shortcut_ = text_of(setting) == "FULL";
    }
    remove(root(), {"library_settings"}, "");
  }
  remove(root(), {"library_settings", "data_sharing"}, "is left out: no short cut may bypass the network");
  remove(root(), {"static_edp_xml_config", "staticEndpointXMLFilename"},
         "is replaced by the plan's endpoints");
  remove(root(), {"unicastLocatorList", "remoteLocatorList"}, "is replaced by the lab's addresses");
  if (has_external_locators) {
    remove(root(),
           {"default_external_unicast_locators", "metatraffic_external_unicast_locators",
            "external_unicast_locators"},
           "is replaced by the lab's addresses");
  }
  const std::string by_plan = "is replaced by the plan's ids and ports";
  for (const pugi::xml_node id : find(root(), {"domainId"})) {
    if (id.parent().parent() == profiles_ && std::ranges::count(unused_, id.parent()) == 0) {
      note_domain(text_of(id));
    }
  }
  remove(root(), {"domainId"}, "");
  remove(root(), {"participantID", "prefix", "output_port", "userDefinedID", "entityID"}, by_plan);
  for (const pugi::xml_node settings : find(root(), {"rtps"})) {
    remove(settings.child("port"), {"port"}, by_plan);
  }
  if (fills_variables) {
    fill_variables(with_variables);
  }
  refuse_plugins();
  put_stand_ins();
  refuse_placeholders();
}

/// Makes sure that the profiles which are meant to apply do.
void Profile::select_profiles() {
  profiles_ = std::string_view(root().name()) == "dds" ? root().child("profiles") : root();
  for (pugi::xml_node more = profiles_.next_sibling("profiles"); profiles_ != root() && !more.empty();
       more = more.next_sibling("profiles")) {
    note("Fast DDS uses only the first <profiles>");
    unused_.push_back(more);
  }
  std::map<std::string, pugi::xml_node> defaults;
  for (const pugi::xml_node profile : profiles_.children()) {
    if (pugi::xml_attribute marked = profile.attribute("is_default_profile"); marked.as_bool()) {
      if (const std::string typed = marked.value(); typed != "true") {
        note("is_default_profile=" + quote(typed) +
             " is taken as 'true', the only spelling that Fast DDS knows");
        marked = true;
      }
      defaults[kind_of(profile)] = profile;  // The last one wins
    }
  }
  if (const pugi::xml_node first = profiles_.child("participant");
      !defaults.contains("participant") && !first.empty()) {
    if (!first.next_sibling("participant").empty()) {
      throw refusal(first, "none of the participant profiles is the default",
                    "add is_default_profile=\"true\" to the one to measure");
    }
    pugi::xml_node only = defaults["participant"] = first;
    only.remove_attribute("is_default_profile");
    only.append_attribute("is_default_profile") = true;
    note("the only participant profile is used, though it is not marked as the default");
  }
  if (defaults.empty()) {
    throw refusal(profiles_.empty() ? root() : profiles_, "the file has no default profile",
                  "put a profile with is_default_profile=\"true\" inside <profiles>");
  }
  participant_ = defaults["participant"];
  for (const pugi::xml_node profile : profiles_.children()) {
    if (const pugi::xml_attribute name = profile.attribute("profile_name");
        !name.empty() && defaults[kind_of(profile)] != profile) {
      note("the profile " + quote(name.value()) + " is not a default profile, and is not used");
      unused_.push_back(profile);
    }
  }
}

/// Plugins load libraries and write files, and these properties are how a file would ask for them.
void Profile::refuse_plugins() const {
  for (const pugi::xml_node property : find(root(), {"property"})) {
    for (const pugi::xml_node element : find(property, {"name"})) {
      const std::string name = text_of(element);
      const bool handshake_timer =
          name.starts_with("dds.sec.auth.builtin.PKI-DH.") && name.find("handshake_") != std::string::npos;
      const bool harmless =
          handshake_timer || name == "dds.sec.crypto.keysize" || name == "dds.sec.crypto.maxblockspersession";
      if (name.starts_with("dds.persistence.") || (name.starts_with("dds.sec.") && !harmless)) {
        throw refusal(element, "the property " + quote(name) + " could load a library or write a file",
                      "remove it; security is chosen with the campaign's `security` key");
      }
    }
  }
}

/// A stand-in keeps what an address implies: its family, whether it is a group or loopback, and which others
/// it equals.
void Profile::put_stand_ins() {
  std::map<std::string, std::size_t> numbers;
  for (const pugi::xml_node address : find(root(), {"address", "wan_address", "wan_addr", "easy_mode_ip"})) {
    const std::string text = text_of(address);
    const bool ipv6 = std::string_view(address.parent().name()).ends_with("v6");
    if (is_loopback_name(text)) {
      set(address, "", ipv6 ? "::1" : "127.0.0.1");
    } else if (is_multicast_address(text)) {
      set(address, "", multicast_group(ipv6));
    } else if (!text.empty()) {
      set(address, "", stand_in(numbers.try_emplace(text, numbers.size() + 1).first->second, ipv6));
    }
  }
  for (const pugi::xml_node element : find(root(), {"port", "physical_port"})) {
    if (is_placeholder("port", text_of(element))) {
      set(element, "", "7410");
    }
  }
  for (const pugi::xml_node interface : find(root(), {"interface"})) {
    if (is_placeholder("interface", text_of(interface))) {
      set(interface, "", "eth0");
    } else if (is_placeholder("interface", interface.attribute("name").value())) {
      interface.attribute("name") = "eth0";
    }
  }
  for (unsigned number = 0; const pugi::xml_node server : find(root(), {"RemoteServer"})) {
    server.attribute("prefix") = server_prefix_text(number++).c_str();
  }
  for (const pugi::xml_node list : find(root(), {"multicastLocatorList"})) {
    if (!list.first_child().empty()) {
      note("the group in <multicastLocatorList> is replaced by the lab's");
    }
  }
}

void Profile::drop_unused_profiles() {
  for (const pugi::xml_node profile : std::exchange(unused_, {})) {
    profile.parent().remove_child(profile);
  }
}

pugi::xml_node Profile::rtps() {
  if (participant_.empty()) {
    participant_ = profiles_.append_child("participant");
    participant_.append_attribute("profile_name") = "discobench";
    participant_.append_attribute("is_default_profile") = true;
  }
  return at(participant_, "rtps");
}

pugi::xml_node Profile::any_of(Names names) const {
  const std::vector<pugi::xml_node> found = find(root(), names);
  return found.empty() ? root() : found.front();
}

pugi::xml_node Profile::set_by_key(const std::string& path, const std::string& key, const std::string& text) {
  pugi::xml_node element = at(rtps(), path);
  if (!element.first_child().empty()) {
    note_for_user("<" + std::string(element.name()) + "> is replaced by the key `" + key + "`");
  }
  element.remove_children();
  if (!text.empty()) {
    element.text() = text.c_str();
  }
  return element;
}

void Profile::add_locator(pugi::xml_node list, const Target& target, bool ipv6) {
  const pugi::xml_node locator = list.append_child("locator").append_child(ipv6 ? "udpv6" : "udpv4");
  set(locator, "address", target.address);
  if (target.port != 0) {
    set(locator, "port", std::to_string(target.port));
  }
}

}  // namespace discobench::fastdds
