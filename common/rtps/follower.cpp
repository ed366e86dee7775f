#include "common/rtps/follower.hpp"

#include <algorithm>
#include <utility>

namespace discobench::rtps {

AnnouncerMessage read_announcer(const Submessage& submessage, std::size_t announcer, Assembler& assembler,
                                std::uint64_t to) {
  AnnouncerMessage message;
  message.announcer = announcer;
  if (const std::optional<NumberList> acknowledgement = submessage.acknowledgement()) {
    message.acknowledgement = *acknowledgement;
  } else if (const std::optional<Holdings> holdings = submessage.holdings()) {
    message.holdings = *holdings;
  } else {
    message.data = assembler.add(submessage, to);
  }
  return message;
}

EndpointNews endpoint_news(const AnnouncerMessage& message) {
  const Data& data = message.data.value();
  if (auto announcement = data.ends_instance ? std::nullopt : endpoint_in(data.payload, message.announcer)) {
    const Guid guid = announcement->guid;
    return {guid, false, std::move(announcement)};
  }
  return {key_of(data).value_or(Guid()), data.ends_instance};
}

ParticipantNews Follower::follow(const Data& data, const Prefix& source) {
  if (data.ends_instance) {
    return {.left = key_of(data).value_or(Guid{source}).prefix};
  }
  if (data.number == participant_number_) {
    return {};
  }
  ParticipantNews news{.announcement = participant_in(data.payload)};
  if (news.announcement && news.announcement->prefix == source) {
    participant_number_ = data.number;
  }
  return news;
}

bool Follower::follow(const AnnouncerMessage& message) {
  Delivery& delivery = deliveries_[message.announcer];
  if (message.acknowledgement) {
    delivery.acknowledged(*message.acknowledgement);
  } else if (message.holdings) {
    delivery.told(*message.holdings);
  }
  return message.data && delivery.arrives(message.data->number);
}

void Follower::doubt() {
  forget_participant();
  std::ranges::for_each(deliveries_, &Delivery::doubt);
}

bool Follower::has_endpoints() const {
  return std::ranges::any_of(deliveries_, &Delivery::last);
}

bool Follower::has_all() const {
  return std::ranges::all_of(deliveries_, &Delivery::has_all);
}

std::uint64_t Follower::unacknowledged() const {
  std::uint64_t count = 0;
  for (const Delivery& delivery : deliveries_) {
    count += delivery.unacknowledged();
  }
  return count;
}

}  // namespace discobench::rtps
