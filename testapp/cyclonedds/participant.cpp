// Cyclone DDS cannot create entities disabled, so the domain and all in it are created at the start.
#include <dds/dds.h>
#include <dds/ddsrt/environ.h>
#include <dds/ddsrt/heap.h>
#include <dds/ddsrt/log.h>
#include <dds/features.h>
#include <dds/version.h>
#include <fmt/format.h>
#include <unistd.h>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "common/file.hpp"
#include "common/text.hpp"
#include "sample.h"
#include "testapp/core/library.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/cyclonedds/config.hpp"
#include "testapp/cyclonedds/entities.hpp"
#include "testapp/cyclonedds/rmw.hpp"
#include "testapp/cyclonedds/samples.hpp"
#include "testapp/cyclonedds/security.hpp"

// Cyclone DDS 11 declares it, and does not export it. Its lines then reach the log without their level.
#pragma weak dds_set_log_sink

namespace discobench {
namespace cyclonedds {
namespace {

/// The library is given a file, not text: in text it accepts abbreviated names, which would slip
/// past the checks on what a configuration may do.
class ConfigFile {
 public:
  explicit ConfigFile(const std::string& text) : file_(memory_file(text)) {}
  [[nodiscard]] dds_entity_t create_domain(dds_domainid_t id) const {
    return dds_create_domain(id, fmt::format("file:///proc/self/fd/{}", file_.get()).c_str());
  }

 private:
  Descriptor file_;
};

/// What the library says when it makes a domain, which is all that has it read a file. A domain without
/// participants sends nothing.
class Trial {
 public:
  explicit Trial(const std::string& text) {
    const Descriptor said = memory_file("");
    const Descriptor usual(checked(dup(STDERR_FILENO), "keep standard error"));
    checked(dup2(said.get(), STDERR_FILENO), "listen to the library");
    succeeded = ConfigFile(text).create_domain(0) >= 0;
    checked(dup2(usual.get(), STDERR_FILENO), "restore standard error");
    for (const std::string& line :
         split(read_if_present(fmt::format("/proc/self/fd/{}", said.get())), '\n')) {
      if (const std::size_t header = line.find(": "); header != std::string::npos) {
        hear(line.substr(header + 2));
      }
    }
  }

  bool succeeded = false;
  Settings settings;
  std::string complaint;

 private:
  /// The first fault in the file is the cause. If it has none, the library's last word is.
  void hear(const std::string& line) {
    settings.add(line);
    const std::size_t place = line.find(" (file:///proc/");
    const bool harmless =
        line.find("deprecated") != std::string::npos || line.find(" moved to //") != std::string::npos;
    if (!in_file_ && !harmless) {
      complaint = line.substr(0, place);
      in_file_ = place != std::string::npos;
    }
  }

  bool in_file_ = false;
};

Error rejection(const QosFile& file, const std::string& complaint) {
  const std::string library = vendor + (" " + middleware::describe().library().version());
  const bool receive = complaint.find("socket receive buffer") != std::string::npos;
  if (!receive && complaint.find("socket send buffer") == std::string::npos) {
    return file.rejection(library, complaint);
  }
  const auto sizes =
      receive ? QosFile::find(file.root(), {"SocketReceiveBufferSize", "MinimumSocketReceiveBufferSize"})
              : QosFile::find(file.root(), {"SocketSendBufferSize", "MinimumSocketSendBufferSize"});
  const std::string limit = receive ? "net.core.rmem_max" : "net.core.wmem_max";
  return file.refusal(
      sizes.empty() ? file.root() : sizes.front(),
      fmt::format("{} is too low for this minimum, so {} does not start: {}", limit, library, complaint),
      fmt::format("raise it on every host, with `sudo sysctl {}=BYTES`{}", limit,
                  receive ? ", or set `receive_buffer`, which takes what the kernel grants" : ""));
}

Release linked_release() {
  const auto expand = [](const std::string& value) {
    const std::unique_ptr<char, void (*)(void*)> filled(ddsrt_expand_envvars(value.c_str(), 0), ddsrt_free);
    return filled ? std::string(filled.get()) : value;
  };
  const auto read = [](const QosFile& file, const std::string& text) {
    Trial trial(text);
    if (trial.settings.empty()) {
      throw rejection(file, trial.complaint);
    }
    return std::move(trial.settings);
  };
  return {DDS_VERSION_MAJOR, expand, read};
}

class Participant final : public ros::Layer {
 public:
  Participant(const v1::Assignment& assignment, const Config& config, Tracker& tracker,
              exchange::Channel& data, const std::optional<middleware::SampleEndpoints>& samples)
      : assignment_(assignment),
        tracker_(tracker),
        data_(data),
        samples_(samples),
        config_(config.file().text()) {
    if (assignment.configuration().secure()) {
      enable_security(participant_qos_.get());
    }
    if (ros().distro() != v1::ROS_DISTRO_UNSPECIFIED) {
      dds_qset_userdata(participant_qos_.get(), ros::enclave_user_data.data(), ros::enclave_user_data.size());
    }
    // Cyclone's XML cannot say these, so this part of the profile is here.
    if (assignment.configuration().profile() == "benchmark") {
      // With these announced, byte counts would depend on the length of the host's name.
      for (const char* name : {"__Hostname", "__ProcessName", "__Pid"}) {
        dds_qset_prop(participant_qos_.get(), name, "");
      }
      dds_qset_reliability(endpoint_qos_.get(), DDS_RELIABILITY_RELIABLE, DDS_MSECS(100));
    }
  }

  void enable() {
    // The participants of a process share it, and its ports.
    if (dds_entity_t& domain = domains()[assignment_.domain().id()]; domain == 0) {
      domain = created(config_.create_domain(assignment_.domain().id()), "the domain");
    }
    watch_handshakes_of_next(tracker_);
    participant_ = created(dds_create_participant(assignment_.domain().id(), participant_qos_.get(), nullptr),
                           "the participant");
    for (int other = 0; assignment_.configuration().secure() && !assignment_.participant().bridges() &&
                        other < assignment_.siblings_size();
         ++other) {
      tracker_.peer_authenticated();  // Within a process, the library trusts without a handshake
    }
    watch_peers();
    if (samples_) {
      open_exchange(participant_, samples_->assignment, samples_->tracker, samples_->channel);
    }
    if (assignment_.configuration().has_exchange() || is_ros_process(assignment_.participant())) {
      return;
    }
    for (int place = 0; place < assignment_.participant().endpoints_size(); ++place) {
      add(place);
    }
  }

  ros::Gid create(int place) override {
    const dds_entity_t made = add(place);
    if (place == ros::graph_reader) {
      follow_graph(made, tracker_, ros());
    }
    return gid_of(made);
  }
  void publish(const ros::Graph& graph) override { write(endpoints_.at(ros::graph_writer), graph); }
  void publish(int place, const ros::ParameterEvent& event) override { write(endpoints_.at(place), event); }
  [[nodiscard]] ros::Gid gid() const override { return gid_of(participant_); }

  void leave() const {
    // The goodbye is only queued until the domain goes, which takes all of the process's participants along.
    const auto domain = domains().extract(assignment_.domain().id());
    if (const dds_return_t result = domain ? dds_delete(domain.mapped()) : 0; result < 0) {
      throw failure(std::string("Cyclone DDS cannot delete the participant: ") + dds_strretcode(result));
    }
  }

 private:
  /// Those of the process, by id.
  static std::map<std::uint32_t, dds_entity_t>& domains() {
    static std::map<std::uint32_t, dds_entity_t> all;
    return all;
  }

  [[nodiscard]] const v1::Ros& ros() const { return assignment_.configuration().ros(); }

  dds_entity_t add(int place) {
    const v1::Endpoint& endpoint = assignment_.participant().endpoints(place);
    dds_entity_t& topic = topics_[endpoint.topic()];
    if (topic == 0) {
      const std::string type = type_name(endpoint);
      // ROS 2 announces no type information.
      const bool described =
          assignment_.configuration().profile() != "benchmark" && endpoint.type_name().empty();
      dds_topic_descriptor_t descriptor =
          described ? discobench_Sample_desc : undescribed(type_of(endpoint, ros()));
      descriptor.m_typename = type.c_str();
      topic =
          created(dds_create_topic(participant_, &descriptor, topic_name(endpoint).c_str(), nullptr, nullptr),
                  "a topic");
    }
    if (endpoint.has_reliable()) {  // Then all of its endpoints have both
      dds_qset_reliability(endpoint_qos_.get(),
                           endpoint.reliable() ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
                           DDS_MSECS(100));
      dds_qset_durability(endpoint_qos_.get(),
                          endpoint.durable() ? DDS_DURABILITY_TRANSIENT_LOCAL : DDS_DURABILITY_VOLATILE);
    }
    dds_qset_liveliness(
        endpoint_qos_.get(),
        endpoint.manual_liveliness() ? DDS_LIVELINESS_MANUAL_BY_TOPIC : DDS_LIVELINESS_AUTOMATIC,
        DDS_INFINITY);
    dds_qset_userdata(endpoint_qos_.get(), endpoint.user_data().data(), endpoint.user_data().size());
    Qos of_rmw(nullptr, dds_delete_qos);
    if (is_ros_process(assignment_.participant()) || ros().distro() != v1::ROS_DISTRO_UNSPECIFIED ||
        endpoint.has_flow()) {
      of_rmw.reset(dds_create_qos());
      dds_copy_qos(of_rmw.get(), endpoint_qos_.get());
      configure_as_rmw(of_rmw.get(), endpoint, ros().distro());
    }
    const Qos& qos = of_rmw ? of_rmw : endpoint_qos_;
    if (endpoint.has_flow()) {
      return endpoints_.emplace_back(
          open_data(participant_, topic, *qos, endpoint.writer(), {&tracker_, place}, data_));
    }
    matches_.push_back({&tracker_, place});
    const Listener listener = matches_.back().listener();
    const auto make = endpoint.writer() ? dds_create_writer : dds_create_reader;
    return endpoints_.emplace_back(created(make(participant_, topic, qos.get(), listener.get()),
                                           endpoint.writer() ? "a writer" : "a reader"));
  }

  /// The built-in topic of participants is local: reading it sends nothing.
  void watch_peers() {
    dds_guid_t own;
    dds_get_guid(participant_, &own);
    tracker_.named(rtps::prefix_hash(own.v));
    dds_get_instance_handle(participant_, &self_);
    const Listener listener(dds_create_listener(this), dds_delete_listener);
    dds_lset_data_available(listener.get(), [](dds_entity_t reader, void* self) {
      static_cast<Participant*>(self)->take_peers(reader);
    });
    take_peers(
        created(dds_create_reader(participant_, DDS_BUILTIN_TOPIC_DCPSPARTICIPANT, nullptr, listener.get()),
                "the reader of participants"));
  }

  void take_peers(dds_entity_t reader) {
    const std::lock_guard lock(peers_mutex_);
    dds_sample_info_t info;
    for (void* sample = nullptr; dds_take(reader, &sample, &info, 1, 1) > 0; sample = nullptr) {
      // The key is there in a sample without data too.
      const std::uint64_t name =
          rtps::prefix_hash(static_cast<dds_builtintopic_participant_t*>(sample)->key.v);
      dds_return_loan(reader, &sample, 1);
      if (info.instance_state != DDS_IST_ALIVE) {
        if (peers_.erase(info.instance_handle) > 0) {
          tracker_.peer_lost(name);
        }
      } else if (info.instance_handle != self_ && peers_.insert(info.instance_handle).second) {
        tracker_.peer_found(name);
      }
    }
  }

  const v1::Assignment& assignment_;
  Tracker& tracker_;
  exchange::Channel& data_;
  std::optional<middleware::SampleEndpoints> samples_;
  ConfigFile config_;
  Qos participant_qos_{dds_create_qos(), dds_delete_qos};
  Qos endpoint_qos_{dds_create_qos(), dds_delete_qos};
  dds_entity_t participant_ = 0;
  dds_instance_handle_t self_ = 0;
  std::map<std::uint32_t, dds_entity_t> topics_;
  std::vector<dds_entity_t> endpoints_;
  std::deque<Matches> matches_;
  std::mutex peers_mutex_;
  std::set<dds_instance_handle_t> peers_;
};

}  // namespace
}  // namespace cyclonedds

const middleware::Needs middleware::needs{};

v1::Description middleware::describe() {
  v1::Description description;
  *description.mutable_library() = loaded_library(cyclonedds::vendor, "libddsc", DDS_VERSION);
  description.add_discoveries(v1::DISCOVERY_MULTICAST);
  description.add_discoveries(v1::DISCOVERY_UNICAST);
  // Its shared memory is iceoryx's, which needs a daemon that serves the whole machine.
  for (const auto transport : {v1::TRANSPORT_UDP4, v1::TRANSPORT_UDP6, v1::TRANSPORT_INTRAPROCESS}) {
    description.add_transports(transport);
  }
#if DDS_VERSION_MAJOR < 11 || defined(DDS_HAS_TCP)
  description.add_transports(v1::TRANSPORT_TCP);
#if defined(DDS_HAS_SSL) || defined(DDS_HAS_TCP_TLS)
  description.add_transports(v1::TRANSPORT_TLS);
#endif
#endif
  description.set_exchange(true);
#ifdef DDS_HAS_SECURITY
  description.set_security(true);
#endif
  description.add_key_agreements(v1::KEY_AGREEMENT_ECDH);
  return description;
}

v1::Resolution middleware::resolve(const v1::Configuration& configuration) {
  cyclonedds::Config config(configuration, cyclonedds::linked_release());
  if (configuration.has_qos_xml()) {
    config.place_for_trial();
    if (const cyclonedds::Trial trial(config.file().text()); !trial.succeeded) {
      throw cyclonedds::rejection(config.file(), trial.complaint);
    }
  }
  return config.resolution();
}

middleware::Controls middleware::prepare(const v1::Assignment& assignment, Tracker& tracker,
                                         exchange::Channel& data,
                                         const std::optional<SampleEndpoints>& samples) {
  cyclonedds::Config config(assignment.configuration(), cyclonedds::linked_release());
  config.place(assignment);
  if (&dds_set_log_sink != nullptr) {
    dds_set_log_sink(
        [](void* /*argument*/, const dds_log_data_t* entry) {
          const bool error = (entry->priority & (DDS_LC_ERROR | DDS_LC_FATAL)) != 0;
          log_library_line(error, trim({entry->message, entry->size}));
        },
        nullptr);
  }
  const auto participant =
      std::make_shared<cyclonedds::Participant>(assignment, config, tracker, data, samples);
  return {[participant] { participant->enable(); }, [participant] { participant->leave(); }, participant};
}

}  // namespace discobench
