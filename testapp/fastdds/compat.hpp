// Everything that differs between Fast DDS 2.x and 3.x, and between Fast CDR 1.x and 2.x.
#pragma once

#include <fastcdr/Cdr.h>
#include <fastcdr/config.h>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/dds/topic/TopicDataType.hpp>

#if DISCOBENCH_FASTDDS_3
#include <fastdds/LibrarySettings.hpp>
#include <fastdds/config.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.hpp>
#include <fastdds/rtps/transport/UDPv6TransportDescriptor.hpp>
#include <fastdds/utils/IPLocator.hpp>
#else
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastdds/rtps/transport/UDPv6TransportDescriptor.h>
#include <fastrtps/config.h>
#include <fastrtps/utils/IPLocator.h>
#include <fastrtps/xmlparser/XMLProfileManager.h>
#endif

#include <array>
#include <cstdint>
#include <span>

namespace discobench::fastdds {

namespace dds = eprosima::fastdds::dds;
namespace transports = eprosima::fastdds::rtps;
using Version = std::array<int, 3>;

#if DISCOBENCH_FASTDDS_3
namespace wire = eprosima::fastdds::rtps;
using Duration = dds::Duration_t;
using DiscoveryProtocol = wire::DiscoveryProtocol;
inline constexpr Version version{FASTDDS_VERSION_MAJOR, FASTDDS_VERSION_MINOR, FASTDDS_VERSION_MICRO};
inline constexpr const char* library_stem = "libfastdds";

inline bool ok(dds::ReturnCode_t code) {
  return code == dds::RETCODE_OK;
}

inline void turn_off_intraprocess_delivery() {
  eprosima::fastdds::LibrarySettings settings;
  settings.intraprocess_delivery = eprosima::fastdds::INTRAPROCESS_OFF;
  dds::DomainParticipantFactory::get_instance()->set_library_settings(settings);
}

inline void add_server(wire::DiscoverySettings& discovery, const wire::GuidPrefix_t& /*prefix*/,
                       const wire::Locator_t& locator) {
  discovery.m_DiscoveryServers.push_back(locator);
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

inline void turn_off_intraprocess_delivery() {
  eprosima::fastrtps::LibrarySettingsAttributes settings;
  settings.intraprocess_delivery = eprosima::fastrtps::INTRAPROCESS_OFF;
  eprosima::fastrtps::xmlparser::XMLProfileManager::library_settings(settings);
}

inline void add_server(wire::DiscoverySettings& discovery, const wire::GuidPrefix_t& prefix,
                       const wire::Locator_t& locator) {
  transports::RemoteServerAttributes server;
  server.guidPrefix = prefix;
  server.metatrafficUnicastLocatorList.push_back(locator);
  discovery.m_DiscoveryServers.push_back(server);
}
#endif

inline constexpr bool has_security = HAVE_SECURITY != 0;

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
inline constexpr bool chooses_key_agreement = has_change({{2, 10, 7}, {2, 14, 5}, {3, 0, 2}, {3, 1, 1}});
inline constexpr bool key_agreement_follows_identity = has_change({{3, 2, 0}});

inline eprosima::fastcdr::Cdr make_cdr(eprosima::fastcdr::FastBuffer& buffer) {
  using eprosima::fastcdr::Cdr;
#if FASTCDR_VERSION_MAJOR >= 2
  return Cdr(buffer, Cdr::DEFAULT_ENDIAN, eprosima::fastcdr::CdrVersion::XCDRv1);
#else
  return {buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR};
#endif
}

/// A participant listener with one set of callbacks for every version.
class PeerListener : public dds::DomainParticipantListener {
 protected:
  virtual void on_found() = 0;
  virtual void on_lost() = 0;
  virtual void on_authentication(const wire::GUID_t& peer, bool authorized) = 0;

 private:
  template <typename Status>
  void on_status(Status status) {
    if (status == Status::DISCOVERED_PARTICIPANT) {
      on_found();
    } else if (status == Status::REMOVED_PARTICIPANT || status == Status::DROPPED_PARTICIPANT) {
      on_lost();
    }
  }

#if DISCOBENCH_FASTDDS_3
  void on_participant_discovery(dds::DomainParticipant* /*participant*/,
                                wire::ParticipantDiscoveryStatus status,
                                const dds::ParticipantBuiltinTopicData& /*info*/, bool& ignore) override {
    ignore = false;
    on_status(status);
  }
#else
  // Later 2.x versions add an overload, and call both.
  using dds::DomainParticipantListener::on_participant_discovery;
  void on_participant_discovery(dds::DomainParticipant* /*participant*/,
                                wire::ParticipantDiscoveryInfo&& info) override {
    on_status(info.status);
  }
#endif

#if HAVE_SECURITY
  void onParticipantAuthentication(dds::DomainParticipant* /*participant*/,
                                   wire::ParticipantAuthenticationInfo&& info) override {
    on_authentication(info.guid, info.status == wire::ParticipantAuthenticationInfo::AUTHORIZED_PARTICIPANT);
  }
#endif
};

/// The type support of an unkeyed `Data` of fixed size, which has `write(Cdr&)` and `read(Cdr&)`.
template <typename Data>
class FixedType final : public dds::TopicDataType {
  static constexpr std::uint32_t size = 4 + Data::serialized_size;  // With the encapsulation header

  static bool write(const void* data, wire::SerializedPayload_t& payload) {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload.data), payload.max_size);
    eprosima::fastcdr::Cdr cdr = make_cdr(buffer);
    cdr.serialize_encapsulation();
    static_cast<const Data*>(data)->write(cdr);
    payload.encapsulation = cdr.endianness() == eprosima::fastcdr::Cdr::BIG_ENDIANNESS ? CDR_BE : CDR_LE;
    payload.length = size;
    return true;
  }

  static bool read(wire::SerializedPayload_t& payload, void* data) {
    if (payload.length < size) {
      return false;
    }
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload.data), payload.length);
    eprosima::fastcdr::Cdr cdr = make_cdr(buffer);
    cdr.read_encapsulation();
    static_cast<Data*>(data)->read(cdr);
    return true;
  }

 public:
#if DISCOBENCH_FASTDDS_3
  explicit FixedType(const char* name) {
    set_name(name);
    max_serialized_type_size = size;
  }
  bool serialize(const void* data, wire::SerializedPayload_t& payload,
                 dds::DataRepresentationId_t /*representation*/) override {
    return write(data, payload);
  }
  bool deserialize(wire::SerializedPayload_t& payload, void* data) override { return read(payload, data); }
  std::uint32_t calculate_serialized_size(const void* /*data*/,
                                          dds::DataRepresentationId_t /*representation*/) override {
    return size;
  }
  void* create_data() override { return new Data; }
  void delete_data(void* data) override { delete static_cast<Data*>(data); }
  bool compute_key(wire::SerializedPayload_t& /*payload*/, wire::InstanceHandle_t& /*handle*/,
                   bool /*md5*/) override {
    return false;
  }
  bool compute_key(const void* /*data*/, wire::InstanceHandle_t& /*handle*/, bool /*md5*/) override {
    return false;
  }
#else
  explicit FixedType(const char* name) {
    setName(name);
    m_typeSize = size;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }
  using dds::TopicDataType::getSerializedSizeProvider;
  using dds::TopicDataType::serialize;
  bool serialize(void* data, wire::SerializedPayload_t* payload) override { return write(data, *payload); }
  bool deserialize(wire::SerializedPayload_t* payload, void* data) override { return read(*payload, data); }
  std::function<std::uint32_t()> getSerializedSizeProvider(void* /*data*/) override {
    return [] { return size; };
  }
  void* createData() override { return new Data; }
  void deleteData(void* data) override { delete static_cast<Data*>(data); }
  bool getKey(void* /*data*/, wire::InstanceHandle_t* /*handle*/, bool /*md5*/) override { return false; }
#endif
};

}  // namespace discobench::fastdds
