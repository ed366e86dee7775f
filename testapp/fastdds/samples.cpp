#include "testapp/fastdds/samples.hpp"

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/dds/topic/Topic.hpp>

#include <algorithm>
#include <deque>

#include "proto/participant.hpp"
#include "testapp/fastdds/entities.hpp"
#include "testapp/fastdds/guarded_tcp.hpp"
#include "testapp/fastdds/static_discovery.hpp"

namespace discobench::fastdds {
namespace {

constexpr std::uint32_t millisecond_ns = 1'000'000;

struct Payload {
  exchange::Sample sample;
  std::vector<std::uint8_t> buffer;  // Holds a received payload, and only ever grows

  [[nodiscard]] std::uint32_t serialized_size() const {
    return exchange::header_size + static_cast<std::uint32_t>(sample.payload.size());
  }
  [[nodiscard]] std::uint32_t key() const { return sample.instance; }

  void write(eprosima::fastcdr::Cdr& cdr) const {
    cdr << sample.stamp << sample.instance << static_cast<std::uint32_t>(sample.payload.size());
    write_octets(cdr, sample.payload);
  }

  void read(eprosima::fastcdr::Cdr& cdr, std::uint32_t most) {
    std::uint32_t length = 0;
    cdr >> sample.stamp >> sample.instance >> length;
    length = std::min(length, most);
    buffer.resize(std::max<std::size_t>(buffer.size(), length));
    read_octets(cdr, std::span(buffer).first(length));
    sample.payload = std::span(buffer).first(length);
  }
};

std::uint32_t largest_sample(const v1::Exchange& exchange) {
  return exchange::samples_per_batch(exchange) * exchange.sample_size();
}

/// How many samples a writer that keeps all may have unacknowledged; 0 if it needs no limit. They fit
/// in a receive buffer of 4 MiB.
std::uint32_t window_of(const v1::Exchange& exchange) {
  const bool needed = !exchange.echo() && exchange.reliable() && exchange.depth() == 0;
  return needed ? std::clamp((2U << 20U) / largest_sample(exchange), 2U, 4096U) : 0;
}

/// The library's limits allow no fewer samples than instances, so then the window is ours to keep.
bool keeps_own_window(const v1::Exchange& exchange) {
  return window_of(exchange) != 0 && exchange.instances() > window_of(exchange);
}

/// A heartbeat between a sample's fragments makes the reader ask for those still on their way. All
/// then travel twice, and over TCP both sides can block in their sends for good.
bool spares_fragments(const v1::Configuration& configuration) {
  const v1::Transport transport = configuration.tuning().transport();
  return configuration.exchange().reliable() && largest_sample(configuration.exchange()) > 64000 &&
         (configuration.profile() == "benchmark" || is_tcp(transport));
}

/// Whether only a periodic heartbeat can get a full window acknowledged.
bool waits_for_heartbeats(const v1::Configuration& configuration) {
  return keeps_own_window(configuration.exchange()) ||
         (spares_fragments(configuration) && window_of(configuration.exchange()) != 0);
}

class Writer final : public exchange::SampleWriter {
 public:
  Writer(dds::DataWriter& writer, std::uint32_t window) : writer_(writer), window_(window) {}

  bool write(const exchange::Sample& sample) override {
    if (window_ != 0 && ++unacknowledged_ > window_) {
      if (!ok(writer_.wait_for_acknowledgments({1, 0}))) {
        return false;
      }
      unacknowledged_ = 1;
    }
    Payload payload{sample};
    return ok(writer_.write(&payload, dds::HANDLE_NIL));
  }

 private:
  dds::DataWriter& writer_;
  std::uint32_t window_;
  std::uint32_t unacknowledged_ = 0;
};

class Link final : public Matches {
 public:
  using Matches::Matches;

  void on_data_available(dds::DataReader* reader) override {
    while (ok(reader->take_next_sample(&payload_, &info_))) {
      if (info_.valid_data) {
        handler->deliver(payload_.sample, info_.view_state == dds::NEW_VIEW_STATE);
      }
    }
    handler->drained();
  }

  exchange::SampleHandler* handler = nullptr;

 private:
  Payload payload_;
  dds::SampleInfo info_;
};

template <typename EndpointQos>
EndpointQos with_keys(EndpointQos qos, const v1::Exchange& exchange) {
  qos.data_sharing().off();
  qos.durability().kind = dds::VOLATILE_DURABILITY_QOS;
  qos.reliability().kind =
      exchange.reliable() ? dds::RELIABLE_RELIABILITY_QOS : dds::BEST_EFFORT_RELIABILITY_QOS;
  qos.history().kind = exchange.depth() == 0 ? dds::KEEP_ALL_HISTORY_QOS : dds::KEEP_LAST_HISTORY_QOS;
  qos.history().depth = static_cast<std::int32_t>(std::max(1U, exchange.depth()));
  dds::ResourceLimitsQosPolicy& limits = qos.resource_limits();
  limits.max_samples = limits.max_instances = limits.max_samples_per_instance = 0;  // Unlimited
  limits.allocated_samples = 1;  // The warm-up grows the pools
  return qos;
}

dds::DataWriterQos writer_qos(const dds::Publisher& publisher, const v1::Configuration& configuration,
                              bool outward) {
  const v1::Exchange& exchange = configuration.exchange();
  dds::DataWriterQos qos = with_keys(publisher.get_default_datawriter_qos(), exchange);
  qos.reliability().max_blocking_time = {1, 0};
  if (configuration.profile() == "benchmark") {
    heartbeat_period(qos) = {0, 10 * millisecond_ns};
    nack_response_delay(qos) = {0, 0};
  }
  if (spares_fragments(configuration)) {
    qos.reliable_writer_qos().disable_heartbeat_piggyback = true;
  }
  if (outward && waits_for_heartbeats(configuration)) {
    heartbeat_period(qos) = {0, millisecond_ns};
  }
  if (outward && window_of(exchange) != 0 && !keeps_own_window(exchange)) {
    dds::ResourceLimitsQosPolicy& limits = qos.resource_limits();
    limits.max_instances = static_cast<std::int32_t>(std::max(1U, exchange.instances()));
    limits.max_samples_per_instance = static_cast<std::int32_t>(window_of(exchange)) / limits.max_instances;
    limits.max_samples = limits.max_instances * limits.max_samples_per_instance;
  }
  return qos;
}

dds::DataReaderQos reader_qos(const dds::Subscriber& subscriber, const v1::Configuration& configuration) {
  dds::DataReaderQos qos = with_keys(subscriber.get_default_datareader_qos(), configuration.exchange());
  if (configuration.profile() == "benchmark") {
    heartbeat_response_delay(qos) = {0, 0};
  }
  return qos;
}

}  // namespace

void note_exchange(QosFile& file, const v1::Configuration& configuration) {
  const v1::Exchange& exchange = configuration.exchange();
  file.note_for_user(
      "the endpoints' reliability, history, durability and resource limits are replaced by the test's");
  if (exchange.reliable() && configuration.profile() == "benchmark") {
    file.note(
        "writers send a heartbeat every 10 ms, and heartbeats and requests for repair are answered at once");
  }
  if (window_of(exchange) != 0) {
    file.note("the writer keeps at most 2 MiB, and 2 to 4096 samples, unacknowledged");
  }
  if (keeps_own_window(exchange)) {
    file.note("with more instances than that, the application waits for each window's acknowledgement");
  }
  if (spares_fragments(configuration)) {
    file.note("no heartbeats are sent between a sample's fragments");
  }
  if (waits_for_heartbeats(configuration)) {
    file.note("the sender's heartbeat period is 1 ms, so that a full window is soon acknowledged");
  }
  const v1::Transport transport = configuration.tuning().transport();
  if (is_tcp(transport)) {
    file.note("the TCP transport has TCP_NODELAY, and receive_buffer sizes its buffers both ways");
    file.note(guarded_tcp_note);
  } else if (transport == v1::TRANSPORT_SHM) {
    file.note(
        "the shared-memory transport has room for 8 MiB or 4 samples, in 8192 messages; data sharing is off");
  }
}

void open_exchange(dds::DomainParticipant& participant, const v1::Assignment& assignment, Tracker& tracker,
                   exchange::Channel& channel) {
  static std::deque<Link> links;
  const v1::Configuration& configuration = assignment.configuration();
  const v1::Exchange& exchange = configuration.exchange();
  const bool keyed = exchange.instances() != 0;
  const char* type = keyed ? "discobench::KeyedPayload" : "discobench::Payload";
  require(ok(dds::TypeSupport(new CdrType<Payload>(type, largest_sample(exchange), keyed))
                 .register_type(&participant)),
          "register the type");
  dds::Publisher& publisher =
      created(participant.create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher");
  dds::Subscriber& subscriber =
      created(participant.create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber");
  std::array<dds::Topic*, 2> topics{};
  for (const v1::Endpoint& endpoint : assignment.participant().endpoints()) {
    Link& link = links.emplace_back(tracker, static_cast<int>(links.size()));
    dds::Topic*& topic = topics.at(endpoint.topic());
    if (topic == nullptr) {
      topic =
          &created(participant.create_topic(topic_name(endpoint), type, dds::TOPIC_QOS_DEFAULT), "a topic");
    }
    if (endpoint.writer()) {
      const bool outward = endpoint.topic() == exchange::outward_topic;
      dds::DataWriterQos qos = with_static_id(writer_qos(publisher, configuration, outward), endpoint);
      if (assignment.participant()
              .has_probe()) {  // The tap knows its datagrams by the thread that sends them
        qos.publish_mode() = {};
      }
      dds::DataWriter& writer = created(publisher.create_datawriter(topic, qos, &link), "a writer");
      channel.attach(
          endpoint.topic(),
          std::make_unique<Writer>(writer, outward && keeps_own_window(exchange) ? window_of(exchange) : 0));
    } else {
      link.handler = &channel.handler(endpoint.topic());
      const dds::DataReaderQos qos = with_static_id(reader_qos(subscriber, configuration), endpoint);
      created(subscriber.create_datareader(topic, qos, &link), "a reader");
    }
  }
}

}  // namespace discobench::fastdds
