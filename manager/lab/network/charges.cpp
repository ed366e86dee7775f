#include "manager/lab/network/charges.hpp"

#include <netinet/in.h>

#include <utility>

#include "common/packet.hpp"

namespace discobench {

Charges::Charges(lab::Page& page) : page_(page) {
  page_.has_links = true;
}

Charges::~Charges() {
  page_.has_links = false;
  for (lab::Account* account : accounts_) {
    lab::wake_all(account->freed);
  }
}

void Charges::take(Frame& frame) {
  const std::optional<IpPacket> packet = read_ip_packet(
      LinkType::ethernet, {reinterpret_cast<const std::uint8_t*>(frame.bytes.data()), frame.bytes.size()});
  if (!packet || packet->protocol != IPPROTO_UDP) {
    return;
  }
  if (packet->offset == 0) {
    frame.port = read_udp(packet->payload).source_port;
  } else if (const auto first = fragmented_.extract({frame.from, packet->id})) {
    frame.port = first.mapped();
  } else {
    return;
  }
  if (packet->more_follow) {
    fragmented_[{frame.from, packet->id}] = *frame.port;
  }
  lab::Account& account = page_.host(frame.from).accounts[*frame.port];
  account.queued += lab::charge_for(frame.bytes.size());
  accounts_.insert(&account);
  senders_.insert(frame.from);
}

void Charges::release(const Frame& frame, bool carried) {
  lab::Host& host = page_.host(frame.from);
  host.bytes_carried += carried ? frame.bytes.size() : 0;
  if (!frame.port) {
    return;
  }
  lab::Account& account = host.accounts[*frame.port];
  account.queued -= lab::charge_for(frame.bytes.size());
  if (account.queued < account.wake_below) {
    account.wake_below = 0;
    lab::wake_all(account.freed);
    host.got_traffic = has_woken_ = true;
  }
}

bool Charges::note_look() {
  ++page_.looks;
  if (page_.look_is_awaited.exchange(false)) {
    lab::wake_all(page_.looks);
    for (const std::uint32_t host : senders_) {
      page_.host(host).got_traffic = has_woken_ = true;
    }
  }
  return std::exchange(has_woken_, false);
}

}  // namespace discobench
