#include "tap/announced_bytes.hpp"

#include "common/rtps/announcement.hpp"

namespace discobench {

void AnnouncedBytes::count(rtps::Bytes datagram) {
  for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
    const std::optional<rtps::Data> data = one->kind == TrafficClass::sedp ? one->data() : std::nullopt;
    if (!data) {
      continue;
    }
    const bool follows = data->fragments && data->fragments->offset > 0;
    const std::string_view topic = follows ? "" : rtps::topic_in(data->payload);
    const std::uint64_t hash = topic_hash(topic);
    const std::lock_guard lock(mutex_);
    if (!topic.empty()) {
      bytes_[hash] += one->fields.bytes.size();
    } else if (follows && fragmented_ == std::pair(one->writer, data->number)) {
      bytes_[fragmented_topic_] += one->fields.bytes.size();
    }
    if (data->fragments && !topic.empty()) {
      fragmented_ = {one->writer, data->number};
      fragmented_topic_ = hash;
    }
  }
}

AnnouncedBytes::ByTopic AnnouncedBytes::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(bytes_, {});
}

}  // namespace discobench
