#include "testapp/cyclonedds/samples.hpp"

#include <array>
#include <deque>

#include "proto/participant.hpp"
#include "sample.h"

namespace discobench::cyclonedds {
namespace {

template <typename Data>
class Writer final : public exchange::SampleWriter {
 public:
  Writer(dds_entity_t writer, bool batched) : writer_(writer), batched_(batched) {}

  bool write(const exchange::Sample& sample) override {
    const auto size = static_cast<std::uint32_t>(sample.payload.size());
    const Data data{
        sample.stamp, sample.instance, {size, size, const_cast<std::uint8_t*>(sample.payload.data()), false}};
    return dds_write(writer_, &data) == DDS_RETCODE_OK;
  }

  void flush() override {
    if (batched_) {
      dds_write_flush(writer_);
    }
  }

 private:
  dds_entity_t writer_;
  bool batched_;
};

template <typename Data>
struct Link : Matches {
  exchange::SampleHandler* handler = nullptr;
  // The library keeps each sample's buffer from one take to the next. Two, so that taking the usual
  // single sample also shows that the reader is empty.
  std::array<Data, 2> samples{};

  static void take(dds_entity_t reader, void* self) {
    Link& link = *static_cast<Link*>(static_cast<Matches*>(self));
    std::array<void*, 2> places{&link.samples[0], &link.samples[1]};
    std::array<dds_sample_info_t, 2> infos;
    dds_return_t count = 0;
    do {
      count = dds_take(reader, places.data(), infos.data(), places.size(), places.size());
      for (int i = 0; i < count; ++i) {
        if (const Data& data = link.samples[i]; infos[i].valid_data) {
          link.handler->deliver({data.stamp, data.instance, {data.bytes._buffer, data.bytes._length}},
                                infos[i].view_state == DDS_VST_NEW && infos[i].sample_rank == 0);
        }
      }
    } while (count == std::ssize(places));
    link.handler->drained();
  }
};

Qos endpoint_qos(const v1::Exchange& exchange) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(),
                       exchange.reliable() ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
                       exchange.echo() ? 0 : DDS_SECS(1));
  dds_qset_history(qos.get(), exchange.depth() == 0 ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST,
                   static_cast<std::int32_t>(std::max(1U, exchange.depth())));
  return qos;
}

template <typename Data>
void open(dds_entity_t participant, const dds_topic_descriptor_t& type, const v1::Assignment& assignment,
          Tracker& tracker, exchange::Channel& channel) {
  static std::deque<Link<Data>> links;
  const v1::Exchange& exchange = assignment.configuration().exchange();
  const Qos qos = endpoint_qos(exchange);
  for (const v1::Endpoint& endpoint : assignment.participant().endpoints()) {
    const dds_entity_t topic = created(
        dds_create_topic(participant, &type, topic_name(endpoint).c_str(), nullptr, nullptr), "a topic");
    Link<Data>& link = links.emplace_back(Link<Data>{{&tracker, static_cast<int>(links.size())}});
    const Listener listener = link.listener();
    if (endpoint.writer()) {
      const dds_entity_t writer =
          created(dds_create_writer(participant, topic, qos.get(), listener.get()), "a writer");
      channel.attach(endpoint.topic(), std::make_unique<Writer<Data>>(writer, exchange.batch() != 0));
    } else {
      link.handler = &channel.handler(endpoint.topic());
      dds_lset_data_available(listener.get(), Link<Data>::take);
      created(dds_create_reader(participant, topic, qos.get(), listener.get()), "a reader");
    }
  }
}

}  // namespace

void open_exchange(dds_entity_t participant, const v1::Assignment& assignment, Tracker& tracker,
                   exchange::Channel& channel) {
  if (assignment.configuration().exchange().instances() != 0) {
    open<discobench_KeyedPayload>(participant, undescribed(discobench_KeyedPayload_desc), assignment, tracker,
                                  channel);
  } else {
    open<discobench_Payload>(participant, undescribed(discobench_Payload_desc), assignment, tracker, channel);
  }
}

dds_entity_t open_data(dds_entity_t participant, dds_entity_t topic, const dds_qos_t& qos, bool writer,
                       const Matches& matches, exchange::Channel& data) {
  static std::deque<Link<discobench_Payload>> links;
  Link<discobench_Payload>& link = links.emplace_back(Link<discobench_Payload>{matches});
  const Listener listener = link.listener();
  if (writer) {
    const dds_entity_t made =
        created(dds_create_writer(participant, topic, &qos, listener.get()), "a writer");
    data.attach(matches.endpoint, std::make_unique<Writer<discobench_Payload>>(made, false));
    return made;
  }
  link.handler = &data.handler(matches.endpoint);
  dds_lset_data_available(listener.get(), Link<discobench_Payload>::take);
  return created(dds_create_reader(participant, topic, &qos, listener.get()), "a reader");
}

}  // namespace discobench::cyclonedds
