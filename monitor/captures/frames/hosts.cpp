#include "monitor/captures/frames/hosts.hpp"

#include <linux/if_packet.h>

#include <algorithm>

#include "common/rtps/announcement.hpp"

namespace discobench::captures {
namespace {

constexpr std::size_t most_addresses = 20'000;
constexpr std::size_t most_paths = 200'000;
constexpr std::size_t most_groups = 64;
constexpr std::size_t most_under_way = 4096;
/// What has not arrived by then counts as lost.
constexpr std::int64_t transit_patience_ns = second_ns;

/// Only the frames of `-i any` tell.
bool is_outgoing(const Frame& frame) {
  const rtps::Fields header{frame.bytes};
  return (frame.link == LinkType::linux_cooked && header.u16(0) == PACKET_OUTGOING) ||
         (frame.link == LinkType::linux_cooked_2 && header.number(10, 1) == PACKET_OUTGOING);
}

std::uint64_t path_between(const IpAddress& one, const IpAddress& other) {
  const auto hash = [](const IpAddress& address) {
    return rtps::mix(rtps::prefix_hash(&address[4]) + rtps::Fields{address}.u32(0));
  };
  return hash(one) + hash(other);
}

}  // namespace

bool is_loopback(const IpAddress& address) {
  constexpr IpAddress ipv6{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  constexpr IpAddress ipv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127};
  return address == ipv6 || std::ranges::equal(std::span(address).first(13), std::span(ipv4).first(13));
}

void Hosts::claim(const IpAddress& address, std::size_t source) {
  if (owners_.size() < most_addresses) {
    std::size_t& owner = owners_.try_emplace(address, source).first->second;
    owner = owner == source ? source : 0;
  }
}

std::size_t Hosts::owner_of(const IpAddress& address) const {
  const auto found = owners_.find(address);
  return found == owners_.end() ? 0 : found->second;
}

bool Hosts::is_captured_elsewhere(const IpAddress& address, const Frame& frame) const {
  const std::size_t owner = sources_.size() > 1 ? owner_of(address) : 0;
  return owner != 0 && owner != frame.source;
}

void Hosts::add(const Frame& frame, const IpPacket& packet, std::uint64_t identity, std::int64_t now_ns) {
  const bool to_group = is_multicast(packet.destination);
  if (!to_group && paths_.size() < most_paths) {
    // Fast DDS sends to loopback what is for its own host.
    const bool local = is_loopback(packet.destination);
    paths_[path_between(packet.source, local ? packet.source : packet.destination)] = now_ns;
  }
  Source& here = sources_[frame.source];
  here.last_ns = now_ns;
  if (is_loopback(packet.source)) {
    return;
  }
  const bool outgoing = is_outgoing(frame);
  if (outgoing) {
    claim(packet.source, frame.source);
    here.address = here.address.value_or(packet.source);
    if (to_group && here.groups.size() < most_groups) {
      here.groups.insert(packet.destination);
    }
  }
  const std::size_t sender = sources_.size() > 1 && !packet.is_fragment() ? owner_of(packet.source) : 0;
  if (sender == 0) {
    return;
  }
  const auto is_for = [&](std::size_t source, const Source& host) {
    return source != sender &&
           (to_group ? host.groups.contains(packet.destination) : owner_of(packet.destination) == source);
  };
  if (!outgoing) {
    if (is_for(frame.source, here)) {
      note_arrived(packet.source, frame.source, identity, now_ns);
    }
    return;
  }
  for (const auto& [source, host] : sources_) {
    if (is_for(source, host)) {
      note_sent(packet.source, source, identity, now_ns);
    }
  }
}

void Hosts::note_sent(const IpAddress& from, std::size_t to, std::uint64_t identity, std::int64_t now_ns) {
  Passage& passage = passages_[{from, to}];
  passage.under_way.emplace_back(identity, now_ns);
  if (passage.under_way.size() > most_under_way) {
    passage.counts.sent += passage.under_way.front().second < sources_[to].last_ns ? 1 : 0;
    passage.under_way.pop_front();
  }
}

// A link keeps the order, so those that were sent before it are lost. One that was overtaken evens that out.
void Hosts::note_arrived(const IpAddress& from, std::size_t at, std::uint64_t identity, std::int64_t now_ns) {
  auto& [counts, under_way] = passages_[{from, at}];
  ++counts.arrived;
  const auto found = std::ranges::find(under_way, identity, &std::pair<std::uint64_t, std::int64_t>::first);
  if (found == under_way.end()) {
    return;
  }
  const std::int64_t sent_ns = found->second;
  counts.fastest_ns = std::min(counts.fastest_ns, now_ns - sent_ns);
  counts.slowest_ns = std::max(counts.slowest_ns, now_ns - sent_ns);
  if (found - under_way.begin() >= 3 &&
      sent_ns - under_way.front().second > counts.dark_until_ns - counts.dark_from_ns) {
    counts.dark_from_ns = under_way.front().second;
    counts.dark_until_ns = sent_ns;
  }
  counts.sent += found - under_way.begin() + 1;
  under_way.erase(under_way.begin(), found + 1);
}

void Hosts::forget(std::int64_t before_ns) {
  std::erase_if(paths_, [&](const auto& path) { return path.second < before_ns; });
}

bool Hosts::shows_unicast(const IpAddress& one, const IpAddress& other) const {
  // What a host sends to itself passes no other interface than loopback.
  constexpr IpAddress loopback{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1};
  return paths_.contains(path_between(one, other)) ||
         (one == other
              ? is_loopback(one) || (is_captured(one) && paths_.contains(path_between(loopback, loopback)))
              : is_captured(one) || is_captured(other));
}

std::vector<Crossing> Hosts::crossings() const {
  std::vector<Crossing> all;
  for (const auto& [ends, passage] : passages_) {
    const Source& receiver = sources_.at(ends.second);
    if (owner_of(ends.first) == 0 || !receiver.address) {
      continue;
    }
    Crossing& one = all.emplace_back(passage.counts);
    one.from = ends.first;
    one.to = *receiver.address;
    one.sent += std::ranges::count_if(passage.under_way, [&](const auto& sent) {
      return sent.second + std::max(transit_patience_ns, 2 * one.slowest_ns) < receiver.last_ns;
    });
  }
  return all;
}

}  // namespace discobench::captures
