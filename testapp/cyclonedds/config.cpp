#include "testapp/cyclonedds/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/text.hpp"
#include "common/units.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/cyclonedds/streams.hpp"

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
    : draft_(configuration, std::move(release)) {
  draft_.file.xml().require_one_root();
  normalise();
  confine();
  apply_keys(configuration.tuning());
  if (configuration.ros().distro() >= v1::ROS_DISTRO_JAZZY) {
    add_rmw_settings();
  }
  draft_.file.fill_variables(draft_.release.expand);
  draft_.file.refuse_placeholders();
  draft_.settings = ask_library();
  set_transport(configuration);
  discovery_.choose(configuration);
  set_timers(configuration.tuning());
  discovery_.state_limits(configuration.secure());
  set_stream(draft_, configuration);
  if (configuration.has_exchange()) {
    set_exchange(configuration);
  }
  if (configuration.profile() == "benchmark") {
    draft_.file.note("`qos: benchmark` drops the host, program and process id from announcements");
  }
  if (configuration.secure()) {
    draft_.resolution.mutable_in_force()->set_key_agreement(v1::KEY_AGREEMENT_ECDH);
  }
  if (configuration.shares_process()) {
    draft_.resolution.mutable_in_force()->set_in_process_shortcut(true);
    if (configuration.tuning().has_in_process_shortcut() && !configuration.tuning().in_process_shortcut()) {
      draft_.resolution.set_unsupported("Cyclone DDS always matches the participants of a process directly");
    }
  }
  // As rmw_cyclonedds has them.
  draft_.resolution.mutable_writer_default()->set_reliable(true);
  draft_.resolution.mutable_reader_default()->set_reliable(true);
  draft_.file.record(draft_.resolution);
  if (configuration.has_deployment()) {
    discovery_.deploy(as_laid_out(configuration.deployment()));
  }
}

/// Leaves one <Domain id="any">, which also takes in the sections that older files have at the top.
void Config::normalise() {
  pugi::xml_node root = draft_.file.root();
  const std::vector<pugi::xml_node> children(root.begin(), root.end());
  draft_.domain = root.append_child("Domain");
  draft_.domain.append_attribute("id") = "any";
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
        throw draft_.file.refusal(child, "the file configures several domains",
                                  "keep only the <Domain> to measure");
      }
      chosen = id;
      draft_.file.note_domain(id);
    }
    id_element.parent().remove_child(id_element);
    merge(child, draft_.domain);
    root.remove_child(child);
  }
  merge(loose, draft_.domain);
  root.remove_child(loose);
}

/// Takes out what could reach outside the run's folder, and the addresses that imply nothing.
void Config::confine() {
  if (const auto plugins = QosFile::find(draft_.domain, {"Security", "DDSSecurity", "Library"});
      !plugins.empty()) {
    throw draft_.file.refusal(plugins.front(),
                              "<" + std::string(plugins.front().name()) + "> could load a library",
                              "remove it; security is chosen with the campaign's `security` key");
  }
  for (const pugi::xml_node output : QosFile::find(draft_.domain, {"OutputFile"})) {
    if (!named(text_of(output).c_str(), "stdout") && !named(text_of(output).c_str(), "stderr")) {
      QosFile::set(output, "", "stderr");
      draft_.file.note(
          "<OutputFile> is replaced: the library traces to the host's log in the results folder");
    }
  }
  if (const pugi::xml_node tracing = draft_.get("Tracing");
      !tracing.empty() && draft_.get("OutputFile").empty()) {
    draft_.set("Tracing/OutputFile", "stderr");
  }
  draft_.file.remove(draft_.domain, {"PacketCaptureFile", "SSL"}, "is left out: it names files");
  draft_.file.remove(draft_.domain, {"MonitorPort"}, "is left out: a host has many participants");
  const std::string short_cut = "is left out: no short cut may bypass the network";
  draft_.file.remove(draft_.domain, {"SharedMemory"}, short_cut);
  if (draft_.release.is_11()) {
    draft_.file.remove(draft_.domain, {"PubSubMessageExchange"}, short_cut);
  }
  draft_.file.remove(
      draft_.domain,
      {"MulticastRecvNetworkInterfaceAddresses", "ExternalNetworkAddress", "ExternalNetworkMask"},
      "is replaced by the lab's interface");
  draft_.file.remove(
      draft_.domain,
      {"SPDPMulticastAddress", "DefaultMulticastAddress", "NetworkPartitions", "PartitionMappings"},
      "is replaced by the lab's addresses");
  draft_.file.note_domain(text_of(draft_.get("ExternalDomainId")));
  draft_.file.remove(draft_.domain, {"ExternalDomainId"}, "");
  draft_.file.remove(draft_.domain, {"Ports"}, "is replaced by the plan's ids and ports");

  // The library must read the interfaces and peers, but not look their names up, nor trip on placeholders.
  std::size_t unknown = 0;
  const auto usable = [&](const std::string& value, bool must_be_number) {
    const bool has_default = value.find(":-") != std::string::npos;
    const std::string filled = has_default || value.starts_with("${") ? draft_.release.expand(value) : value;
    if (is_loopback_name(filled) && must_be_number) {
      return std::string("127.0.0.1");
    }
    return filled.empty() || is_placeholder("address", filled) || must_be_number
               ? fmt::format("198.51.100.{}", ++unknown % 256)
               : filled;
  };
  for (const pugi::xml_node element : QosFile::find(draft_.domain, {"NetworkInterface", "Peer"})) {
    for (const std::string_view name : {"name", "address"}) {
      if (pugi::xml_attribute value = attribute_of(element, name); *value.value() != '\0') {
        value = usable(value.value(), name == "address" && !named(element.name(), "Peer")).c_str();
      }
    }
  }
  for (const pugi::xml_node element : QosFile::find(draft_.domain, {"NetworkInterfaceAddress"})) {
    QosFile::set(element, "", usable(text_of(element), false));
  }
}

void Config::apply_keys(const v1::Tuning& wanted) {
  const auto set_time = [&](const std::string& name, const std::string& key, double value) {
    draft_.file.remove(draft_.domain, {name}, "is replaced by the key `" + key + "`");
    draft_.set("Discovery/" + name, fmt::format("{}us", std::llround(value * 1e6)));
  };
  if (wanted.has_lease()) {
    set_time("LeaseDuration", "lease", wanted.lease());
  }
  if (wanted.has_announcement_period()) {
    set_time("SPDPInterval", "announcement_period", wanted.announcement_period());
  }
  if (wanted.has_transport()) {
    draft_.file.remove(draft_.domain, {"Transport", "UseIPv6", "TCP"}, "is replaced by the key `transport`");
    draft_.set("General/Transport", wanted.transport() == v1::TRANSPORT_UDP6 ? "udp6" : "udp");
  }
  if (wanted.has_receive_buffer()) {
    draft_.file.remove(draft_.domain, {"SocketReceiveBufferSize", "MinimumSocketReceiveBufferSize"},
                       "is replaced by the key `receive_buffer`");
    draft_.at("Internal/SocketReceiveBufferSize").append_attribute("max") =
        fmt::format("{}B", wanted.receive_buffer()).c_str();
  }
}

/// rmw_cyclonedds puts these ahead of the user's file, which so has the last word.
void Config::add_rmw_settings() {
  for (const auto& [name, value] :
       {std::pair("ParticipantIndex", "auto"), {"MaxAutoParticipantIndex", "32"}}) {
    if (draft_.get(name).empty()) {
      draft_.set(std::string("Discovery/") + name, value);
    }
  }
}

Settings Config::ask_library() const {
  pugi::xml_document copy;
  const pugi::xml_node domain = copy.append_copy(draft_.file.root()).child("Domain");
  const pugi::xml_node category = QosFile::find(domain, {"Category", "EnableCategory"}).empty()
                                      ? QosFile::at(domain, "Tracing/Category")
                                      : QosFile::find(domain, {"Category", "EnableCategory"}).front();
  QosFile::set(category, "", text_of(category).empty() ? "config" : text_of(category) + ",config");
  QosFile::set(domain, "Tracing/OutputFile", "stderr");
  // This is no group, so the library gives up after it has traced its settings, and before it opens a socket.
  QosFile::set(domain, "Discovery/SPDPMulticastAddress", "127.0.0.1");
  return draft_.release.read(draft_.file, to_xml(copy.first_child()));
}

void Config::set_transport(const v1::Configuration& configuration) {
  const std::string transport = draft_.settings.text("General/Transport");
  if (transport != "udp" && transport != "udp6") {
    throw draft_.file.refusal(draft_.get("Transport").empty() ? draft_.get("TCP") : draft_.get("Transport"),
                              "discobench cannot run <Transport> " + quote(transport),
                              "use udp or udp6; `transport: tcp` chooses TCP, with the lab's addresses");
  }
  draft_.file.remove(draft_.domain, {"Transport", "UseIPv6", "TCP"}, "");
  draft_.set("General/Transport", transport);
  v1::Tuning& in_force = *draft_.resolution.mutable_in_force();
  in_force.set_transport(transport == "udp6" ? v1::TRANSPORT_UDP6 : v1::TRANSPORT_UDP4);

  const std::optional<double> least = draft_.settings.bytes("Internal/SocketReceiveBufferSize[@min]");
  const std::optional<double> asked =
      std::max(least, draft_.settings.bytes("Internal/SocketReceiveBufferSize[@max]"));
  in_force.set_receive_buffer(static_cast<std::uint32_t>(asked.value_or(1 << 20)));
  draft_.resolution.set_least_receive_buffer(static_cast<std::uint64_t>(least.value_or(0)));

  for (const std::string name : {"MaxMessageSize", "MaxRexmitMessageSize"}) {
    if (configuration.protection() != v1::PROTECTION_NONE &&
        draft_.settings.bytes("General/" + name) > middleware::max_protected_message) {
      QosFile::set(draft_.get(name), "", fmt::format("{}B", middleware::max_protected_message));
      draft_.file.note(fmt::format("{} is lowered to {}, to leave room for the pre-shared key's protection",
                                   name, middleware::max_protected_message));
    }
  }
}

void Config::set_timers(const v1::Tuning& wanted) {
  if (wanted.has_initial_announcements()) {
    draft_.file.note("initial_announcements does not apply: Cyclone DDS has no such setting");
  }
  const double lease = draft_.settings.seconds("Discovery/LeaseDuration").value_or(0);
  const std::optional<double> interval = draft_.settings.seconds("Discovery/SPDPInterval");
  // The library announces well within the lease. From 11 on, an interval that is given beats that.
  const double longest = std::max(0.01, lease < 10 ? 0.8 * lease : lease - 2);
  const double period =
      interval && draft_.release.is_11() ? *interval : std::min(longest, interval.value_or(30));
  if (wanted.announcement_period() > longest && !draft_.release.is_11()) {
    draft_.resolution.set_unsupported(
        fmt::format("with a lease of {} s, Cyclone DDS announces at least every {} s", format_number(lease),
                    format_number(longest)));
  }
  draft_.resolution.mutable_in_force()->set_lease(lease);
  draft_.resolution.mutable_in_force()->set_announcement_period(period);
}

void Config::set_exchange(const v1::Configuration& configuration) {
  const v1::Exchange& exchange = configuration.exchange();
  draft_.file.remove(draft_.domain, {"WriteBatch"}, "is replaced by the `batch` key");
  if (exchange.batch() != 0) {
    draft_.at("Internal/WriteBatch").text() = true;
  }
  if (exchange.echo() && exchange.reliable() && exchange.depth() == 0 && draft_.get("Watermarks").empty()) {
    // Else the writer would wait for the last sample's acknowledgement, which trails its echo.
    const std::string window = fmt::format("{}B", std::max(500U << 10U, 8 * exchange.sample_size()));
    draft_.at("Internal/Watermarks/WhcHigh").text() = window.c_str();
    draft_.at("Internal/Watermarks/WhcHighInit").text() = window.c_str();
    draft_.at("Internal/Watermarks/WhcAdaptive").text() = false;
    draft_.file.note(
        "the writer's window is fixed at 500 KiB or 8 samples, so that no ping waits for an acknowledgement");
  }
}

void Config::place_for_trial() {
  pugi::xml_node interface = draft_.at("General/Interfaces/NetworkInterface");
  interface.remove_attributes();
  interface.append_attribute("address") = "127.0.0.1";
  interface.append_attribute("multicast") = true;
  draft_.file.remove(draft_.domain, {"SSL", "Peers"}, "");
  if (const pugi::xml_node output = draft_.get("OutputFile"); !output.empty()) {
    QosFile::set(output, "", "/dev/null");  // A trace would follow the library's complaint
  }
  draft_.set("General/Transport", "udp");
  draft_.set("General/AllowMulticast", "spdp");
  draft_.set("Discovery/ParticipantIndex", "none");
}

}  // namespace discobench::cyclonedds
