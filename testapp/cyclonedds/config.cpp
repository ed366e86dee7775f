#include "testapp/cyclonedds/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/text.hpp"
#include "common/units.hpp"
#include "testapp/core/middleware.hpp"

namespace discobench::cyclonedds {
namespace {

// Cyclone DDS reads names in any letter case.
bool named(const char* name, std::string_view wanted) {
  return lower_case(name) == lower_case(wanted);
}

pugi::xml_attribute attribute_of(pugi::xml_node element, std::string_view name) {
  return element.find_attribute([&](pugi::xml_attribute one) { return named(one.name(), name); });
}

void set_text(pugi::xml_node element, const std::string& text) {
  element.remove_children();
  element.text() = text.c_str();
}

/// Moves the children of `from` into `to`, joining the sections that both have.
void merge(pugi::xml_node from, pugi::xml_node to) {
  while (const pugi::xml_node section = from.first_child()) {
    pugi::xml_node twin =
        to.find_child([&](pugi::xml_node one) { return named(one.name(), section.name()); });
    if (twin.empty()) {
      to.append_move(section);
      continue;
    }
    while (const pugi::xml_node setting = section.first_child()) {
      twin.append_move(setting);
    }
    from.remove_child(section);
  }
}

}  // namespace

Config::Config(const v1::Configuration& configuration) : file_(configuration, vendor, "CYCLONEDDS_") {
  normalise();
  confine();
  set_discovery(configuration.tuning());
  set_transport(configuration);
  set_timers(configuration.tuning());
  if (configuration.has_exchange()) {
    set_exchange(configuration);
  }
  state_limits(configuration.secure());
  if (configuration.profile() == "benchmark") {
    file_.note("`qos: benchmark` drops the host, program and process id from announcements");
  }
  if (configuration.secure()) {
    resolution_.mutable_in_force()->set_key_agreement(v1::KEY_AGREEMENT_ECDH);
  }
  resolution_.set_effective_qos(printable(file_.text()));
  for (const std::string& text : file_.overrides()) {
    resolution_.add_overrides(printable(text));
  }
}

/// Leaves one <Domain id="any">, which also takes in the sections that older files have at the top.
void Config::normalise() {
  pugi::xml_node root = file_.root();
  const std::vector<pugi::xml_node> children(root.begin(), root.end());
  domain_ = root.append_child("Domain");
  domain_.append_attribute("id") = "any";
  pugi::xml_node loose = root.append_child("Loose");
  std::string chosen;
  for (const pugi::xml_node child : children) {
    if (!named(child.name(), "Domain") && !lower_case(child.name()).starts_with("ddsi2")) {
      loose.append_move(child);
      continue;
    }
    const pugi::xml_node id_element =
        child.find_child([](pugi::xml_node one) { return named(one.name(), "Id"); });
    const std::string id =
        lower_case(id_element.empty() ? attribute_of(child, "id").as_string("any") : text_of(id_element));
    if (id != "any") {
      if (!chosen.empty() && id != chosen) {
        throw file_.refusal(child, "the file configures several domains",
                            "keep only the <Domain> to measure");
      }
      chosen = id;
      file_.note("the settings of domain " + quote(id) + " are applied to the plan's domains");
    }
    id_element.parent().remove_child(id_element);
    merge(child, domain_);
    root.remove_child(child);
  }
  merge(loose, domain_);
  root.remove_child(loose);
}

/// Takes out what belongs to the user's own network or could reach outside the run's folder.
void Config::confine() {
  if (const auto plugins = QosFile::find(domain_, {"Security", "DDSSecurity", "Library"}); !plugins.empty()) {
    throw file_.refusal(plugins.front(), "<" + std::string(plugins.front().name()) + "> could load a library",
                        "remove it; security is chosen with the campaign's `security` key");
  }
  for (const pugi::xml_node output : QosFile::find(domain_, {"OutputFile"})) {
    if (!named(text_of(output).c_str(), "stdout") && !named(text_of(output).c_str(), "stderr")) {
      set_text(output, "stderr");
      file_.note("<OutputFile> is replaced: the library traces to the host's log in the results folder");
    }
  }
  if (const pugi::xml_node tracing = get("Tracing"); !tracing.empty() && get("OutputFile").empty()) {
    set_text(at("Tracing/OutputFile"), "stderr");
  }
  file_.remove(domain_, {"PacketCaptureFile", "SSL"}, "is left out: it names files");
  file_.remove(domain_, {"MonitorPort", "TCP"},
               "is left out: the `transport` key alone chooses TCP, for latency and throughput");
  file_.remove(domain_, {"SharedMemory"}, "is left out: no short cut may bypass the network");
  file_.remove(domain_,
               {"Interfaces", "NetworkInterfaceAddress", "MulticastRecvNetworkInterfaceAddresses",
                "ExternalNetworkAddress", "ExternalNetworkMask", "AssumeMulticastCapable", "PreferMulticast"},
               "is replaced by the lab's interface");
  file_.remove(
      domain_,
      {"Peers", "SPDPMulticastAddress", "DefaultMulticastAddress", "NetworkPartitions", "PartitionMappings"},
      "is replaced by the lab's addresses");
  file_.remove(domain_, {"Ports", "ExternalDomainId"}, "is replaced by the plan's ids and ports");
}

void Config::set_discovery(const v1::Tuning& wanted) {
  bool announcements = get("AllowMulticast").empty();
  bool endpoints = announcements;
  for (const pugi::xml_node allowed : QosFile::find(domain_, {"AllowMulticast"})) {
    const std::vector<std::string> choices{"default", "true", "false", "spdp", "asm", "ssm"};
    for (const std::string& part : split(lower_case(text_of(allowed)), ',')) {
      const std::string word(trim(part));
      if (std::ranges::find(choices, word) == choices.end()) {
        throw file_.refusal(allowed, "unknown <AllowMulticast> " + quote(word), suggestion(word, choices));
      }
      announcements = announcements || word == "default" || word == "true" || word == "spdp";
      endpoints = endpoints || (word != "false" && word != "spdp");
    }
  }
  const bool multicast =
      wanted.has_discovery() ? wanted.discovery() == v1::DISCOVERY_MULTICAST : announcements;
  endpoints = multicast && (wanted.has_endpoint_multicast() ? wanted.endpoint_multicast() : endpoints);
  if (wanted.has_discovery() || wanted.has_endpoint_multicast()) {
    file_.remove(domain_, {"AllowMulticast"}, "");
    set_text(at("General/AllowMulticast"), endpoints ? "true" : (multicast ? "spdp" : "false"));
  }
  resolution_.mutable_in_force()->set_discovery(multicast ? v1::DISCOVERY_MULTICAST : v1::DISCOVERY_UNICAST);
  if (multicast) {
    resolution_.mutable_in_force()->set_endpoint_multicast(endpoints);
  }
}

void Config::set_transport(const v1::Configuration& configuration) {
  const v1::Tuning& wanted = configuration.tuning();
  const std::string in_file = lower_case(text_of(get("Transport")));
  if (!in_file.empty() && in_file != "default" && in_file != "udp" && in_file != "udp6") {
    throw file_.refusal(get("Transport"), "discobench cannot run <Transport> " + quote(in_file),
                        "use udp or udp6; for latency and throughput, the `transport` key chooses TCP");
  }
  const bool ipv6 = wanted.has_transport()
                        ? wanted.transport() == v1::TRANSPORT_UDP6
                        : in_file == "udp6" || lower_case(text_of(get("UseIPv6"))) == "true";
  file_.remove(domain_, {"Transport", "UseIPv6"}, "");
  set_text(at("General/Transport"), ipv6 ? "udp6" : "udp");
  resolution_.mutable_in_force()->set_transport(ipv6 ? v1::TRANSPORT_UDP6 : v1::TRANSPORT_UDP4);

  if (wanted.has_receive_buffer()) {
    file_.remove(domain_, {"SocketReceiveBufferSize", "MinimumSocketReceiveBufferSize"}, "");
    at("Internal/SocketReceiveBufferSize").append_attribute("max") =
        fmt::format("{}B", wanted.receive_buffer()).c_str();
  }
  const pugi::xml_node buffer = get("SocketReceiveBufferSize");
  const pugi::xml_node older = get("MinimumSocketReceiveBufferSize");
  const std::optional<double> asked =
      std::max({bytes(buffer, attribute_of(buffer, "min").value()),
                bytes(buffer, attribute_of(buffer, "max").value()), bytes(older, text_of(older))});
  resolution_.mutable_in_force()->set_receive_buffer(
      static_cast<std::uint32_t>(std::min(asked.value_or(1 << 20), 4e9)));

  for (const pugi::xml_node size : QosFile::find(domain_, {"MaxMessageSize", "MaxRexmitMessageSize"})) {
    if (configuration.protection() != v1::PROTECTION_NONE &&
        bytes(size, text_of(size)) > middleware::max_protected_message) {
      set_text(size, fmt::format("{}B", middleware::max_protected_message));
      file_.note(fmt::format("{} is lowered to {}, to leave room for the pre-shared key's protection",
                             size.name(), middleware::max_protected_message));
    }
  }
}

void Config::set_timers(const v1::Tuning& wanted) {
  const auto set = [&](const std::string& name, double value) {
    file_.remove(domain_, {name}, "");
    set_text(at("Discovery/" + name), fmt::format("{}us", std::llround(value * 1e6)));
  };
  if (wanted.has_lease()) {
    set("LeaseDuration", wanted.lease());
  }
  if (wanted.has_announcement_period()) {
    set("SPDPInterval", wanted.announcement_period());
  }
  if (wanted.has_initial_announcements()) {
    file_.note("initial_announcements does not apply: Cyclone DDS has no such setting");
  }
  // The library announces well within the lease, whatever the interval says.
  const double lease = seconds("LeaseDuration", 10);
  const double longest = std::max(0.01, lease < 10 ? 0.8 * lease : lease - 2);
  if (wanted.announcement_period() > longest) {
    resolution_.set_unsupported(fmt::format("with a lease of {} s, Cyclone DDS announces at least every {} s",
                                            format_number(lease), format_number(longest)));
  }
  resolution_.mutable_in_force()->set_lease(lease);
  resolution_.mutable_in_force()->set_announcement_period(std::min(longest, seconds("SPDPInterval", 30)));
}

void Config::state_limits(bool secure) {
  const std::string index = lower_case(text_of(get("ParticipantIndex")));
  if (!index.empty() && index != "auto" && index != "none" && index != "default") {
    file_.remove(domain_, {"ParticipantIndex"}, "is replaced: a host has many participants");
  }
  if (index == "auto" || resolution_.in_force().discovery() == v1::DISCOVERY_UNICAST) {
    resolution_.mutable_host_ceiling()->set_participants(get("MaxAutoParticipantIndex").text().as_uint(9));
    resolution_.mutable_host_ceiling()->set_reason("MaxAutoParticipantIndex");
  }
  if (resolution_.in_force().discovery() == v1::DISCOVERY_MULTICAST &&
      text_of(get("MulticastTimeToLive")) == "0") {
    middleware::add_ceiling(resolution_, v1::Resolution::Ceiling::COUNT_HOSTS, 1,
                            "a <MulticastTimeToLive> of 0");
  }
  v1::Resolution::Footprint& footprint = *resolution_.mutable_footprint();
  footprint.set_memory_bytes(secure ? 4'000'000 : 2'500'000);
  footprint.set_memory_bytes_per_peer(secure ? 60'000 : 15'000);
  footprint.set_memory_bytes_per_endpoint(2'000);
  footprint.set_threads(9);
}

void Config::place(const v1::Assignment& assignment) {
  const v1::Domain& domain = assignment.domain();
  const bool automatic = assignment.configuration().automatic_ids();
  const bool unicast = resolution_.in_force().discovery() == v1::DISCOVERY_UNICAST;
  pugi::xml_node interface = at("General/Interfaces/NetworkInterface");
  interface.append_attribute("address") = assignment.address().c_str();
  interface.append_attribute("multicast") = true;  // Loopback does not claim to have it

  set_text(at("Discovery/Ports/DomainGain"), std::to_string(domain.port_gain()));
  if (!automatic) {
    // <ParticipantIndex> ends at 120, so the id goes into the offsets, which gives the same ports.
    const std::uint32_t offset =
        port::unicast_offset + (port::participant_gain * assignment.participant().id());
    set_text(at("Discovery/ParticipantIndex"), "0");
    set_text(at("Discovery/Ports/UnicastMetaOffset"), std::to_string(offset));
    set_text(at("Discovery/Ports/UnicastDataOffset"), std::to_string(offset + 1));
  } else if (unicast) {
    set_text(at("Discovery/ParticipantIndex"), "auto");
  }
  place_stream(assignment);
  if (!unicast) {
    return;
  }
  auto add_peer = [peers = at("Discovery/Peers")](const std::string& address) mutable {
    peers.append_child("Peer").append_attribute("Address") = address.c_str();
  };
  for (const v1::Domain::Peer& peer : domain.peers()) {
    const bool ipv6 = peer.address().find(':') != std::string::npos;
    const std::string host = ipv6 ? "[" + peer.address() + "]" : peer.address();
    if (automatic) {
      add_peer(host);  // Stands for the first MaxAutoParticipantIndex ids
    }
    for (std::uint32_t id = 0; !automatic && id < peer.participants(); ++id) {
      add_peer(fmt::format("{}:{}", host, middleware::unicast_port(domain, id)));
    }
  }
}

void Config::place_for_trial() {
  pugi::xml_node interface = at("General/Interfaces/NetworkInterface");
  interface.append_attribute("address") = "127.0.0.1";
  interface.append_attribute("multicast") = true;
  file_.remove(domain_, {"SSL"}, "");
  set_text(at("General/Transport"), "udp");
  set_text(at("General/AllowMulticast"), "spdp");
  set_text(at("Discovery/ParticipantIndex"), "none");
}

pugi::xml_node Config::get(std::string_view name) const {
  const std::vector<pugi::xml_node> found = QosFile::find(domain_, {name});
  return found.empty() ? pugi::xml_node() : found.back();
}

pugi::xml_node Config::at(std::string_view path) {
  pugi::xml_node node = domain_;
  for (const std::string& name : split(path, '/')) {
    const pugi::xml_node child = node.find_child([&](pugi::xml_node one) { return named(one.name(), name); });
    node = child.empty() ? node.append_child(name.c_str()) : child;
  }
  return node;
}

double Config::seconds(std::string_view name, double otherwise) const {
  const std::string text = lower_case(text_of(get(name)));
  try {
    if (text.ends_with("day")) {
      return 86400 * parse_number(text.substr(0, text.size() - 3));
    }
    return text.empty() || text == "default" ? otherwise : parse_seconds(text);
  } catch (const Error& error) {
    throw file_.refusal(get(name), error.what(), error.hint());
  }
}

std::optional<double> Config::bytes(pugi::xml_node node, const std::string& text) const {
  if (text.empty() || lower_case(text) == "default") {
    return std::nullopt;
  }
  try {
    // Cyclone's kB, MB and GB are powers of 1024.
    return parse_bytes(
        replace_all(replace_all(replace_all(lower_case(text), "kb", "kib"), "mb", "mib"), "gb", "gib"));
  } catch (const Error& error) {
    throw file_.refusal(node, error.what(), error.hint());
  }
}

}  // namespace discobench::cyclonedds
