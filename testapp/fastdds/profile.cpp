#include "testapp/fastdds/qos.hpp"

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace discobench::fastdds {
namespace {

/// Makes sure that the profiles which are meant to apply do, and gives the participant's.
pugi::xml_node select_profiles(QosFile& file) {
  pugi::xml_node profiles = file.root();
  if (std::string_view(profiles.name()) == "dds") {
    profiles = file.root().child("profiles");
    if (const pugi::xml_node second = profiles.next_sibling("profiles")) {
      throw file.refusal(second, "Fast DDS would ignore this second <profiles>", "merge it into the first");
    }
  }
  const auto is_default = [](pugi::xml_node profile) {
    return profile.attribute("is_default_profile").as_bool();
  };
  pugi::xml_node participant = profiles.find_child([&](pugi::xml_node child) {
    return std::string_view(child.name()) == "participant" && is_default(child);
  });
  if (const pugi::xml_node first = profiles.child("participant"); participant.empty() && !first.empty()) {
    if (!first.next_sibling("participant").empty()) {
      throw file.refusal(first, "none of the participant profiles is the default",
                         "add is_default_profile=\"true\" to the one to measure");
    }
    participant = first;
    participant.remove_attribute("is_default_profile");
    participant.append_attribute("is_default_profile") = true;
    file.note("the only participant profile is used, though it is not marked as the default");
  }

  bool applies = false;
  for (pugi::xml_node next = profiles.first_child(); !next.empty();) {
    const pugi::xml_node profile = std::exchange(next, next.next_sibling());
    if (is_default(profile)) {
      profile.attribute("is_default_profile") = true;  // The library knows only this spelling
      applies = true;
    } else if (const pugi::xml_attribute name = profile.attribute("profile_name")) {
      file.note("the profile " + quote(name.value()) + " is not a default profile, and is not used");
      profiles.remove_child(profile);
    }
  }
  if (!applies) {
    throw file.refusal(profiles.empty() ? file.root() : profiles, "the file has no default profile",
                       "put a profile with is_default_profile=\"true\" inside <profiles>");
  }
  return participant;
}

FileDiscovery discovery_of(pugi::xml_node participant) {
  const pugi::xml_node builtin = participant.child("rtps").child("builtin");
  const pugi::xml_node config = builtin.child("discovery_config");
  const std::string protocol = text_of(config.child("discoveryProtocol"));
  if (protocol == "CLIENT" || protocol == "SUPER_CLIENT" || protocol == "SERVER" || protocol == "BACKUP") {
    return {v1::DISCOVERY_SERVER, protocol == "SUPER_CLIENT"};
  }
  if (text_of(config.child("EDP")) == "STATIC") {
    return {v1::DISCOVERY_STATIC};
  }
  const auto has_locators = [&](const char* list) { return !builtin.child(list).child("locator").empty(); };
  if (has_locators("metatrafficUnicastLocatorList") && !has_locators("metatrafficMulticastLocatorList")) {
    return {v1::DISCOVERY_UNICAST};
  }
  return {};
}

void check_choice(const QosFile& file, std::string_view element, const std::vector<std::string>& choices) {
  for (const pugi::xml_node node : QosFile::find(file.root(), {element})) {
    if (std::ranges::find(choices, text_of(node)) == choices.end()) {
      throw file.refusal(node, "discobench cannot run <" + std::string(element) + "> " + quote(text_of(node)),
                         suggestion(text_of(node), choices));
    }
  }
}

/// Plugins load libraries and write files, and these properties are how a file would ask for them.
void refuse_plugins(const QosFile& file) {
  for (const pugi::xml_node property : QosFile::find(file.root(), {"property"})) {
    for (const pugi::xml_node element : QosFile::find(property, {"name"})) {
      const std::string name = text_of(element);
      const bool handshake_timer =
          name.starts_with("dds.sec.auth.builtin.PKI-DH.") && name.find("handshake_") != std::string::npos;
      const bool harmless =
          handshake_timer || name == "dds.sec.crypto.keysize" || name == "dds.sec.crypto.maxblockspersession";
      if (name.starts_with("dds.persistence.") || (name.starts_with("dds.sec.") && !harmless)) {
        throw file.refusal(element, "the property " + quote(name) + " could load a library or write a file",
                           "remove it; security is chosen with the campaign's `security` key");
      }
    }
  }
}

void keep_only_udp(QosFile& file, pugi::xml_node participant) {
  std::set<std::string> removed;
  pugi::xml_node stream;
  const pugi::xml_node used = participant.child("rtps").child("userTransports");
  for (const pugi::xml_node descriptor : QosFile::find(file.root(), {"transport_descriptor"})) {
    const std::string type = text_of(descriptor.child("type"));
    if (type == "SHM" || type.starts_with("TCP")) {
      removed.insert(text_of(descriptor.child("transport_id")));
      if (type != "SHM") {
        stream = used;
      }
      descriptor.parent().remove_child(descriptor);
    }
  }
  for (const pugi::xml_node id : QosFile::find(used, {"transport_id"})) {
    if (removed.contains(text_of(id))) {
      file.note("the transport " + quote(text_of(id)) + " is left out: discovery is measured over UDP alone");
      id.parent().remove_child(id);
    }
  }
  if (used.first_child().empty()) {
    if (!stream.empty()) {
      throw file.refusal(stream, "the participant uses TCP and no UDP",
                         "discovery is measured over UDP alone");
    }
    used.parent().remove_child(used);
  }
  for (const pugi::xml_node list : QosFile::find(file.root(), {"transport_descriptors"})) {
    if (list.first_child().empty()) {
      list.parent().remove_child(list);
    }
  }
}

}  // namespace

FileDiscovery adapt_profile(QosFile& file) {
  const pugi::xml_node root = file.root();
  const pugi::xml_node participant = select_profiles(file);
  refuse_plugins(file);
  check_choice(file, "discoveryProtocol", {"SIMPLE", "CLIENT", "SUPER_CLIENT", "SERVER", "BACKUP"});
  check_choice(file, "EDP", {"SIMPLE", "STATIC"});
  const FileDiscovery discovery = discovery_of(participant);
  keep_only_udp(file, participant);

  file.remove(root, {"log"}, "is left out: the library logs to the results folder");
  file.remove(root, {"rtps_dump_file", "tls"}, "is left out: it names files");
  file.remove(root, {"builtinTransports"}, "is left out: discovery is measured over UDP alone");
  file.remove(root, {"library_settings", "data_sharing"}, "is left out: no short cut may bypass the network");
  file.remove(root, {"interfaceWhiteList", "interfaces", "netmask_filter"},
              "is replaced by the lab's interface");
  file.remove(root, {"discoveryProtocol", "EDP"}, "");  // They come back as the `discovery` in force
  file.remove(root, {"static_edp_xml_config", "staticEndpointXMLFilename"},
              "is replaced by the plan's endpoints");
  file.remove(
      root,
      {"metatrafficUnicastLocatorList", "metatrafficMulticastLocatorList", "defaultUnicastLocatorList",
       "defaultMulticastLocatorList", "unicastLocatorList", "multicastLocatorList", "remoteLocatorList",
       "initialPeersList", "discoveryServersList", "default_external_unicast_locators",
       "metatraffic_external_unicast_locators", "external_unicast_locators", "easy_mode_ip"},
      "is replaced by the lab's addresses");
  file.remove(root,
              {"domainId", "participantID", "prefix", "port", "output_port", "userDefinedID", "entityID"},
              "is replaced by the plan's ids and ports");
  return discovery;
}

}  // namespace discobench::fastdds
