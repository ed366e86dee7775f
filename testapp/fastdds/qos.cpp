#include "testapp/fastdds/qos.hpp"

#include <fmt/format.h>
#include <fastdds/dds/log/Log.hpp>

#include <mutex>

#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/participant.hpp"
#include "testapp/core/library.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/discovery.hpp"
#include "testapp/fastdds/guarded_tcp.hpp"
#include "testapp/fastdds/limits.hpp"
#include "testapp/fastdds/rmw.hpp"
#include "testapp/fastdds/samples.hpp"
#include "testapp/fastdds/security.hpp"
#include "testapp/fastdds/static_discovery.hpp"
#include "testapp/fastdds/udp.hpp"

namespace discobench {
namespace fastdds {
namespace {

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
  return is_infinite(duration) ? infinity : duration.seconds + (duration.nanosec / 1e9);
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
  if (!loaded || !complaint().empty()) {
    throw file.rejection(release_name(), complaint());
  }
  factory->load_profiles();
  factory->set_default_participant_qos(dds::PARTICIPANT_QOS_DEFAULT);  // Now the file's default profile
  set_intraprocess_delivery(false);
  dds::DomainParticipantFactoryQos deferred;
  factory->get_qos(deferred);
  deferred.entity_factory().autoenable_created_entities = false;
  factory->set_qos(deferred);
}

void set_timers(Qos& qos, Profile& profile, const v1::Tuning& wanted) {
  wire::BuiltinAttributes& builtin = qos.participant.wire_protocol().builtin;
  wire::DiscoverySettings& discovery = builtin.discovery_config;
  v1::Tuning& in_force = *qos.resolution.mutable_in_force();
  const auto set = [&](Duration& timer, const std::string& element, const std::string& key, double seconds) {
    timer = duration_of(seconds);
    const pugi::xml_node text = profile.set_by_key("builtin/discovery_config/" + element, key);
    QosFile::set(text, "sec", std::to_string(timer.seconds));
    QosFile::set(text, "nanosec", std::to_string(timer.nanosec));
  };
  if (wanted.has_announcement_period()) {
    set(discovery.leaseDuration_announcementperiod, "leaseAnnouncement", "announcement_period",
        wanted.announcement_period());
  }
  if (wanted.has_lease()) {
    set(discovery.leaseDuration, "leaseDuration", "lease", wanted.lease());
  }
  if (wanted.has_initial_announcements()) {
    discovery.initial_announcements.count = wanted.initial_announcements();
    profile.set_by_key("builtin/discovery_config/initialAnnouncements/count", "initial_announcements",
                       std::to_string(wanted.initial_announcements()));
  }
  in_force.set_announcement_period(seconds_of(discovery.leaseDuration_announcementperiod));
  in_force.set_lease(seconds_of(discovery.leaseDuration));
  in_force.set_initial_announcements(discovery.initial_announcements.count);
  if (qos.locators.discovery.multicast && qos.mode() != v1::DISCOVERY_SERVER) {
    if (wanted.has_endpoint_multicast()) {
      builtin.avoid_builtin_multicast = !wanted.endpoint_multicast();
      profile.set_by_key("builtin/avoid_builtin_multicast", "endpoint_multicast",
                         builtin.avoid_builtin_multicast ? "true" : "false");
    }
    in_force.set_endpoint_multicast(!builtin.avoid_builtin_multicast || !qos.locators.discovery.unicast);
  }
  if (in_force.lease() <= in_force.announcement_period() && in_force.lease() != infinity) {
    qos.resolution.set_unsupported(
        fmt::format("Fast DDS needs a lease ({} s) longer than announcement_period ({} s)", in_force.lease(),
                    in_force.announcement_period()));
  }
}

/// rmw_fastrtps leaves such a policy as the file has it. The built-in profiles are not the user's.
template <typename EndpointQos>
v1::Resolution::SystemDefault system_default(const EndpointQos& in_file, const Profile& profile) {
  const EndpointQos qos = profile.from_user() ? in_file : EndpointQos();
  v1::Resolution::SystemDefault policies;
  policies.set_reliable(qos.reliability().kind == dds::RELIABLE_RELIABILITY_QOS);
  policies.set_durable(qos.durability().kind != dds::VOLATILE_DURABILITY_QOS);
  return policies;
}

}  // namespace

std::string complaint() {
  return LogBridge::first_line();
}

void require(bool succeeded, const std::string& action) {
  if (!succeeded) {
    throw failure("Fast DDS cannot " + action + ": " + complaint());
  }
}

std::string release_name() {
  return vendor + (" " + middleware::describe().library().version());
}

Qos load_qos(Profile& profile, const v1::Configuration& configuration) {
  load_into_library(profile);
  profile.drop_unused_profiles();
  Qos qos{dds::DomainParticipantFactory::get_instance()->get_default_participant_qos()};
  // Builds with statistics announce these, so byte counts would depend on the length of the names.
  if (configuration.profile() == "benchmark" &&
      std::erase_if(qos.participant.properties().properties(), [](const wire::Property& property) {
        return property.name().starts_with("fastdds.physical_data.");
      }) > 0) {
    profile.note(
        "`qos: benchmark` drops the host, user and process (fastdds.physical_data.*) from announcements");
  }
  choose_transports(qos, profile, configuration);
  choose_discovery(qos, profile, configuration.tuning());
  set_timers(qos, profile, configuration.tuning());
  if (const v1::Tuning& wanted = configuration.tuning(); configuration.shares_process()) {
    const bool on =
        wanted.has_in_process_shortcut() ? wanted.in_process_shortcut() : profile.has_in_process_shortcut();
    set_intraprocess_delivery(on);
    qos.resolution.mutable_in_force()->set_in_process_shortcut(on);
    QosFile::set(profile.root(), "library_settings/intraprocess_delivery", on ? "FULL" : "OFF");
  }
  if (configuration.has_ros() && !configuration.shares_process()) {
    set_intraprocess_delivery(profile.has_in_process_shortcut());  // Between the nodes of a process
  }
  if (configuration.ros().distro() != v1::ROS_DISTRO_UNSPECIFIED) {
    configure_as_rmw(qos.participant);
  }
  if (configuration.secure()) {
    enable_security(qos, profile, configuration.tuning());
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
  for (const auto transport : {v1::TRANSPORT_UDP4, v1::TRANSPORT_UDP6, v1::TRANSPORT_UDP4_PLUS_SHM,
                               v1::TRANSPORT_TCP, v1::TRANSPORT_SHM, v1::TRANSPORT_INTRAPROCESS}) {
    description.add_transports(transport);
  }
  if (fastdds::has_tls) {
    description.add_transports(v1::TRANSPORT_TLS);
  }
  description.set_exchange(true);
  description.set_goes_by_machine_id(version >= fastdds::Version{3, 2, 0});
  description.set_security(fastdds::has_security);
  description.add_key_agreements(v1::KEY_AGREEMENT_DH);
  if (fastdds::chooses_key_agreement) {
    description.add_key_agreements(v1::KEY_AGREEMENT_ECDH);
  }
  return description;
}

v1::Resolution middleware::resolve(const v1::Configuration& configuration) {
  fastdds::Profile profile(configuration);
  fastdds::Qos qos = fastdds::load_qos(profile, configuration);
  const fastdds::EndpointDefaults defaults = fastdds::endpoint_defaults(0);
  if (configuration.has_exchange()) {
    fastdds::note_exchange(profile, configuration);
  } else if (!defaults.usable) {
    throw profile.rejection(fastdds::release_name(), fastdds::complaint());
  }
  if (is_tcp(configuration.tuning().transport()) && !configuration.has_exchange()) {
    profile.note(
        "each participant has one TCP transport in place of UDP, with a listening port and TCP_NODELAY");
    profile.note(fastdds::guarded_tcp_note);
    if (qos.mode() != v1::DISCOVERY_SERVER) {
      qos.resolution.set_unsupported("Fast DDS discovers over TCP only with `discovery: server`");
    } else if (!fastdds::connects_tcp_one_way) {
      v1::Resolution::Limit& limit = *qos.resolution.mutable_known_limit();
      limit.clear_participants();
      limit.set_reason(fastdds::release_name() + " can deadlock when two clients meet over TCP");
    }
  }
  if (qos.mode() == v1::DISCOVERY_STATIC && qos.resolution.unsupported().empty()) {
    qos.resolution.set_unsupported(fastdds::why_not_static(defaults));
  }
  qos.resolution.set_discovers_by_shared_memory(qos.resolution.in_force().transport() ==
                                                    v1::TRANSPORT_UDP4_PLUS_SHM &&
                                                !fastdds::discovers_without_shm);
  fastdds::state_limits(qos, defaults, configuration.secure());
  fastdds::state_hazards(qos, configuration.ros().distro());
  *qos.resolution.mutable_writer_default() = fastdds::system_default(defaults.writer, profile);
  *qos.resolution.mutable_reader_default() = fastdds::system_default(defaults.reader, profile);
  profile.record(qos.resolution);
  if (configuration.has_deployment()) {
    *qos.resolution.mutable_deployed() =
        fastdds::deploy(qos, profile, as_laid_out(configuration.deployment()));
  }
  return qos.resolution;
}

}  // namespace discobench
