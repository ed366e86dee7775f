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

Config::Config(const v1::Configuration& configuration, Release release)
    : release_(std::move(release)), file_(configuration, vendor) {
  file_.xml().require_one_root();
  normalise();
  confine();
  apply_keys(configuration.tuning());
  file_.fill_variables(release_.expand);
  file_.refuse_placeholders();
  settings_ = ask_library();
  set_transport(configuration);
  set_discovery(configuration.tuning());
  set_timers(configuration.tuning());
  state_limits(configuration.secure());
  set_stream(configuration);
  if (configuration.has_exchange()) {
    set_exchange(configuration);
  }
  if (configuration.profile() == "benchmark") {
    file_.note("`qos: benchmark` drops the host, program and process id from announcements");
  }
  if (configuration.secure()) {
    resolution_.mutable_in_force()->set_key_agreement(v1::KEY_AGREEMENT_ECDH);
  }
  if (configuration.shares_process()) {
    resolution_.mutable_in_force()->set_in_process_shortcut(true);
    if (configuration.tuning().has_in_process_shortcut() && !configuration.tuning().in_process_shortcut()) {
      resolution_.set_unsupported("Cyclone DDS always matches the participants of a process directly");
    }
  }
  // As rmw_cyclonedds has them.
  resolution_.mutable_writer_default()->set_reliable(true);
  resolution_.mutable_reader_default()->set_reliable(true);
  file_.record(resolution_);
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
      file_.note_domain(id);
    }
    id_element.parent().remove_child(id_element);
    merge(child, domain_);
    root.remove_child(child);
  }
  merge(loose, domain_);
  root.remove_child(loose);
}

/// Takes out what could reach outside the run's folder, and the addresses that imply nothing.
void Config::confine() {
  if (const auto plugins = QosFile::find(domain_, {"Security", "DDSSecurity", "Library"}); !plugins.empty()) {
    throw file_.refusal(plugins.front(), "<" + std::string(plugins.front().name()) + "> could load a library",
                        "remove it; security is chosen with the campaign's `security` key");
  }
  for (const pugi::xml_node output : QosFile::find(domain_, {"OutputFile"})) {
    if (!named(text_of(output).c_str(), "stdout") && !named(text_of(output).c_str(), "stderr")) {
      QosFile::set(output, "", "stderr");
      file_.note("<OutputFile> is replaced: the library traces to the host's log in the results folder");
    }
  }
  if (const pugi::xml_node tracing = get("Tracing"); !tracing.empty() && get("OutputFile").empty()) {
    set("Tracing/OutputFile", "stderr");
  }
  file_.remove(domain_, {"PacketCaptureFile", "SSL"}, "is left out: it names files");
  file_.remove(domain_, {"MonitorPort"}, "is left out: a host has many participants");
  const std::string short_cut = "is left out: no short cut may bypass the network";
  file_.remove(domain_, {"SharedMemory"}, short_cut);
  if (release_.is_11()) {
    file_.remove(domain_, {"PubSubMessageExchange"}, short_cut);
  }
  file_.remove(domain_,
               {"MulticastRecvNetworkInterfaceAddresses", "ExternalNetworkAddress", "ExternalNetworkMask"},
               "is replaced by the lab's interface");
  file_.remove(domain_,
               {"SPDPMulticastAddress", "DefaultMulticastAddress", "NetworkPartitions", "PartitionMappings"},
               "is replaced by the lab's addresses");
  file_.note_domain(text_of(get("ExternalDomainId")));
  file_.remove(domain_, {"ExternalDomainId"}, "");
  file_.remove(domain_, {"Ports"}, "is replaced by the plan's ids and ports");

  // The library must read the interfaces and peers, but not look their names up, nor trip on placeholders.
  std::size_t unknown = 0;
  const auto usable = [&](const std::string& value, bool must_be_number) {
    const bool has_default = value.find(":-") != std::string::npos;
    const std::string filled = has_default || value.starts_with("${") ? release_.expand(value) : value;
    if (is_loopback_name(filled) && must_be_number) {
      return std::string("127.0.0.1");
    }
    return filled.empty() || is_placeholder("address", filled) || must_be_number
               ? fmt::format("198.51.100.{}", ++unknown % 256)
               : filled;
  };
  for (const pugi::xml_node element : QosFile::find(domain_, {"NetworkInterface", "Peer"})) {
    for (const std::string_view name : {"name", "address"}) {
      if (pugi::xml_attribute value = attribute_of(element, name); *value.value() != '\0') {
        value = usable(value.value(), name == "address" && !named(element.name(), "Peer")).c_str();
      }
    }
  }
  for (const pugi::xml_node element : QosFile::find(domain_, {"NetworkInterfaceAddress"})) {
    QosFile::set(element, "", usable(text_of(element), false));
  }
}

void Config::apply_keys(const v1::Tuning& wanted) {
  const auto set_time = [&](const std::string& name, const std::string& key, double value) {
    file_.remove(domain_, {name}, "is replaced by the key `" + key + "`");
    set("Discovery/" + name, fmt::format("{}us", std::llround(value * 1e6)));
  };
  if (wanted.has_lease()) {
    set_time("LeaseDuration", "lease", wanted.lease());
  }
  if (wanted.has_announcement_period()) {
    set_time("SPDPInterval", "announcement_period", wanted.announcement_period());
  }
  if (wanted.has_transport()) {
    file_.remove(domain_, {"Transport", "UseIPv6", "TCP"}, "is replaced by the key `transport`");
    set("General/Transport", wanted.transport() == v1::TRANSPORT_UDP6 ? "udp6" : "udp");
  }
  if (wanted.has_receive_buffer()) {
    file_.remove(domain_, {"SocketReceiveBufferSize", "MinimumSocketReceiveBufferSize"},
                 "is replaced by the key `receive_buffer`");
    at("Internal/SocketReceiveBufferSize").append_attribute("max") =
        fmt::format("{}B", wanted.receive_buffer()).c_str();
  }
}

Settings Config::ask_library() const {
  pugi::xml_document copy;
  const pugi::xml_node domain = copy.append_copy(file_.root()).child("Domain");
  const pugi::xml_node category = QosFile::find(domain, {"Category", "EnableCategory"}).empty()
                                      ? QosFile::at(domain, "Tracing/Category")
                                      : QosFile::find(domain, {"Category", "EnableCategory"}).front();
  QosFile::set(category, "", text_of(category).empty() ? "config" : text_of(category) + ",config");
  QosFile::set(domain, "Tracing/OutputFile", "stderr");
  // This is no group, so the library gives up after it has traced its settings, and before it opens a socket.
  QosFile::set(domain, "Discovery/SPDPMulticastAddress", "127.0.0.1");
  return release_.read(file_, to_xml(copy.first_child()));
}

void Config::set_transport(const v1::Configuration& configuration) {
  const std::string transport = settings_.text("General/Transport");
  if (transport != "udp" && transport != "udp6") {
    throw file_.refusal(get("Transport").empty() ? get("TCP") : get("Transport"),
                        "discobench cannot run <Transport> " + quote(transport),
                        "use udp or udp6; `transport: tcp` chooses TCP, with the lab's addresses");
  }
  file_.remove(domain_, {"Transport", "UseIPv6", "TCP"}, "");
  set("General/Transport", transport);
  v1::Tuning& in_force = *resolution_.mutable_in_force();
  in_force.set_transport(transport == "udp6" ? v1::TRANSPORT_UDP6 : v1::TRANSPORT_UDP4);

  const std::optional<double> least = settings_.bytes("Internal/SocketReceiveBufferSize[@min]");
  const std::optional<double> asked =
      std::max(least, settings_.bytes("Internal/SocketReceiveBufferSize[@max]"));
  in_force.set_receive_buffer(static_cast<std::uint32_t>(asked.value_or(1 << 20)));
  resolution_.set_least_receive_buffer(static_cast<std::uint64_t>(least.value_or(0)));

  for (const std::string name : {"MaxMessageSize", "MaxRexmitMessageSize"}) {
    if (configuration.protection() != v1::PROTECTION_NONE &&
        settings_.bytes("General/" + name) > middleware::max_protected_message) {
      QosFile::set(get(name), "", fmt::format("{}B", middleware::max_protected_message));
      file_.note(fmt::format("{} is lowered to {}, to leave room for the pre-shared key's protection", name,
                             middleware::max_protected_message));
    }
  }
}

void Config::set_timers(const v1::Tuning& wanted) {
  if (wanted.has_initial_announcements()) {
    file_.note("initial_announcements does not apply: Cyclone DDS has no such setting");
  }
  const double lease = settings_.seconds("Discovery/LeaseDuration").value_or(0);
  const std::optional<double> interval = settings_.seconds("Discovery/SPDPInterval");
  // The library announces well within the lease. From 11 on, an interval that is given beats that.
  const double longest = std::max(0.01, lease < 10 ? 0.8 * lease : lease - 2);
  const double period = interval && release_.is_11() ? *interval : std::min(longest, interval.value_or(30));
  if (wanted.announcement_period() > longest && !release_.is_11()) {
    resolution_.set_unsupported(fmt::format("with a lease of {} s, Cyclone DDS announces at least every {} s",
                                            format_number(lease), format_number(longest)));
  }
  resolution_.mutable_in_force()->set_lease(lease);
  resolution_.mutable_in_force()->set_announcement_period(period);
}

void Config::place_for_trial() {
  pugi::xml_node interface = at("General/Interfaces/NetworkInterface");
  interface.remove_attributes();
  interface.append_attribute("address") = "127.0.0.1";
  interface.append_attribute("multicast") = true;
  file_.remove(domain_, {"SSL", "Peers"}, "");
  if (const pugi::xml_node output = get("OutputFile"); !output.empty()) {
    QosFile::set(output, "", "/dev/null");  // A trace would follow the library's complaint
  }
  set("General/Transport", "udp");
  set("General/AllowMulticast", "spdp");
  set("Discovery/ParticipantIndex", "none");
}

pugi::xml_node Config::get(std::string_view name) const {
  const std::vector<pugi::xml_node> found = QosFile::find(domain_, {name});
  return found.empty() ? pugi::xml_node() : found.back();
}

}  // namespace discobench::cyclonedds
