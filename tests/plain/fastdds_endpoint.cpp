// A writer or a reader in a domain of Fast DDS 2, from the file that the environment names. It prints its
// matches whenever they change, until standard input ends.
#include <fastrtps/types/DynamicPubSubType.h>
#include <fastrtps/types/DynamicTypeBuilder.h>
#include <fastrtps/types/DynamicTypeBuilderFactory.h>

#include <cstdio>
#include <cstdlib>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <string>

namespace {

namespace api = eprosima::fastdds::dds;
namespace types = eprosima::fastrtps::types;

struct Printer final : api::DataWriterListener, api::DataReaderListener {
  void on_publication_matched(api::DataWriter* /*own*/,
                              const api::PublicationMatchedStatus& status) override {
    std::printf("%d\n", status.current_count);
  }
  void on_subscription_matched(api::DataReader* /*own*/,
                               const api::SubscriptionMatchedStatus& status) override {
    std::printf("%d\n", status.current_count);
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) {
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  api::DomainParticipant* participant = api::DomainParticipantFactory::get_instance()->create_participant(
      std::stoi(argv[2]), api::PARTICIPANT_QOS_DEFAULT);
  if (participant == nullptr) {
    return 1;
  }
  types::DynamicTypeBuilderFactory* factory = types::DynamicTypeBuilderFactory::get_instance();
  types::DynamicTypeBuilder* builder = factory->create_struct_builder();
  builder->add_member(0, "number", factory->create_uint32_type());
  builder->set_name("Number");
  const api::TypeSupport type(new types::DynamicPubSubType(builder->build()));
  type->auto_fill_type_information(false);
  type->auto_fill_type_object(false);
  type.register_type(participant);
  api::Topic* topic = participant->create_topic("numbers", "Number", api::TOPIC_QOS_DEFAULT);
  Printer printer;
  const bool made =
      argv[1][0] == 'w'
          ? participant->create_publisher(api::PUBLISHER_QOS_DEFAULT)
                    ->create_datawriter(topic, api::DATAWRITER_QOS_DEFAULT, &printer) != nullptr
          : participant->create_subscriber(api::SUBSCRIBER_QOS_DEFAULT)
                    ->create_datareader(topic, api::DATAREADER_QOS_DEFAULT, &printer) != nullptr;
  while (made && std::getchar() != EOF) {
  }
  std::_Exit(made ? 0 : 1);
}
