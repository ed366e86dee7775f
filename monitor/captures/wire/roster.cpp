#include "monitor/captures/wire/roster.hpp"

#include <algorithm>
#include <utility>

#include "monitor/captures/frames/hosts.hpp"

namespace discobench::captures {
namespace {

constexpr std::size_t most_counted = 1'000'000;

}  // namespace

void Participant::note_address(const rtps::Address& seen) {
  if (!address || (is_loopback(*address) && !is_loopback(seen))) {
    address = seen;
  }
}

std::string Participant::property(const std::string& key) const {
  return announcement && announcement->properties.contains(key) ? announcement->properties.at(key) : "";
}

const Contact* Participant::contact_with(const Participant& peer) const {
  const auto found = contacts.find(peer.id);
  return found == contacts.end() ? nullptr : &found->second;
}

const Participant* Roster::find(Id id) const {
  const auto place = places_.find(id);
  return place == places_.end() ? nullptr : &participants[place->second];
}

Participant* Roster::find(Id id) {
  const auto place = places_.find(id);
  return place == places_.end() ? nullptr : &participants[place->second];
}

const Participant* Roster::find(const rtps::Prefix& prefix) const {
  return find(rtps::prefix_hash(prefix.data()));
}

const Participant& Roster::owner_of(const Endpoint& endpoint) const {
  return participants[places_.at(rtps::prefix_hash(endpoint.announcement.guid.prefix.data()))];
}

std::pair<std::uint64_t, std::uint64_t> Roster::living_endpoints_of(const Participant& owner) const {
  std::pair<std::uint64_t, std::uint64_t> counts;
  for (const auto& [guid, endpoint] : endpoints_of(owner.prefix)) {
    (endpoint.announcement.policies.writer ? counts.first : counts.second) +=
        endpoint.left_ns == never ? 1 : 0;
  }
  return counts;
}

Participant* Roster::enter(const rtps::Prefix& prefix, std::int64_t now_ns) {
  const Id id = rtps::prefix_hash(prefix.data());
  if (Participant* known = find(id)) {
    return known;
  }
  if (participants.size() >= most_participants) {
    if (past_limit.size() < most_counted || past_limit.contains(id)) {
      past_limit[id] = now_ns;
    }
    return nullptr;
  }
  past_limit.erase(id);
  places_[id] = participants.size();
  Participant& newcomer = participants.emplace_back();
  newcomer.place = participants.size() - 1;
  newcomer.id = id;
  newcomer.prefix = prefix;
  newcomer.appeared_ns = newcomer.last_heard_ns = now_ns;
  newcomer.addressed = awaited.erase(id) > 0;
  return &newcomer;
}

void Roster::listen_at(const rtps::Locator& locator, Participant& listener) {
  if (by_locator.size() >= most_endpoints && !by_locator.contains(locator)) {
    return;
  }
  Participant* const before = find(std::exchange(by_locator[locator], listener.id));
  if (const std::string process = listener.property("__Pid");  // Cyclone DDS gives all in a process one port
      before != nullptr && before != &listener && before->end_ns() == never && !process.empty() &&
      process == before->property("__Pid")) {
    before->shares_locator = listener.shares_locator = true;
  }
}

void Roster::forget_ended(std::int64_t before_ns) {
  const auto is_stale = [&](const auto& entry) { return entry.second < before_ns; };
  std::erase_if(past_limit, is_stale);
  std::erase_if(awaited, is_stale);
  // One whose end no lease can tell stays, until its room is needed.
  const bool crowded = participants.size() >= most_participants;
  std::erase_if(participants, [&](const Participant& one) {
    const bool can_expire = one.shows_lease() && std::isfinite(one.lease_s());
    return std::min(one.end_ns(), one.replaced_ns) < before_ns ||
           (one.last_heard_ns < before_ns && (!one.announcement || (crowded && !can_expire)));
  });
  places_.clear();
  for (std::size_t place = 0; Participant & one : participants) {
    places_[one.id] = one.place = place++;
  }
  const auto is_gone = [&](const auto& entry) { return !places_.contains(entry.first); };
  std::erase_if(endpoints, [&](const auto& entry) {
    const bool ended = entry.second.left_ns < before_ns;
    if (ended) {
      samples.erase(entry.first);
    }
    return ended || find(entry.first.prefix) == nullptr;
  });
  std::erase_if(samples, [&](const auto& entry) { return find(entry.first.prefix) == nullptr; });
  std::erase_if(by_locator, [&](const auto& entry) { return !places_.contains(entry.second); });
  for (Participant& one : participants) {
    std::erase_if(one.peers, is_gone);
    std::erase_if(one.contacts, is_gone);
    std::erase_if(one.announced_to, is_stale);
    std::erase_if(one.sent,
                  [&](const auto& entry) { return entry.second.last_ns < before_ns && is_gone(entry); });
    std::erase_if(one.acknowledged, [&](const auto& pair) {
      return !endpoints.contains(pair.second) || !endpoints.contains({one.prefix, pair.first});
    });
  }
}

}  // namespace discobench::captures
