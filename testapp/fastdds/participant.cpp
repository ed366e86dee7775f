// Creates the participant and its endpoints disabled, so that enabling it is all that is timed.
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/dds/topic/Topic.hpp>

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/discovery.hpp"
#include "testapp/fastdds/entities.hpp"
#include "testapp/fastdds/guarded_tcp.hpp"
#include "testapp/fastdds/qos.hpp"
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

class Participant {
 public:
  Participant(const v1::Assignment& given, Tracker& tracker,
              const std::optional<middleware::SampleEndpoints>& samples)
      : tracker_(tracker), peers_(tracker) {
    static const Qos loaded = [&] {
      Profile profile(given.configuration());
      return load_qos(profile, given.configuration());
    }();
    Qos qos = loaded;
    const v1::Assignment assignment = qos.loopback ? on_loopback(given) : given;
    place(qos, assignment);
    replace_transport(qos, assignment);
    if (qos.mode() == v1::DISCOVERY_STATIC) {
      use_static_discovery(qos.participant, assignment.domain());
    }
    auto* factory = dds::DomainParticipantFactory::get_instance();
    // With any status in its mask, the participant's listener would take it from the endpoints'.
    participant_ = &created(factory->create_participant(assignment.domain().id(), qos.participant, &peers_,
                                                        dds::StatusMask::none()),
                            "the participant");
    if (samples) {
      open_exchange(*participant_, samples->assignment, samples->tracker, samples->channel);
    }
    if (assignment.configuration().has_exchange()) {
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
    tracker_.named(name_of(participant_->guid()));
  }

  void leave() {
    end_tcp_guard(participant_->get_qos());
    require(ok(participant_->delete_contained_entities()) &&
                ok(dds::DomainParticipantFactory::get_instance()->delete_participant(participant_)),
            "delete the participant");
  }

 private:
  void add(const v1::Endpoint& endpoint, Matches& listener) {
    dds::Topic*& topic = topics_[endpoint.topic()];
    if (topic == nullptr) {
      const std::string type = type_name(endpoint);
      if (participant_->find_type(type).empty()) {
        // ROS 2 announces no type information.
        require(ok(sample_type(type, endpoint.type_name().empty()).register_type(participant_)),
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

  Tracker& tracker_;
  Peers peers_;
  std::deque<Matches> listeners_;
  dds::DomainParticipant* participant_ = nullptr;
  dds::Publisher* publisher_ = nullptr;
  dds::Subscriber* subscriber_ = nullptr;
  std::map<std::uint32_t, dds::Topic*> topics_;
  std::vector<const dds::Entity*> endpoints_;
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
                                         const std::optional<SampleEndpoints>& samples) {
  const auto participant = std::make_shared<fastdds::Participant>(assignment, tracker, samples);
  return {[participant] { participant->enable(); }, [participant] { participant->leave(); }};
}

}  // namespace discobench
