// The same as cyclonedds_table.c, for Fast DDS 2.
#include <fastrtps/types/DynamicPubSubType.h>
#include <fastrtps/types/DynamicTypeBuilder.h>
#include <fastrtps/types/DynamicTypeBuilderFactory.h>

#include <cstdio>
#include <cstdlib>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

namespace {

namespace api = eprosima::fastdds::dds;
namespace types = eprosima::fastrtps::types;

template <typename Value>
Value next(std::istream& table) {
  Value value{};
  table >> value;
  return value;
}

template <typename Kind>
void read_kind(std::istream& table, Kind& kind, int first = 0) {
  kind = static_cast<Kind>(first + next<int>(table));
}

eprosima::fastrtps::Duration_t duration(std::istream& table) {
  const int seconds = next<int>(table);
  return seconds < 0 ? eprosima::fastrtps::c_TimeInfinite : eprosima::fastrtps::Duration_t(seconds, 0);
}

api::Topic* make_topic(api::DomainParticipant& participant, const std::string& name, std::istream& table) {
  const auto type_name = next<std::string>(table);
  const auto shape = next<std::string>(table);
  types::DynamicTypeBuilderFactory* factory = types::DynamicTypeBuilderFactory::get_instance();
  types::DynamicTypeBuilder* builder = factory->create_struct_builder();
  builder->add_member(0, shape == "other" ? "x" : "a",
                      shape == "other" ? factory->create_float64_type() : factory->create_int32_type());
  if (shape == "wide") {
    builder->add_member(1, "b", factory->create_int32_type());
  }
  builder->set_name(type_name);
  const api::TypeSupport type(new types::DynamicPubSubType(builder->build()));
  type->m_isGetKeyDefined = shape == "keyed";
  type->auto_fill_type_information(next<bool>(table));
  type->auto_fill_type_object(type->auto_fill_type_information());
  type.register_type(&participant);
  return participant.create_topic(name, type_name, api::TOPIC_QOS_DEFAULT);
}

/// Gives whether a reader coerces.
template <typename Own, typename Group>
bool read_policies(std::istream& table, Own& own, Group& group) {
  read_kind(table, own.reliability().kind, api::BEST_EFFORT_RELIABILITY_QOS);
  read_kind(table, own.durability().kind);
  read_kind(table, own.liveliness().kind);
  own.liveliness().lease_duration = duration(table);
  own.liveliness().announcement_period = {1, 0};
  own.deadline().period = duration(table);
  own.latency_budget().duration = duration(table);
  read_kind(table, own.ownership().kind);
  read_kind(table, own.destination_order().kind);
  own.data_sharing().off();
  const bool coerces = next<bool>(table);
  read_kind(table, group.presentation().access_scope);
  table >> group.presentation().coherent_access >> group.presentation().ordered_access;
  group.presentation().hasChanged = true;
  for (int count = next<int>(table); count > 0; --count) {
    group.partition().push_back(next<std::string>(table).c_str());
  }
  return coerces;
}

/// Gives its peers, or -1 if it could not be made.
using Peers = std::function<int()>;

Peers make_writer(api::DomainParticipant& participant, api::Topic* topic, std::istream& table) {
  api::DataWriterQos own;
  api::PublisherQos group;
  read_policies(table, own, group);
  return [writer = participant.create_publisher(group)->create_datawriter(topic, own)] {
    api::PublicationMatchedStatus status;
    return writer != nullptr && writer->get_publication_matched_status(status) == ReturnCode_t::RETCODE_OK
               ? status.current_count
               : -1;
  };
}

Peers make_reader(api::DomainParticipant& participant, api::Topic* topic, std::istream& table) {
  api::DataReaderQos own;
  api::SubscriberQos group;
  const bool coerces = read_policies(table, own, group);
  own.type_consistency().type_consistency.m_kind =
      coerces ? api::ALLOW_TYPE_COERCION : api::DISALLOW_TYPE_COERCION;
  return [reader = participant.create_subscriber(group)->create_datareader(topic, own)] {
    api::SubscriptionMatchedStatus status;
    return reader != nullptr && reader->get_subscription_matched_status(status) == ReturnCode_t::RETCODE_OK
               ? status.current_count
               : -1;
  };
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  api::Log::ClearConsumers();      // They write to standard output
  api::DomainParticipantFactory* factory = api::DomainParticipantFactory::get_instance();
  api::DomainParticipant* participant =
      argc == 3 ? factory->create_participant(0, api::PARTICIPANT_QOS_DEFAULT) : nullptr;
  if (participant == nullptr) {
    return 2;
  }
  std::ifstream table(argv[2]);
  std::vector<Peers> endpoints;
  for (std::string name; table >> name;) {
    endpoints.push_back((argv[1][0] == 'w' ? make_writer : make_reader)(
        *participant, make_topic(*participant, name, table), table));
  }
  while (std::getchar() != EOF) {
    for (const Peers& peers : endpoints) {
      const int count = peers();
      std::putchar(count < 0 ? '-' : '0' + count);
    }
    std::putchar('\n');
    std::fflush(stdout);
  }
  participant->delete_contained_entities();
  factory->delete_participant(participant);
  std::_Exit(0);
}
