// Creates the participant and its endpoints disabled, so that enabling it is all that is timed. A ROS 2
// process makes its endpoints afterwards.
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/dds/topic/Topic.hpp>

#include <map>
#include <mutex>
#include <set>

#include "tap/tap.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/data.hpp"
#include "testapp/fastdds/discovery.hpp"
#include "testapp/fastdds/entities.hpp"
#include "testapp/fastdds/guarded_tcp.hpp"
#include "testapp/fastdds/qos.hpp"
#include "testapp/fastdds/rmw.hpp"
#include "testapp/fastdds/ros_types.hpp"
#include "testapp/fastdds/sample_type.hpp"
#include "testapp/fastdds/samples.hpp"
#include "testapp/fastdds/static_discovery.hpp"
#include "testapp/fastdds/transports.hpp"

namespace discobench {
namespace fastdds {
namespace {

std::uint64_t name_of(const wire::GUID_t& participant) {
  return rtps::prefix_hash(participant.guidPrefix.value);
}

class Peers final : public PeerListener {
 public:
  explicit Peers(Tracker& tracker) : tracker_(tracker) {}

 protected:
  void on_found(const wire::GUID_t& peer) override { tracker_.peer_found(name_of(peer)); }
  void on_lost(const wire::GUID_t& peer) override { tracker_.peer_lost(name_of(peer)); }
  void on_authentication(const wire::GUID_t& peer, bool authorized) override {
    const std::lock_guard lock(mutex_);
    if (!authorized) {
      tracker_.authentication_failed();
    } else if (authenticated_.insert(peer).second) {
      tracker_.peer_authenticated();
    }
  }

 private:
  Tracker& tracker_;
  std::mutex mutex_;
  std::set<wire::GUID_t> authenticated_;
};

template <typename EndpointQos>
EndpointQos adapted(EndpointQos qos, const v1::Endpoint& endpoint) {
  qos.data_sharing().off();
  return with_static_id(with_own_policies(std::move(qos), endpoint), endpoint);
}

class Participant final : public ros::Layer {
 public:
  Participant(const v1::Assignment& given, Tracker& tracker, exchange::Channel& data,
              const std::optional<middleware::SampleEndpoints>& samples)
      : own_(given.participant()),
        ros_(given.configuration().ros()),
        tracker_(tracker),
        data_(data),
        peers_(tracker),
        types_(own_, ros_.distro()) {
    static const Qos loaded = [&] {
      Profile profile(given.configuration());
      return load_qos(profile, given.configuration());
    }();
    Qos qos = loaded;
    const v1::Assignment assignment =
        qos.loopback ? on_loopback(given) : on_interfaces(given, qos.resolution.in_force().interfaces());
    place(qos, assignment);
    replace_transport(qos, assignment);
    if (qos.mode() == v1::DISCOVERY_STATIC) {
      use_static_discovery(qos.participant, assignment.domain());
    }
    // Static discovery tells nobody of an endpoint's own port.
    graph_has_own_port_ = qos.mode() != v1::DISCOVERY_STATIC && is_udp(qos.resolution.in_force().transport());
    auto* factory = dds::DomainParticipantFactory::get_instance();
    // With any status in its mask, the participant's listener would take it from the endpoints'.
    participant_ = &created(factory->create_participant(assignment.domain().id(), qos.participant, &peers_,
                                                        dds::StatusMask::none()),
                            "the participant");
    if (samples) {
      open_exchange(*participant_, samples->assignment, samples->tracker, samples->channel);
    }
    if (assignment.configuration().has_exchange() || is_ros_process(own_)) {
      return;
    }
    for (int place = 0; place < own_.endpoints_size(); ++place) {
      add(place);
    }
  }

  ros::Gid create(int place) override { return gid_of(add(place)); }

  void publish(const ros::Graph& graph) override { write(ros::graph_writer, ros::serialized(graph)); }
  void publish(int place, const ros::ParameterEvent& event) override { write(place, ros::serialized(event)); }
  [[nodiscard]] ros::Gid gid() const override { return gid_of(participant_->guid()); }

  void enable() {
    // It announces itself a moment before it listens. Where hosts share cores, those that this wakes take its
    // core just then, so that it misses their answers, as a robot with its own computer would not.
    // What comes before its announcement is lost, as it is to a real process that has not started yet.
    Tap* const tap = is_ros_process(own_) ? Tap::installed.load() : nullptr;
    if (tap != nullptr) {
      tap->answers.arm();
    }
    require(ok(participant_->enable()), "enable the participant");
    if (tap != nullptr) {
      tap->answers.release();
    }
    for (const dds::Entity* endpoint : endpoints_) {
      require(endpoint->is_enabled(), "enable an endpoint");
    }
    tracker_.named(name_of(participant_->guid()));
  }

  void leave() {
    end_tcp_guard(participant_->get_qos());
    require(ok(participant_->delete_contained_entities()) &&
                ok(dds::DomainParticipantFactory::get_instance()->delete_participant(participant_)),
            "delete the participant");
  }

 private:
  dds::Topic* topic_of(const v1::Endpoint& endpoint) {
    dds::Topic*& topic = topics_[endpoint.topic()];
    if (topic == nullptr) {
      const std::string type = type_name(endpoint);
      if (participant_->find_type(type).empty()) {
        const dds::TypeSupport support =
            endpoint.type_name().empty() ? sample_type(type, true) : types_.support_of(type);
        require(ok(support.register_type(participant_)), "register the type");
      }
      topic =
          &created(participant_->create_topic(topic_name(endpoint), type, dds::TOPIC_QOS_DEFAULT), "a topic");
    }
    return topic;
  }

  template <typename EndpointQos>
  EndpointQos qos_of(const EndpointQos& usual, const v1::Endpoint& endpoint) const {
    EndpointQos qos = adapted(usual, endpoint);
    if (is_ros_process(own_) || ros_.distro() != v1::ROS_DISTRO_UNSPECIFIED || endpoint.has_flow()) {
      configure_as_rmw(qos, endpoint, ros_.distro());
    }
    return qos;
  }

  std::unique_ptr<Matches> listener_for(int place, bool of_graph) {
    if (const v1::Endpoint& endpoint = own_.endpoints(place); endpoint.has_flow() && !endpoint.writer()) {
      return std::make_unique<DataListener>(tracker_, place, data_.handler(place));
    }
    return of_graph ? std::make_unique<GraphListener>(tracker_, place)
                    : std::make_unique<Matches>(tracker_, place);
  }

  wire::GUID_t add(int place) {
    const v1::Endpoint& endpoint = own_.endpoints(place);
    dds::Topic* const topic = topic_of(endpoint);
    const bool of_graph = is_ros_process(own_) && place == ros::graph_reader;
    Matches* const listener = listeners_.emplace_back(listener_for(place, of_graph)).get();
    if (endpoint.writer()) {
      if (publisher_ == nullptr) {
        publisher_ = &created(participant_->create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher");
      }
      const auto qos = qos_of(publisher_->get_default_datawriter_qos(), endpoint);
      dds::DataWriter& writer = created(publisher_->create_datawriter(topic, qos, listener), "a writer");
      endpoints_.push_back(&writer);
      if (endpoint.has_flow()) {
        data_.attach(place, std::make_unique<DataSender>(writer));
      }
      return writer.guid();
    }
    if (subscriber_ == nullptr) {
      subscriber_ = &created(participant_->create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber");
    }
    const auto qos = qos_of(subscriber_->get_default_datareader_qos(), endpoint);
    dds::DataReader* reader = of_graph && graph_has_own_port_ && ros_.distro() != v1::ROS_DISTRO_UNSPECIFIED
                                  ? subscriber_->create_datareader(topic, with_own_port(qos), listener)
                                  : nullptr;
    reader = reader != nullptr ? reader : subscriber_->create_datareader(topic, qos, listener);
    endpoints_.push_back(&created(reader, "a reader"));
    return reader->guid();
  }

  void write(int place, std::vector<std::uint8_t> bytes) {
    RosSample sample{std::move(bytes)};
    require(ok(static_cast<dds::DataWriter*>(endpoints_.at(place))->write(&sample, dds::HANDLE_NIL)),
            "publish a sample");
  }

  const v1::Participant& own_;
  const v1::Ros& ros_;
  Tracker& tracker_;
  exchange::Channel& data_;
  Peers peers_;
  RosTypes types_;
  bool graph_has_own_port_ = false;
  std::vector<std::unique_ptr<Matches>> listeners_;
  dds::DomainParticipant* participant_ = nullptr;
  dds::Publisher* publisher_ = nullptr;
  dds::Subscriber* subscriber_ = nullptr;
  std::map<std::uint32_t, dds::Topic*> topics_;
  std::vector<dds::Entity*> endpoints_;
};

}  // namespace

EndpointDefaults endpoint_defaults(std::int32_t participant_id) {
  auto* factory = dds::DomainParticipantFactory::get_instance();
  dds::DomainParticipantQos qos;
  qos.wire_protocol().participant_id =
      participant_id;  // Fast DDS 3 never frees that of one that stays disabled
  dds::DomainParticipant& model = created(factory->create_participant(0, qos), "a participant");
  dds::Publisher& publisher = created(model.create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher");
  dds::Subscriber& subscriber = created(model.create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber");
  EndpointDefaults defaults{publisher.get_qos(), subscriber.get_qos(), publisher.get_default_datawriter_qos(),
                            subscriber.get_default_datareader_qos()};
  require(ok(sample_type("model", false).register_type(&model)), "register the type");
  dds::Topic* topic = model.create_topic("model", "model", dds::TOPIC_QOS_DEFAULT);
  defaults.usable = topic != nullptr &&
                    publisher.create_datawriter(topic, adapted(defaults.writer, {})) != nullptr &&
                    subscriber.create_datareader(topic, adapted(defaults.reader, {})) != nullptr;
  model.delete_contained_entities();
  factory->delete_participant(&model);
  return defaults;
}

}  // namespace fastdds

const middleware::Needs middleware::needs{
    .packed_batches = true, .one_secure_datagram_at_a_time = !fastdds::has_thread_safe_security};

middleware::Controls middleware::prepare(const v1::Assignment& assignment, Tracker& tracker,
                                         exchange::Channel& data,
                                         const std::optional<SampleEndpoints>& samples) {
  const auto participant = std::make_shared<fastdds::Participant>(assignment, tracker, data, samples);
  return {[participant] { participant->enable(); }, [participant] { participant->leave(); }, participant};
}

}  // namespace discobench
