// Creates the participant and its endpoints disabled, so that enabling it is all that is timed.
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/topic/Topic.hpp>

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/entities.hpp"
#include "testapp/fastdds/qos.hpp"
#include "testapp/fastdds/samples.hpp"

namespace discobench {
namespace fastdds {
namespace {

struct Sample {
  std::uint64_t sequence = 0;

  static constexpr std::uint32_t serialized_size() { return 8; }
  static constexpr std::uint32_t key() { return 0; }
  void write(eprosima::fastcdr::Cdr& cdr) const { cdr << sequence; }
  void read(eprosima::fastcdr::Cdr& cdr, std::uint32_t /*most*/) { cdr >> sequence; }
};

class Peers final : public PeerListener {
 public:
  explicit Peers(Tracker& tracker) : tracker_(tracker) {}

 protected:
  void on_found() override { tracker_.peer_found(); }
  void on_lost() override { tracker_.peer_lost(); }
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
  qos = with_own_policies(std::move(qos), endpoint);
  if (endpoint.static_id() != 0) {
    qos.endpoint().user_defined_id = static_cast<std::int16_t>(endpoint.static_id());
  }
  return qos;
}

class Participant {
 public:
  Participant(const v1::Assignment& assignment, Tracker& tracker, exchange::Channel* channel)
      : peers_(tracker) {
    static const Qos loaded = load_qos(assignment.configuration());
    Qos qos = loaded;
    place(qos, assignment);
    replace_transport(qos, assignment);
    auto* factory = dds::DomainParticipantFactory::get_instance();
    dds::DomainParticipantFactoryQos deferred;
    factory->get_qos(deferred);
    deferred.entity_factory().autoenable_created_entities = false;
    factory->set_qos(deferred);
    if (qos.resolution.in_force().discovery() == v1::DISCOVERY_STATIC) {
      use_static_discovery(qos.participant, assignment.domain());
    }
    // With any status in its mask, the participant's listener would take it from the endpoints'.
    participant_ = &created(factory->create_participant(assignment.domain().id(), qos.participant, &peers_,
                                                        dds::StatusMask::none()),
                            "the participant");
    if (channel != nullptr) {
      open_exchange(*participant_, assignment, tracker, *channel);
      return;
    }
    for (const v1::Endpoint& endpoint : assignment.participant().endpoints()) {
      add(endpoint, listeners_.emplace_back(tracker, static_cast<int>(listeners_.size())));
    }
  }

  void enable() {
    require(ok(participant_->enable()), "enable the participant");
    for (const dds::Entity* endpoint : endpoints_) {
      require(endpoint->is_enabled(), "enable an endpoint");
    }
  }

 private:
  static void use_static_discovery(dds::DomainParticipantQos& qos, const v1::Domain& domain) {
    // Only a publisher and a subscriber know the file's endpoint QoS. These are never enabled.
    auto* factory = dds::DomainParticipantFactory::get_instance();
    // Fast DDS 3 never frees the id of a participant that was not enabled, so this one has another.
    dds::DomainParticipantQos aside = qos;
    aside.wire_protocol().participant_id = std::max(qos.wire_protocol().participant_id, 0) + 1;
    dds::DomainParticipant& model = created(factory->create_participant(domain.id(), aside), "a participant");
    const std::string xml =
        static_endpoints(domain, qos.name().to_string(),
                         created(model.create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher"),
                         created(model.create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber"));
    model.delete_contained_entities();
    factory->delete_participant(&model);
    wire::DiscoverySettings& discovery = qos.wire_protocol().builtin.discovery_config;
    discovery.use_SIMPLE_EndpointDiscoveryProtocol = false;
    discovery.use_STATIC_EndpointDiscoveryProtocol = true;
    discovery.static_edp_xml_config(("data://" + xml).c_str());
  }

  void add(const v1::Endpoint& endpoint, Matches& listener) {
    dds::Topic*& topic = topics_[endpoint.topic()];
    if (topic == nullptr) {
      const std::string type = type_name(endpoint);
      if (participant_->find_type(type).empty()) {
        require(ok(dds::TypeSupport(new CdrType<Sample>(type.c_str(), Sample::serialized_size()))
                       .register_type(participant_)),
                "register the type");
      }
      topic =
          &created(participant_->create_topic(topic_name(endpoint), type, dds::TOPIC_QOS_DEFAULT), "a topic");
    }
    if (endpoint.writer()) {
      if (publisher_ == nullptr) {
        publisher_ = &created(participant_->create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher");
      }
      const auto qos = adapted(publisher_->get_default_datawriter_qos(), endpoint);
      endpoints_.push_back(&created(publisher_->create_datawriter(topic, qos, &listener), "a writer"));
    } else {
      if (subscriber_ == nullptr) {
        subscriber_ = &created(participant_->create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber");
      }
      const auto qos = adapted(subscriber_->get_default_datareader_qos(), endpoint);
      endpoints_.push_back(&created(subscriber_->create_datareader(topic, qos, &listener), "a reader"));
    }
  }

  Peers peers_;
  std::deque<Matches> listeners_;
  dds::DomainParticipant* participant_ = nullptr;
  dds::Publisher* publisher_ = nullptr;
  dds::Subscriber* subscriber_ = nullptr;
  std::map<std::uint32_t, dds::Topic*> topics_;
  std::vector<const dds::Entity*> endpoints_;
};

}  // namespace
}  // namespace fastdds

const middleware::Needs middleware::needs{
    .packed_batches = true, .one_secure_datagram_at_a_time = !fastdds::has_thread_safe_security};

std::function<void()> middleware::prepare(const v1::Assignment& assignment, Tracker& tracker,
                                          exchange::Channel* channel) {
  return [participant = std::make_shared<fastdds::Participant>(assignment, tracker, channel)] {
    participant->enable();
  };
}

}  // namespace discobench
