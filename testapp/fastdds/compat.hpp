// Everything that differs between Fast DDS 2.x and 3.x, and between Fast CDR 1.x and 2.x.
#pragma once

#include <fastcdr/Cdr.h>
#include <fastcdr/config.h>
#include <fastcdr/exceptions/Exception.h>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/dds/publisher/qos/DataWriterQos.hpp>
#include <fastdds/dds/subscriber/qos/DataReaderQos.hpp>
#include <fastdds/dds/topic/TopicDataType.hpp>

#if DISCOBENCH_FASTDDS_3
#include <fastdds/LibrarySettings.hpp>
#include <fastdds/config.hpp>
#include <fastdds/rtps/transport/TCPv4TransportDescriptor.hpp>
#include <fastdds/rtps/transport/TransportInterface.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.hpp>
#include <fastdds/rtps/transport/UDPv6TransportDescriptor.hpp>
#include <fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.hpp>
#include <fastdds/utils/IPLocator.hpp>
#include <fastdds/utils/md5.hpp>
#else
#include <fastdds/rtps/transport/TCPv4TransportDescriptor.h>
#include <fastdds/rtps/transport/TransportInterface.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastdds/rtps/transport/UDPv6TransportDescriptor.h>
#include <fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.h>
#include <fastrtps/config.h>
#include <fastrtps/utils/IPLocator.h>
#include <fastrtps/utils/md5.h>
#include <fastrtps/xmlparser/XMLProfileManager.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace discobench::fastdds {

namespace dds = eprosima::fastdds::dds;
namespace transports = eprosima::fastdds::rtps;
using Version = std::array<int, 3>;

#if DISCOBENCH_FASTDDS_3
namespace wire = eprosima::fastdds::rtps;
using Duration = dds::Duration_t;
using eprosima::fastdds::MD5;
using DiscoveryProtocol = wire::DiscoveryProtocol;
inline constexpr Version version{FASTDDS_VERSION_MAJOR, FASTDDS_VERSION_MINOR, FASTDDS_VERSION_MICRO};
inline constexpr const char* library_stem = "libfastdds";

inline bool ok(dds::ReturnCode_t code) {
  return code == dds::RETCODE_OK;
}

inline void set_intraprocess_delivery(bool on) {
  eprosima::fastdds::LibrarySettings settings;
  settings.intraprocess_delivery =
      on ? eprosima::fastdds::INTRAPROCESS_FULL : eprosima::fastdds::INTRAPROCESS_OFF;
  dds::DomainParticipantFactory::get_instance()->set_library_settings(settings);
}

inline Duration& heartbeat_period(dds::DataWriterQos& qos) {
  return qos.reliable_writer_qos().times.heartbeat_period;
}
inline Duration& nack_response_delay(dds::DataWriterQos& qos) {
  return qos.reliable_writer_qos().times.nack_response_delay;
}
inline Duration& heartbeat_response_delay(dds::DataReaderQos& qos) {
  return qos.reliable_reader_qos().times.heartbeat_response_delay;
}

inline void add_server(wire::DiscoverySettings& discovery, const wire::GuidPrefix_t& /*prefix*/,
                       const wire::Locator_t& locator) {
  discovery.m_DiscoveryServers.push_back(locator);
}

inline std::vector<wire::Locator_t> server_locators(const wire::DiscoverySettings& discovery) {
  return {discovery.m_DiscoveryServers.begin(), discovery.m_DiscoveryServers.end()};
}

/// Empties the list, and gives how many servers it had. One with an address of each family is listed twice.
inline std::uint32_t take_servers(wire::DiscoverySettings& discovery, bool ipv6) {
  const std::vector<wire::Locator_t> all = server_locators(discovery);
  discovery.m_DiscoveryServers.clear();
  const auto of_family =
      std::ranges::count(all, ipv6 ? LOCATOR_KIND_UDPv6 : LOCATOR_KIND_UDPv4, &wire::Locator_t::kind);
  return static_cast<std::uint32_t>(of_family > 0 ? of_family : std::ssize(all));
}

inline bool disables_positive_acks(const dds::DataReaderQos& qos) {
  return qos.reliable_reader_qos().disable_positive_acks.enabled;
}
#else
namespace wire = eprosima::fastrtps::rtps;
using Duration = eprosima::fastrtps::Duration_t;
using DiscoveryProtocol = wire::DiscoveryProtocol_t;
inline constexpr Version version{FASTRTPS_VERSION_MAJOR, FASTRTPS_VERSION_MINOR, FASTRTPS_VERSION_MICRO};
inline constexpr const char* library_stem = "libfastrtps";

inline bool ok(const eprosima::fastrtps::types::ReturnCode_t& code) {
  return code == eprosima::fastrtps::types::ReturnCode_t::RETCODE_OK;
}

inline void set_intraprocess_delivery(bool on) {
  eprosima::fastrtps::LibrarySettingsAttributes settings;
  settings.intraprocess_delivery =
      on ? eprosima::fastrtps::INTRAPROCESS_FULL : eprosima::fastrtps::INTRAPROCESS_OFF;
  eprosima::fastrtps::xmlparser::XMLProfileManager::library_settings(settings);
}

inline Duration& heartbeat_period(dds::DataWriterQos& qos) {
  return qos.reliable_writer_qos().times.heartbeatPeriod;
}
inline Duration& nack_response_delay(dds::DataWriterQos& qos) {
  return qos.reliable_writer_qos().times.nackResponseDelay;
}
inline Duration& heartbeat_response_delay(dds::DataReaderQos& qos) {
  return qos.reliable_reader_qos().times.heartbeatResponseDelay;
}

inline void add_server(wire::DiscoverySettings& discovery, const wire::GuidPrefix_t& prefix,
                       const wire::Locator_t& locator) {
  transports::RemoteServerAttributes server;
  server.guidPrefix = prefix;
  server.metatrafficUnicastLocatorList.push_back(locator);
  discovery.m_DiscoveryServers.push_back(server);
}

inline std::vector<wire::Locator_t> server_locators(const wire::DiscoverySettings& discovery) {
  std::vector<wire::Locator_t> all;
  for (const transports::RemoteServerAttributes& server : discovery.m_DiscoveryServers) {
    all.insert(all.end(), server.metatrafficUnicastLocatorList.begin(),
               server.metatrafficUnicastLocatorList.end());
  }
  return all;
}

/// Empties the list, and gives how many servers it had.
inline std::uint32_t take_servers(wire::DiscoverySettings& discovery, bool /*ipv6*/) {
  return static_cast<std::uint32_t>(std::exchange(discovery.m_DiscoveryServers, {}).size());
}

inline bool disables_positive_acks(const dds::DataReaderQos& qos) {
  return qos.reliable_reader_qos().disable_positive_ACKs.enabled;
}
#endif

inline bool is_infinite(const Duration& duration) {
  return duration.seconds == std::numeric_limits<std::int32_t>::max();
}

/// Turns easy mode off, and tells whether it was on. It is there from 3.2 on.
bool take_easy_mode(auto& protocol) {
  if constexpr (requires { protocol.easy_mode(); }) {
    const bool on = !protocol.easy_mode().empty();
    protocol.easy_mode("");
    return on;
  }
  return false;
}

/// Empties a transport's lists of interfaces, and gives those that it allowed. 2.14 has added a second kind.
std::vector<std::string> take_interfaces(auto& transport) {
  std::vector<std::string> allowed = std::exchange(transport.interfaceWhiteList, {});
  if constexpr (requires { transport.interface_allowlist; }) {
    for (const auto& interface : std::exchange(transport.interface_allowlist, {})) {
      allowed.push_back(interface.name);
    }
    transport.interface_blocklist.clear();
    transport.netmask_filter = decltype(transport.netmask_filter)::AUTO;
  }
  return allowed;
}

inline constexpr bool has_security = HAVE_SECURITY != 0;
inline constexpr bool has_tls = TLS_FOUND != 0;

/// Whether this version has a change that was made in several release branches. `first` holds each
/// branch's first version with it; every branch after the last of those has it too.
constexpr bool has_change(std::initializer_list<Version> first) {
  for (const Version& release : first) {
    if (version[0] == release[0] && version[1] == release[1]) {
      return version >= release;
    }
  }
  return version > *(first.end() - 1);
}

/// Below 2.10 the security manager shares unlocked state between the receiving threads, and some
/// handshakes then never finish. Those versions have no secure Discovery Server either.
inline constexpr bool has_thread_safe_security = has_change({{2, 10, 0}});
inline constexpr bool has_secure_server = has_change({{2, 10, 0}});
/// Without it, finished handshakes fill a history of 100.
inline constexpr bool frees_handshakes = has_change({{2, 10, 7}, {2, 14, 4}, {3, 0, 2}, {3, 1, 1}});
inline constexpr bool fragments_handshakes = frees_handshakes;
inline constexpr bool chooses_key_agreement = has_change({{2, 10, 7}, {2, 14, 5}, {3, 0, 2}, {3, 1, 1}});
/// Without it, two clients connect to each other at once, and one that then closes its own connection waits
/// for that connection's thread while it holds a lock that the thread needs.
inline constexpr bool connects_tcp_one_way = has_change({{2, 6, 8}, {2, 10, 4}, {2, 12, 2}, {2, 13, 3}});
inline constexpr bool has_external_locators = has_change({{2, 8, 0}});
inline constexpr bool discovers_without_shm = has_change({{2, 12, 0}});
inline constexpr bool fills_variables = has_change({{2, 12, 0}});
inline constexpr bool key_agreement_follows_identity = has_change({{3, 2, 0}});

inline eprosima::fastcdr::Cdr make_cdr(eprosima::fastcdr::FastBuffer& buffer) {
  using eprosima::fastcdr::Cdr;
#if FASTCDR_VERSION_MAJOR >= 2
  return Cdr(buffer, Cdr::DEFAULT_ENDIAN, eprosima::fastcdr::CdrVersion::XCDRv1);
#else
  return {buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR};
#endif
}

inline void write_octets(eprosima::fastcdr::Cdr& cdr, std::span<const std::uint8_t> octets) {
#if FASTCDR_VERSION_MAJOR >= 2
  cdr.serialize_array(octets.data(), octets.size());
#else
  cdr.serializeArray(octets.data(), octets.size());
#endif
}

inline void read_octets(eprosima::fastcdr::Cdr& cdr, std::span<std::uint8_t> octets) {
#if FASTCDR_VERSION_MAJOR >= 2
  cdr.deserialize_array(octets.data(), octets.size());
#else
  cdr.deserializeArray(octets.data(), octets.size());
#endif
}

/// A participant listener with one set of callbacks for every version.
class PeerListener : public dds::DomainParticipantListener {
 protected:
  virtual void on_found(const wire::GUID_t& peer) = 0;
  virtual void on_lost(const wire::GUID_t& peer) = 0;
  virtual void on_authentication(const wire::GUID_t& peer, bool authorized) = 0;

 private:
  template <typename Status>
  void on_status(Status status, const wire::GUID_t& peer) {
    if (status == Status::DISCOVERED_PARTICIPANT) {
      on_found(peer);
    } else if (status == Status::REMOVED_PARTICIPANT || status == Status::DROPPED_PARTICIPANT) {
      on_lost(peer);
    }
  }

#if DISCOBENCH_FASTDDS_3
  void on_participant_discovery(dds::DomainParticipant* /*participant*/,
                                wire::ParticipantDiscoveryStatus status,
                                const dds::ParticipantBuiltinTopicData& info, bool& ignore) override {
    ignore = false;
    on_status(status, info.guid);
  }
#else
  // Later 2.x versions add an overload, and call both.
  using dds::DomainParticipantListener::on_participant_discovery;
  void on_participant_discovery(dds::DomainParticipant* /*participant*/,
                                wire::ParticipantDiscoveryInfo&& info) override {
    on_status(info.status, info.info.m_guid);
  }
#endif

#if HAVE_SECURITY
  void onParticipantAuthentication(dds::DomainParticipant* /*participant*/,
                                   wire::ParticipantAuthenticationInfo&& info) override {
    on_authentication(info.guid, info.status == wire::ParticipantAuthenticationInfo::AUTHORIZED_PARTICIPANT);
  }
#endif
};

/// The type support of `Data`, which has `serialized_size()`, a 32-bit `key()`, `write(Cdr&)` and
/// `read(Cdr&, most bytes)`.
template <typename Data>
class CdrType : public dds::TopicDataType {
  static constexpr std::uint32_t encapsulation_size = 4;

  static std::uint32_t size_of(const void* data) {
    return encapsulation_size + static_cast<const Data*>(data)->serialized_size();
  }

  static bool write(const void* data, wire::SerializedPayload_t& payload) {
    if (size_of(data) > payload.max_size) {
      return false;
    }
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload.data), payload.max_size);
    eprosima::fastcdr::Cdr cdr = make_cdr(buffer);
    cdr.serialize_encapsulation();
    static_cast<const Data*>(data)->write(cdr);
    payload.encapsulation = cdr.endianness() == eprosima::fastcdr::Cdr::BIG_ENDIANNESS ? CDR_BE : CDR_LE;
    payload.length = size_of(data);
    return true;
  }

  static bool read(wire::SerializedPayload_t& payload, void* data) {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload.data), payload.length);
    eprosima::fastcdr::Cdr cdr = make_cdr(buffer);
    try {
      cdr.read_encapsulation();
      static_cast<Data*>(data)->read(cdr, payload.length);
      return true;
    } catch (const eprosima::fastcdr::exception::Exception&) {
      return false;
    }
  }

  /// The key in big-endian CDR, or its digest if security hides keys (DDSI-RTPS 9.6.4.8).
  bool hash_key(const void* data, wire::InstanceHandle_t& handle, bool digest) const {
    const std::uint32_t key = static_cast<const Data*>(data)->key();
    std::array<std::uint8_t, 16> hash{};
    for (std::size_t i = 0; i < sizeof key; ++i) {
      hash[i] = static_cast<std::uint8_t>(key >> (24 - (8 * i)));
    }
    if (digest) {
      MD5 md5;
      md5.init();
      md5.update(hash.data(), sizeof key);
      md5.finalize();
      std::ranges::copy(md5.digest, hash.begin());
    }
    for (std::size_t i = 0; keyed_ && i < hash.size(); ++i) {
      handle.value[i] = hash[i];
    }
    return keyed_;
  }

  bool keyed_;

 public:
#if DISCOBENCH_FASTDDS_3
  CdrType(const char* name, std::uint32_t max_size, bool keyed = false) : keyed_(keyed) {
    set_name(name);
    max_serialized_type_size = encapsulation_size + max_size;
    is_compute_key_provided = keyed;
  }
  bool serialize(const void* data, wire::SerializedPayload_t& payload,
                 dds::DataRepresentationId_t /*representation*/) override {
    return write(data, payload);
  }
  bool deserialize(wire::SerializedPayload_t& payload, void* data) override { return read(payload, data); }
  std::uint32_t calculate_serialized_size(const void* data,
                                          dds::DataRepresentationId_t /*representation*/) override {
    return size_of(data);
  }
  void* create_data() override { return new Data; }
  void delete_data(void* data) override { delete static_cast<Data*>(data); }
  bool compute_key(wire::SerializedPayload_t& payload, wire::InstanceHandle_t& handle, bool md5) override {
    Data data;
    return read(payload, &data) && hash_key(&data, handle, md5);
  }
  bool compute_key(const void* data, wire::InstanceHandle_t& handle, bool md5) override {
    return hash_key(data, handle, md5);
  }
#else
  CdrType(const char* name, std::uint32_t max_size, bool keyed = false) : keyed_(keyed) {
    setName(name);
    m_typeSize = encapsulation_size + max_size;
    m_isGetKeyDefined = keyed;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }
  using dds::TopicDataType::getSerializedSizeProvider;
  using dds::TopicDataType::serialize;
  bool serialize(void* data, wire::SerializedPayload_t* payload) override { return write(data, *payload); }
  bool deserialize(wire::SerializedPayload_t* payload, void* data) override { return read(*payload, data); }
  std::function<std::uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return size_of(data); };
  }
  void* createData() override { return new Data; }
  void deleteData(void* data) override { delete static_cast<Data*>(data); }
  bool getKey(void* data, wire::InstanceHandle_t* handle, bool md5) override {
    return hash_key(data, *handle, md5);
  }
#endif
};

}  // namespace discobench::fastdds
