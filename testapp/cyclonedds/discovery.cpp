#include "testapp/cyclonedds/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/text.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/cyclonedds/streams.hpp"

namespace discobench::cyclonedds {
namespace {

std::uint32_t number_in(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// [TRANSPORT/]HOST[:PORT], where an IPv6 address is in brackets before a port.
Target peer_in(std::string_view text) {
  text = trim(text.substr(text.find('/') + 1));
  const std::size_t colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos &&
                        (text.starts_with('[') ? text[colon - 1] == ']' : colon == text.find(':'));
  const std::string host(has_port ? text.substr(0, colon) : text);
  return {replace_all(replace_all(host, "[", ""), "]", ""), has_port ? number_in(text.substr(colon + 1)) : 0};
}

bool allows(const std::string& multicast, std::initializer_list<std::string_view> uses) {
  return std::ranges::any_of(split(multicast, ','), [&](const std::string& word) {
    return word == "default" || word == "true" || std::ranges::find(uses, word) != uses.end();
  });
}

}  // namespace

std::string Discovery::replace_interfaces() {
  const auto of_each = [&](const std::string& attribute) {
    return draft_.settings.all("General/Interfaces/NetworkInterface[@" + attribute + "]");
  };
  const std::vector<std::string> names = of_each("name");
  const std::string general = draft_.settings.text("General/AllowMulticast");
  // Linux does not flag loopback as multicast. 11 tries it even so, and finds that it works over IPv4.
  const bool loopback_multicasts =
      draft_.release.is_11() && draft_.resolution.in_force().transport() != v1::TRANSPORT_UDP6;
  std::vector<std::string> allowed;  // On each interface
  loopback_ = !names.empty();
  for (std::size_t place = 0; place < names.size(); ++place) {
    const bool loopback = is_loopback_name(names[place] + of_each("address").at(place));
    const std::string claimed = of_each("multicast").at(place);
    // 11 leaves this unset in an interface that it makes of the older elements.
    const bool has_own = draft_.release.is_11() && !draft_.get("NetworkInterface").empty();
    const std::string own = has_own ? of_each("allow_multicast").at(place) : "default";
    std::string& here = allowed.emplace_back(own == "default" ? general : own);
    if (here != "false" && (claimed == "false" || (loopback && !loopback_multicasts && claimed != "true"))) {
      here = "false";
      lacks_multicast_ = true;
      draft_.file.note(
          claimed == "false"
              ? "an interface has multicast=\"false\", so the library turns multicast off"
              : "Linux gives loopback no multicast, so the library turns that off; if yours has it "
                "(`ip link set lo multicast on`), add multicast=\"true\" to its <NetworkInterface>");
    } else if (here == "default" && names[place].starts_with("wl")) {
      here = "spdp";
      draft_.file.note(quote(names[place]) +
                       " is taken to be Wi-Fi, where the library multicasts only announcements");
    }
    loopback_ = loopback_ && loopback;
    interfaces_named_ += loopback ? 0 : 1;
    prefers_multicast_ = prefers_multicast_ || of_each("prefer_multicast").at(place) == "true";
  }
  draft_.file.remove(draft_.domain,
                     {"Interfaces", "NetworkInterfaceAddress", "AssumeMulticastCapable", "PreferMulticast"},
                     loopback_ ? "" : "is replaced by the lab's interface");
  if (loopback_ || prefers_multicast_) {
    pugi::xml_node interface = draft_.at("General/Interfaces/NetworkInterface");
    loopback_ ? interface.append_attribute("name") = "lo"
              : interface.append_attribute("autodetermine") = true;
    interface.append_attribute("multicast") = true;  // <AllowMulticast> decides
    interface.append_attribute("prefer_multicast") = prefers_multicast_;
  }
  if (loopback_) {
    draft_.resolution.set_keeps_to_one_host("a loopback interface");
  }
  // Before 11, one interface without multicast turns it off for all. Otherwise the lab's is the best of them.
  if (lacks_multicast_ && !draft_.release.is_11()) {
    return "false";
  }
  const auto best =
      std::ranges::find_if(allowed, [](const std::string& one) { return allows(one, {"spdp"}); });
  return allowed.empty() ? general : (best == allowed.end() ? allowed.front() : *best);
}

void Discovery::choose(const v1::Configuration& configuration) {
  const v1::Tuning& wanted = configuration.tuning();
  std::string allowed = replace_interfaces();
  if (configuration.any_interface()) {
    // Left to itself, the library takes one.
    draft_.resolution.mutable_in_force()->set_interfaces(interfaces_in_force(
        wanted, interfaces_named_,
        configuration.profile() == "benchmark" ? v1::INTERFACES_ALL : v1::INTERFACES_SITE));
  }
  const bool multicast =
      wanted.has_discovery() ? wanted.discovery() == v1::DISCOVERY_MULTICAST : allows(allowed, {"spdp"});
  const bool endpoints = multicast && (wanted.has_endpoint_multicast() ? wanted.endpoint_multicast()
                                                                       : allows(allowed, {"asm", "ssm"}));
  const bool by_key = wanted.has_discovery() || wanted.has_endpoint_multicast();
  if (by_key) {
    allowed = endpoints ? "true" : (multicast ? "spdp" : "false");
  }
  if (allowed != draft_.settings.text("General/AllowMulticast")) {
    draft_.file.remove(draft_.domain, {"AllowMulticast"}, by_key ? "is replaced by the campaign's keys" : "");
    draft_.set("General/AllowMulticast", allowed);
  }
  draft_.resolution.mutable_in_force()->set_discovery(multicast ? v1::DISCOVERY_MULTICAST
                                                                : v1::DISCOVERY_UNICAST);
  if (multicast) {
    draft_.resolution.mutable_in_force()->set_endpoint_multicast(endpoints);
  }
  replace_peers(wanted);
}

void Discovery::replace_peers(const v1::Tuning& wanted) {
  const bool unicast_in_file =
      !allows(draft_.settings.text("General/AllowMulticast"), {"spdp"}) || lacks_multicast_;
  for (const std::string& entry : draft_.settings.all("Discovery/Peers/Peer[@Address]")) {
    for (const std::string& text : split(entry, ',')) {
      if (const Target peer = peer_in(text); !is_multicast_address(peer.address)) {
        peers_.add(peer.address, peer.port);
      }
    }
  }
  if (draft_.settings.text("Discovery/Peers[@AddLocalhost]") == "true") {
    peers_.add("localhost", 0);
  }
  if (wanted.has_discovery() && (unicast_in_file != draft_.is_unicast() || peers_.only_loopback())) {
    peers_ = {};
  } else if (draft_.is_unicast() && peers_.only_loopback() && !loopback_) {
    draft_.resolution.set_keeps_to_one_host("a peer list with only localhost");
  } else if (draft_.is_unicast() && peers_.empty() && !loopback_ && !wanted.has_discovery()) {
    draft_.file.note("the file has neither multicast nor peers, so the lab's hosts are made its peers");
  }
  if (draft_.is_unicast()) {
    peers_.describe(*draft_.resolution.mutable_shape());
  }
  draft_.file.remove(draft_.domain, {"Peers"}, "is replaced by the lab's addresses");
  write_peers(peers_.stand_ins(draft_.resolution.in_force().transport() == v1::TRANSPORT_UDP6));

  // 11 traces its default as the number that stands for it.
  const std::string index = replace_all(draft_.settings.text("Discovery/ParticipantIndex"), "-3", "default");
  const bool fixed = index != "auto" && index != "none" && index != "default";
  if (fixed) {
    draft_.file.note("<ParticipantIndex> is replaced: a host has many participants");
  } else if (draft_.is_unicast() && index == "none" && !wanted.has_discovery() &&
             (!lacks_multicast_ || draft_.release.is_11())) {
    draft_.file.note(
        "<ParticipantIndex> becomes auto: with none, a participant has no port that its peers probe");
  }
  if (index != "auto" && (fixed || draft_.is_unicast() || (index == "default" && !peers_.empty()))) {
    draft_.set("Discovery/ParticipantIndex", "auto");
  }
}

void Discovery::write_peers(const std::vector<Target>& targets) {
  draft_.file.remove(draft_.domain, {"Peers"}, "");
  for (const auto& [address, port] : targets) {
    const std::string host = address.find(':') != std::string::npos ? "[" + address + "]" : address;
    draft_.at("Discovery/Peers").append_child("Peer").append_attribute("Address") =
        (port == 0 ? host : fmt::format("{}:{}", host, port)).c_str();
  }
}

void Discovery::state_limits(bool secure) {
  // The bound counts from 0, and before 11 it is itself never used.
  const std::uint32_t indexes =
      number_in(draft_.settings.text("Discovery/MaxAutoParticipantIndex")) + (draft_.release.is_11() ? 1 : 0);
  const std::uint32_t probed = peers_.ports() == 0 ? indexes : peers_.ports();
  if (lower_case(text_of(draft_.get("ParticipantIndex"))) == "auto") {
    v1::Resolution::Limit& ceiling = *draft_.resolution.mutable_host_ceiling();
    ceiling.set_of_peers(draft_.is_unicast() && probed < indexes);
    ceiling.set_participants(ceiling.of_peers() ? probed : indexes);
    ceiling.set_reason(ceiling.of_peers() ? "the number of ports in <Peers>" : "MaxAutoParticipantIndex");
  }
  if (draft_.is_unicast() || !peers_.empty()) {
    draft_.resolution.set_ports_probed(probed);
  }
  if (!draft_.is_unicast() && peers_.empty() && draft_.settings.text("General/MulticastTimeToLive") == "0") {
    middleware::add_ceiling(draft_.resolution, v1::Resolution::Ceiling::COUNT_HOSTS, 1,
                            "a <MulticastTimeToLive> of 0");
  }
  v1::Resolution::Footprint& footprint = *draft_.resolution.mutable_footprint();
  footprint.set_memory_bytes(secure ? 4'000'000 : 2'500'000);
  footprint.set_memory_bytes_per_peer(secure ? 60'000 : 15'000);
  footprint.set_memory_bytes_per_endpoint(2'000);
  footprint.set_threads(9);
}

void Discovery::place(const v1::Assignment& given) {
  const v1::Assignment assignment =
      loopback_ ? on_loopback(given) : on_interfaces(given, draft_.resolution.in_force().interfaces());
  pugi::xml_node interfaces = draft_.at("General/Interfaces");
  interfaces.remove_children();
  for (const auto& [name, address] : {std::pair(assignment.interface(), assignment.address()),
                                      {assignment.second_interface(), assignment.second_address()}}) {
    if (address.empty()) {
      continue;
    }
    pugi::xml_node interface = interfaces.append_child("NetworkInterface");
    // A step may have changed the address by the time that it starts.
    assignment.configuration().any_interface() ? interface.append_attribute("name") = name.c_str()
                                               : interface.append_attribute("address") = address.c_str();
    interface.append_attribute("multicast") = true;  // Loopback does not claim to have it
    interface.append_attribute("prefer_multicast") = prefers_multicast_;
  }
  draft_.set("Discovery/Ports/DomainGain", std::to_string(assignment.domain().port_gain()));
  if (!assignment.configuration().automatic_ids()) {
    // <ParticipantIndex> ends at 120, so the id goes into the offsets, which gives the same ports.
    const std::uint32_t offset =
        port::unicast_offset + (port::participant_gain * assignment.participant().id());
    draft_.set("Discovery/ParticipantIndex", "0");
    draft_.set("Discovery/Ports/UnicastMetaOffset", std::to_string(offset));
    draft_.set("Discovery/Ports/UnicastDataOffset", std::to_string(offset + 1));
  }
  place_stream(draft_, assignment);
  place_peers(assignment);
}

void Discovery::deploy(const v1::Assignment& assignment) {
  place_peers(assignment);
  std::uint32_t most = 0;
  for (const v1::Domain::Peer& peer : assignment.domain().peers()) {
    most = std::max(most, peer.participants());
  }
  // The plan's ids have no such bound.
  if (!assignment.configuration().automatic_ids() &&
      most >= number_in(draft_.settings.text("Discovery/MaxAutoParticipantIndex"))) {
    draft_.set("Discovery/MaxAutoParticipantIndex", std::to_string(most + 1));
  }
  v1::Resolution::Deployed& deployed = *draft_.resolution.mutable_deployed();
  deployed.set_file("cyclonedds.xml");
  deployed.set_text(draft_.file.text());
  deployed.set_variable("CYCLONEDDS_URI");
  deployed.set_rmw("rmw_cyclonedds_cpp");
}

void Discovery::place_peers(const v1::Assignment& assignment) {
  write_peers(peers_.in_lab(assignment, !draft_.is_unicast()));
  if (draft_.is_unicast() && draft_.release.is_11()) {
    draft_.at("Discovery/Peers").append_attribute("AddLocalhost") = false;  // Its own host is in the list
  }
}

}  // namespace discobench::cyclonedds
