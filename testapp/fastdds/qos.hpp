// From a Configuration to the participant's QoS: what the library makes of the file, the campaign's keys on
// top of that, and then the lab's addresses.
#pragma once

#include <fastdds/dds/publisher/qos/PublisherQos.hpp>
#include <fastdds/dds/subscriber/qos/SubscriberQos.hpp>
#include <memory>
#include <string>
#include "proto/participant.pb.h"
#include "testapp/fastdds/compat.hpp"
#include "testapp/fastdds/profile.hpp"

namespace discobench::fastdds {

/// What the file's locators implied.
struct Locators {
  /// On what a participant listens.
  struct Listening {
    bool unicast = true;
    bool multicast = false;
  };
  enum class Servers : std::uint8_t {
    redundant,     // Each client has them all
    linked,        // They have each other, and share the clients out
    on_each_host,  // The same, and a client has that of its host
  };

  Listening discovery{.multicast = true};
  Listening user_data;
  bool announces_by_multicast = true;
  PeerList peers;
  Servers servers = Servers::redundant;
  bool backup = false;            // The servers keep a database
  bool has_local_server = false;  // The only one is on loopback
};

struct Qos {
  dds::DomainParticipantQos participant;
  /// The participant's only transports, all of one family. The first opens the unicast sockets.
  std::vector<std::shared_ptr<transports::UDPTransportDescriptor>> udp;
  bool loopback = false;
  std::size_t interfaces_named = 0;  // Besides loopback
  Locators locators;
  v1::Resolution resolution;

  [[nodiscard]] bool ipv6() const { return resolution.in_force().transport() == v1::TRANSPORT_UDP6; }
  [[nodiscard]] v1::Discovery mode() const { return resolution.in_force().discovery(); }
};

/// Loads the file into the library, which can be done once in a process. Its writer, reader and
/// topic profiles become the library's defaults.
Qos load_qos(Profile& profile, const v1::Configuration& configuration);

/// The first line that the library has logged, which names the cause of a failure.
std::string complaint();
/// Throws, with that, unless `succeeded`.
void require(bool succeeded, const std::string& action);
/// "Fast DDS 2.9.1".
std::string release_name();

/// The file's defaults for what a participant holds.
struct EndpointDefaults {
  dds::PublisherQos publisher;
  dds::SubscriberQos subscriber;
  dds::DataWriterQos writer;
  dds::DataReaderQos reader;
  bool usable = false;  // The library makes a writer and a reader with them
};

/// Asks a participant that is never enabled, and that takes this id for good.
EndpointDefaults endpoint_defaults(std::int32_t participant_id);

}  // namespace discobench::fastdds
