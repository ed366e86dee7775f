// One participant, from the file that the environment names, until standard input ends.
#include <cstdio>
#include <cstdlib>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>

int main() {
  namespace dds = eprosima::fastdds::dds;
  const bool made = dds::DomainParticipantFactory::get_instance()->create_participant(
                        0, dds::PARTICIPANT_QOS_DEFAULT) != nullptr;
  while (made && std::getchar() != EOF) {
  }
  std::_Exit(made ? 0 : 1);
}
