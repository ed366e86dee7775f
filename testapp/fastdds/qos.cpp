#include "testapp/fastdds/qos.hpp"

#include <fmt/format.h>
#include <fastdds/dds/log/Log.hpp>

#include <filesystem>
#include <mutex>

#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/participant.hpp"
#include "testapp/core/library.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/samples.hpp"

namespace discobench {
namespace fastdds {
namespace {

constexpr const char* vendor = "Fast DDS";

/// Passes the library's log on, and remembers its first line, which names the cause of a failure.
class LogBridge final : public dds::LogConsumer {
 public:
  void Consume(const dds::Log::Entry& entry) override {
    log_library_line(entry.kind == dds::Log::Error,
                     fmt::format("[{}] {}", entry.context.category, entry.message));
    const std::lock_guard lock(mutex_);
    if (first_.empty()) {
      first_ = entry.message;
    }
  }

  static std::string first_line() {
    dds::Log::Flush();
    const std::lock_guard lock(mutex_);
    return first_;
  }

 private:
  static inline std::mutex mutex_;
  static inline std::string first_;
};

double seconds_of(const Duration& duration) {
  return duration.seconds + (duration.nanosec / 1e9);
}

Duration duration_of(double seconds) {
  const std::int64_t ns = to_duration(seconds).count();
  return {static_cast<std::int32_t>(ns / 1'000'000'000), static_cast<std::uint32_t>(ns % 1'000'000'000)};
}

void load_into_library(const QosFile& file) {
  dds::Log::ClearConsumers();
  dds::Log::RegisterConsumer(std::make_unique<LogBridge>());
  auto* factory = dds::DomainParticipantFactory::get_instance();
  const std::string text = file.text();
  // Some faults are only logged, and the library then goes on with its defaults.
  const bool loaded = ok(factory->load_XML_profiles_string(text.data(), text.size()));
  if (const std::string complaint = LogBridge::first_line(); !loaded || !complaint.empty()) {
    throw file.rejection(complaint);
  }
  factory->load_profiles();
  factory->set_default_participant_qos(dds::PARTICIPANT_QOS_DEFAULT);  // Now the file's default profile
  set_intraprocess_delivery(false);
}

/// One UDP transport, with the settings of the file's own if it has one.
void choose_transport(Qos& qos, QosFile& file, const v1::Tuning& wanted) {
  dds::TransportConfigQos& config = qos.participant.transport();
  const auto family_of = [](const auto& descriptor) {
    return std::dynamic_pointer_cast<transports::UDPv6TransportDescriptor>(descriptor) ? v1::TRANSPORT_UDP6
                                                                                       : v1::TRANSPORT_UDP4;
  };
  std::shared_ptr<transports::UDPTransportDescriptor> model;
  for (const auto& descriptor : config.user_transports) {
    if (!model || (family_of(model) != wanted.transport() && family_of(descriptor) == wanted.transport())) {
      model = std::dynamic_pointer_cast<transports::UDPTransportDescriptor>(descriptor);
    }
  }
  const v1::Transport family = wanted.has_transport() ? wanted.transport() : family_of(model);
  if (family == v1::TRANSPORT_UDP6) {
    qos.transport = std::make_shared<transports::UDPv6TransportDescriptor>();
  } else {
    qos.transport = std::make_shared<transports::UDPv4TransportDescriptor>();
  }
  if (model) {
    *qos.transport = *model;
  } else {
    qos.transport->sendBufferSize = config.send_socket_buffer_size;
    qos.transport->receiveBufferSize = config.listen_socket_buffer_size;
  }
  if ((config.use_builtin_transports || config.user_transports.size() != 1) && is_udp(family)) {
    file.note("one UDP transport is used, with no shared memory beside it");
  }
  config.use_builtin_transports = false;
  config.user_transports = {qos.transport};
  qos.resolution.mutable_in_force()->set_transport(family);
}

void size_buffers(Qos& qos, QosFile& file, const v1::Configuration& configuration) {
  transports::UDPTransportDescriptor& transport = *qos.transport;
  const auto limit_messages = [&](std::uint32_t size, const std::string& why) {
    if (transport.maxMessageSize > size) {
      transport.maxMessageSize = size;
      file.note(fmt::format("maxMessageSize is lowered to {}, {}", size, why));
    }
  };
  if (configuration.tuning().has_receive_buffer()) {
    transport.receiveBufferSize = configuration.tuning().receive_buffer();
    limit_messages(transport.receiveBufferSize, "to fit in receive_buffer");
  }
  for (const std::uint32_t buffer : {transport.receiveBufferSize, transport.sendBufferSize, 65500U}) {
    if (buffer != 0 && buffer < transport.maxMessageSize) {
      const auto sizes = QosFile::find(file.root(), {"maxMessageSize", "receiveBufferSize", "sendBufferSize",
                                                     "listenSocketBufferSize", "sendSocketBufferSize"});
      throw file.refusal(
          sizes.empty() ? file.root() : sizes.front(),
          fmt::format("maxMessageSize is {}, and Fast DDS opens no transport unless it is at most {}",
                      transport.maxMessageSize, buffer),
          "it must fit in both socket buffers, and in a datagram");
    }
  }
  if (configuration.protection() != v1::PROTECTION_NONE) {
    limit_messages(middleware::max_protected_message, "to leave room for the pre-shared key's protection");
  }
  const v1::Transport kind = configuration.tuning().transport();
  if (transport.receiveBufferSize != 0 && kind != v1::TRANSPORT_SHM && kind != v1::TRANSPORT_INTRAPROCESS) {
    qos.resolution.mutable_in_force()->set_receive_buffer(transport.receiveBufferSize);
  }
}

void set_timers(Qos& qos, const v1::Tuning& wanted) {
  wire::BuiltinAttributes& builtin = qos.participant.wire_protocol().builtin;
  wire::DiscoverySettings& discovery = builtin.discovery_config;
  v1::Tuning& in_force = *qos.resolution.mutable_in_force();
  if (wanted.has_announcement_period()) {
    discovery.leaseDuration_announcementperiod = duration_of(wanted.announcement_period());
  }
  if (wanted.has_lease()) {
    discovery.leaseDuration = duration_of(wanted.lease());
  }
  if (wanted.has_initial_announcements()) {
    discovery.initial_announcements.count = wanted.initial_announcements();
  }
  in_force.set_announcement_period(seconds_of(discovery.leaseDuration_announcementperiod));
  in_force.set_lease(seconds_of(discovery.leaseDuration));
  in_force.set_initial_announcements(discovery.initial_announcements.count);
  if (in_force.discovery() == v1::DISCOVERY_MULTICAST || in_force.discovery() == v1::DISCOVERY_STATIC) {
    if (wanted.has_endpoint_multicast()) {
      builtin.avoid_builtin_multicast = !wanted.endpoint_multicast();
    }
    in_force.set_endpoint_multicast(!builtin.avoid_builtin_multicast);
  }
  if (in_force.lease() <= in_force.announcement_period()) {
    qos.resolution.set_unsupported(
        fmt::format("Fast DDS needs a lease ({} s) longer than announcement_period ({} s)", in_force.lease(),
                    in_force.announcement_period()));
  }
}

void enable_security(Qos& qos, QosFile& file, const v1::Tuning& wanted) {
  auto& properties = qos.participant.properties().properties();
  const std::string authentication = "dds.sec.auth.builtin.PKI-DH.";
  const std::string access = "dds.sec.access.builtin.Access-Permissions.";
  const std::string folder = "file://" + std::filesystem::current_path().string() + "/";
  properties.emplace_back("dds.sec.auth.plugin", "builtin.PKI-DH");
  properties.emplace_back("dds.sec.access.plugin", "builtin.Access-Permissions");
  properties.emplace_back("dds.sec.crypto.plugin", "builtin.AES-GCM-GMAC");
  properties.emplace_back(authentication + "identity_ca", folder + credential_file::identity_ca);
  properties.emplace_back(authentication + "identity_certificate", folder + credential_file::certificate);
  properties.emplace_back(authentication + "private_key", folder + credential_file::private_key);
  properties.emplace_back(access + "permissions_ca", folder + credential_file::permissions_ca);
  properties.emplace_back(access + "governance", folder + credential_file::governance);
  properties.emplace_back(access + "permissions", folder + credential_file::permissions);

  v1::Resolution& resolution = qos.resolution;
  if (wanted.has_key_agreement()) {
    properties.emplace_back(authentication + "preferred_key_agreement",
                            wanted.key_agreement() == v1::KEY_AGREEMENT_ECDH ? "ECDH" : "DH");
    resolution.mutable_in_force()->set_key_agreement(wanted.key_agreement());
  } else if (!key_agreement_follows_identity) {
    resolution.mutable_in_force()->set_key_agreement(v1::KEY_AGREEMENT_DH);
  }
  if (!has_thread_safe_security) {
    file.note(
        "received datagrams are handled one at a time, without which secure discovery stalls below "
        "Fast DDS 2.10");
  }
  const std::string library = "Fast DDS " + middleware::describe().library().version();
  const v1::Discovery mode = resolution.in_force().discovery();
  if (mode == v1::DISCOVERY_STATIC) {
    resolution.set_unsupported("static discovery on Fast DDS gives endpoints no security attributes");
  } else if (mode == v1::DISCOVERY_SERVER && !has_secure_server) {
    resolution.mutable_known_limit()->set_reason(library + " has no secure Discovery Server");
  } else if (!frees_handshakes) {
    resolution.mutable_known_limit()->set_participants(101);
    resolution.mutable_known_limit()->set_reason(
        library + " cannot finish secure discovery past 101 participants: it keeps at most 100 handshakes");
  }
}

}  // namespace

void require(bool succeeded, const std::string& action) {
  if (!succeeded) {
    throw failure("Fast DDS cannot " + action + ": " + LogBridge::first_line());
  }
}

Qos load_qos(const v1::Configuration& configuration) {
  QosFile file(configuration, vendor);
  const FileDiscovery discovery = adapt_profile(file);
  load_into_library(file);

  const v1::Tuning& wanted = configuration.tuning();
  Qos qos{dds::DomainParticipantFactory::get_instance()->get_default_participant_qos()};
  qos.super_client = discovery.super_client;
  qos.resolution.mutable_in_force()->set_discovery(wanted.has_discovery() ? wanted.discovery()
                                                                          : discovery.mode);
  // Builds with statistics announce these, so byte counts would depend on the length of the names.
  if (configuration.profile() == "benchmark" &&
      std::erase_if(qos.participant.properties().properties(), [](const wire::Property& property) {
        return property.name().starts_with("fastdds.physical_data.");
      }) > 0) {
    file.note(
        "`qos: benchmark` drops the host, user and process (fastdds.physical_data.*) from announcements");
  }
  choose_transport(qos, file, wanted);
  size_buffers(qos, file, configuration);
  set_timers(qos, wanted);
  if (configuration.secure()) {
    enable_security(qos, file, wanted);
  }
  state_limits(qos, file, configuration.secure());
  if (configuration.has_exchange()) {
    note_exchange(file, configuration);
  }
  qos.resolution.set_effective_qos(printable(file.text()));
  for (const std::string& text : file.overrides()) {
    qos.resolution.add_overrides(printable(text));
  }
  return qos;
}

}  // namespace fastdds

v1::Description middleware::describe() {
  using fastdds::version;
  v1::Description description;
  *description.mutable_library() = loaded_library(
      fastdds::vendor, fastdds::library_stem, fmt::format("{}.{}.{}", version[0], version[1], version[2]));
  for (const auto mode :
       {v1::DISCOVERY_MULTICAST, v1::DISCOVERY_UNICAST, v1::DISCOVERY_SERVER, v1::DISCOVERY_STATIC}) {
    description.add_discoveries(mode);
  }
  for (const auto transport : {v1::TRANSPORT_UDP4, v1::TRANSPORT_UDP6, v1::TRANSPORT_TCP, v1::TRANSPORT_SHM,
                               v1::TRANSPORT_INTRAPROCESS}) {
    description.add_transports(transport);
  }
  if (fastdds::has_tls) {
    description.add_transports(v1::TRANSPORT_TLS);
  }
  description.set_exchange(true);
  description.set_security(fastdds::has_security);
  description.add_key_agreements(v1::KEY_AGREEMENT_DH);
  if (fastdds::chooses_key_agreement) {
    description.add_key_agreements(v1::KEY_AGREEMENT_ECDH);
  }
  return description;
}

v1::Resolution middleware::resolve(const v1::Configuration& configuration) {
  return fastdds::load_qos(configuration).resolution;
}

}  // namespace discobench
