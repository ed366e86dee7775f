// The least that a Fast DDS participant with one endpoint can be: what bench/overhead.py holds the test
// application against. It has the same QoS, and no tap, counters, logging or agent.
//
// With `plain` for the file, it sets nothing but the transport: what bench/plain_bytes.py measures.
//
// Usage: discobench-bare QOS_FILE|plain ADDRESS ID writer|reader MATCHES START_FILE
// It prints "ready", waits for the end of its input, and starts at the instant of CLOCK_MONOTONIC that
// START_FILE then holds. Once it has its matches, it prints its process id and the nanoseconds since.
#include <unistd.h>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <span>
#include <thread>

#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {
namespace {

using Clock = std::chrono::steady_clock;

struct Sample {
  static constexpr std::uint32_t serialized_size() { return 8; }
  static constexpr std::uint32_t key() { return 0; }
  void write(eprosima::fastcdr::Cdr& /*cdr*/) const {}
  void read(eprosima::fastcdr::Cdr& /*cdr*/, std::uint32_t /*most*/) {}
};

struct Stopwatch final : dds::DataWriterListener, dds::DataReaderListener {
  void on_publication_matched(dds::DataWriter* /*writer*/,
                              const dds::PublicationMatchedStatus& status) override {
    reached(status.current_count);
  }
  void on_subscription_matched(dds::DataReader* /*reader*/,
                               const dds::SubscriptionMatchedStatus& status) override {
    reached(status.current_count);
  }
  void reached(int matches) const {
    if (matches == expected) {
      dprintf(STDOUT_FILENO, "%d %lld\n", getpid(), static_cast<long long>((Clock::now() - start).count()));
    }
  }

  int expected = 0;
  Clock::time_point start;
};

dds::DomainParticipantQos qos_for(const char* file, const char* address, int id) {
  auto* factory = dds::DomainParticipantFactory::get_instance();
  dds::DomainParticipantFactoryQos deferred;
  deferred.entity_factory().autoenable_created_entities = false;
  factory->set_qos(deferred);

  if (std::string_view(file) == "plain") {
    dds::DomainParticipantQos qos;
    auto udp = std::make_shared<transports::UDPv4TransportDescriptor>();
    udp->interfaceWhiteList = {address};
    qos.transport().use_builtin_transports = false;
    qos.transport().user_transports = {udp};
    return qos;
  }
  factory->load_XML_profiles_file(file);
  factory->load_profiles();
  factory->set_default_participant_qos(dds::PARTICIPANT_QOS_DEFAULT);
  dds::DomainParticipantQos qos = factory->get_default_participant_qos();
  dynamic_cast<transports::UDPTransportDescriptor&>(*qos.transport().user_transports.at(0))
      .interfaceWhiteList = {address};
  qos.wire_protocol().participant_id = id;
  std::erase_if(qos.properties().properties(), [](const wire::Property& property) {
    return property.name().starts_with("fastdds.physical_data.");
  });
  return qos;
}

[[noreturn]] void run(std::span<char*> words) {
  Stopwatch stopwatch;
  stopwatch.expected = std::stoi(words[5]);
  const dds::DomainParticipantQos qos = qos_for(words[1], words[2], std::stoi(words[3]));
  dds::DomainParticipant* participant =
      dds::DomainParticipantFactory::get_instance()->create_participant(0, qos);
  const char* type = "discobench::Sample";
  dds::TypeSupport(new CdrType<Sample>(type, Sample::serialized_size())).register_type(participant);
  dds::Topic* topic = participant->create_topic("discobench_topic_0", type, dds::TOPIC_QOS_DEFAULT);
  if (words[4][0] == 'w') {
    dds::Publisher* publisher = participant->create_publisher(dds::PUBLISHER_QOS_DEFAULT);
    dds::DataWriterQos own = publisher->get_default_datawriter_qos();
    own.data_sharing().off();
    publisher->create_datawriter(topic, own, &stopwatch);
  } else {
    dds::Subscriber* subscriber = participant->create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT);
    dds::DataReaderQos own = subscriber->get_default_datareader_qos();
    own.data_sharing().off();
    subscriber->create_datareader(topic, own, &stopwatch);
  }
  dprintf(STDOUT_FILENO, "ready\n");

  std::getchar();
  std::int64_t start_ns = 0;
  if (!(std::ifstream(words[6]) >> start_ns)) {
    _exit(1);
  }
  stopwatch.start = Clock::time_point(std::chrono::nanoseconds(start_ns));
  std::this_thread::sleep_until(stopwatch.start);
  participant->enable();
  while (true) {
    pause();
  }
}

}  // namespace
}  // namespace discobench::fastdds

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 7) {
    std::fputs("only the benchmarks in bench/ start this program\n", stderr);
    return 2;
  }
  discobench::fastdds::run({argv, static_cast<std::size_t>(argc)});
}
