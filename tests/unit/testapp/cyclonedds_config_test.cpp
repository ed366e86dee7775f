// The configuration that each release of Cyclone DDS is given. The trace lines are those of 0.10.2
// and 11.0.1.
#include <map>

#include "testapp/cyclonedds/config.hpp"
#include "tests/unit/expect.hpp"

namespace discobench::cyclonedds {
namespace {

using Trace = std::map<std::string, std::string>;

/// `said` is what the library traces differently from its defaults.
Config configured(int major, const std::string& sections, Trace said, const v1::Tuning& keys = {}) {
  said.merge(Trace{{"General/Transport/#text", "udp"},
                   {"General/AllowMulticast/#text", "default"},
                   {"Discovery/LeaseDuration/#text", "10 s"},
                   {"Discovery/SPDPInterval/#text", major >= 11 ? "default" : "30 s"},
                   {"Discovery/ParticipantIndex/#text", major >= 11 ? "-3" : "none"},
                   {"Discovery/MaxAutoParticipantIndex/#text", major >= 11 ? "99" : "9"}});
  Settings settings;
  for (const auto& [path, value] : said) {
    settings.add("config: Domain/" + path + ": " + value + " {0}");
  }
  v1::Configuration configuration;
  configuration.set_qos_xml("<CycloneDDS><Domain>" + sections + "</Domain></CycloneDDS>");
  *configuration.mutable_tuning() = keys;
  return {configuration,
          {major, [](const std::string& value) { return value; },
           [=](const QosFile& /*file*/, const std::string& /*text*/) { return settings; }}};
}

Config without_multicast(int major) {
  return configured(major, "<General><AllowMulticast>false</AllowMulticast></General>",
                    {{"General/AllowMulticast/#text", "false"}});
}

std::string placed(Config config) {
  v1::Assignment assignment;
  assignment.set_address("198.18.0.1");
  assignment.mutable_domain()->set_port_gain(250);
  for (const char* address : {"198.18.0.1", "198.18.0.2"}) {
    v1::Domain::Peer& peer = *assignment.mutable_domain()->add_peers();
    peer.set_address(address);
    peer.set_participants(1);
  }
  config.place(assignment);
  return config.file().text();
}

TEST(CycloneConfig, ElevenHasAHundredIndexesWhereTenHasNine) {
  EXPECT_EQ(without_multicast(0).resolution().host_ceiling().participants(), 9);
  EXPECT_EQ(without_multicast(11).resolution().host_ceiling().participants(), 100);
}

TEST(CycloneConfig, ElevenIsToldNotToAddLocalhostToThePeers) {
  const auto lists_the_lab = AllOf(HasSubstr("198.18.0.1:7410"), HasSubstr("198.18.0.2:7410"));
  EXPECT_THAT(placed(without_multicast(11)), AllOf(lists_the_lab, HasSubstr(R"(AddLocalhost="false")")));
  EXPECT_THAT(placed(without_multicast(0)), AllOf(lists_the_lab, testing::Not(HasSubstr("AddLocalhost"))));
}

TEST(CycloneConfig, OnlyBeforeElevenDoesTheLeaseCapTheInterval) {
  v1::Tuning keys;
  keys.set_announcement_period(20);
  const Trace said{{"Discovery/SPDPInterval/#text", "20 s"}};
  EXPECT_THAT(configured(0, "", said, keys).resolution().unsupported(), HasSubstr("at least every 8 s"));
  EXPECT_EQ(configured(11, "", said, keys).resolution().unsupported(), "");
  EXPECT_EQ(configured(11, "", said, keys).resolution().in_force().announcement_period(), 20);
  EXPECT_EQ(configured(11, "", {}).resolution().in_force().announcement_period(), 8);
}

TEST(CycloneConfig, ElevensDefaultIndexIsNotAFixedOne) {
  EXPECT_THAT(configured(11, "", {}).resolution().overrides(), testing::IsEmpty());
}

/// The trace of one interface.
Trace interface_named(const std::string& name, const std::string& allow_multicast) {
  const std::string interface = "General/Interfaces/NetworkInterface";
  return {{interface + "[@name]", name},
          {interface + "[@address]", ""},
          {interface + "[@multicast]", "default"},
          {interface + "[@prefer_multicast]", "false"},
          {interface + "[@allow_multicast]", allow_multicast}};
}

TEST(CycloneConfig, WhatElevenLeavesUnsetInAnOlderFilesInterfaceIsPassedOver) {
  const std::string older = "<General><NetworkInterfaceAddress>eth7</NetworkInterfaceAddress></General>";
  EXPECT_EQ(configured(11, older, interface_named("eth7", "false")).resolution().in_force().discovery(),
            v1::DISCOVERY_MULTICAST);
}

TEST(CycloneConfig, OnlyElevenMulticastsOnLoopbackAndOnlyOverIpv4) {
  const auto discovery = [](int major, const std::string& transport) {
    Trace said = interface_named("lo", "default");
    said["General/Transport/#text"] = transport;
    return configured(major, R"(<General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>)",
                      said)
        .resolution()
        .in_force()
        .discovery();
  };
  EXPECT_EQ(discovery(0, "udp"), v1::DISCOVERY_UNICAST);
  EXPECT_EQ(discovery(11, "udp"), v1::DISCOVERY_MULTICAST);
  EXPECT_EQ(discovery(11, "udp6"), v1::DISCOVERY_UNICAST);
}

TEST(CycloneConfig, AnInterfacesOwnAllowMulticastOutlivesTheInterface) {
  const auto allowing = [](const std::string& allowed) {
    return configured(11,
                      R"(<General><Interfaces><NetworkInterface name="eth7" allow_multicast=")" + allowed +
                          R"("/></Interfaces></General>)",
                      interface_named("eth7", allowed));
  };
  EXPECT_EQ(allowing("false").resolution().in_force().discovery(), v1::DISCOVERY_UNICAST);
  EXPECT_EQ(allowing("spdp").resolution().in_force().discovery(), v1::DISCOVERY_MULTICAST);
  EXPECT_FALSE(allowing("spdp").resolution().in_force().endpoint_multicast());
  EXPECT_THAT(placed(allowing("spdp")),
              AllOf(HasSubstr("<AllowMulticast>spdp<"), testing::Not(HasSubstr("eth7"))));
}

}  // namespace
}  // namespace discobench::cyclonedds
