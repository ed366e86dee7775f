#include "monitor/captures/wire/presence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/units.hpp"
#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {
namespace {

using Kind = Event::Kind;

/// A newcomer's names and endpoints are taken to be known once they have not changed for so long.
constexpr std::int64_t settling_ns = 3 * second_ns / 10;
constexpr std::int64_t longest_settling_ns = 10 * second_ns;
/// A program that comes back later than this is only a newcomer.
constexpr std::int64_t longest_restart_ns = 60 * second_ns;
/// What was under way at a goodbye has arrived by then.
constexpr std::int64_t parting_ns = second_ns / 5;

std::int64_t lease_end(const Participant& one) {
  return one.shows_lease() && std::isfinite(one.lease_s())
             ? one.last_heard_ns + std::llround(one.lease_s() * second_ns)
             : never;
}

/// The same for two runs of one program on one host.
std::uint64_t program_digest(const Participant& one) {
  return std::hash<std::string>()(
             fmt::format("{} {}", name_of(one), one.address ? address_text(*one.address) : "")) +
         (one.nodes.empty() ? one.endpoints_digest : 0) + one.domain.value_or(0);
}

/// If so, the earlier has surely ended, since two processes cannot listen on one port.
bool took_port(const Participant& later, const Participant& earlier) {
  const std::string process = later.property("__Pid");  // Cyclone DDS gives all in a process one port
  return later.announcement && earlier.announcement && !later.announcement->unicast.empty() &&
         later.announcement->unicast == earlier.announcement->unicast &&
         (process.empty() ? rtps::library_of(later.vendor) != rtps::Library::cyclone_dds
                          : process != earlier.property("__Pid"));
}

bool succeeds(const Participant& later, const Participant& earlier) {
  const std::int64_t pause_ns = later.appeared_ns - earlier.last_heard_ns;
  if (pause_ns <= 0 || pause_ns > longest_restart_ns || earlier.traffic.packets == 0 ||
      earlier.replaced_ns != never) {
    return false;
  }
  const bool is_told_apart = !name_of(later).empty() || later.endpoints_digest != 0;
  return (is_told_apart && earlier.end_ns() != never) ||
         (earlier.left_ns == never && took_port(later, earlier));
}

}  // namespace

void Presence::changed(const Participant& one, std::int64_t now_ns) {
  if (now_ns - one.appeared_ns < longest_settling_ns) {
    newcomers_.try_emplace(one.id, Newcomer{.told = now_ns > one.appeared_ns}).first->second.changed_ns =
        now_ns;
  }
}

void Presence::heard(Participant& one, std::int64_t now_ns) {
  silent_since_ns_ = one.last_heard_ns;
  one.replaced_ns = never;
  if (one.expired_ns != never) {
    ++one.lapses;
    one.last_lapse = {one.last_heard_ns, now_ns};
    one.expired_ns = never;
    events_.add(now_ns, Kind::comeback, one,
                "it was silent for " + format_seconds(to_seconds(now_ns - one.last_heard_ns)));
  }
  one.last_heard_ns = now_ns;
}

void Presence::watch_lease(const Participant& one) {
  if (const std::int64_t end_ns = lease_end(one); end_ns != never) {
    if (std::int64_t& due_ns = watched_.try_emplace(one.id, never).first->second; end_ns < due_ns) {
      deadlines_.emplace(due_ns = end_ns, one.id);
    }
  }
}

void Presence::said_goodbye(Participant& one, std::int64_t now_ns) {
  if (one.left_ns != never) {
    return;
  }
  if (auto newcomer = newcomers_.extract(one.id)) {
    settle(one, newcomer.mapped(), true);
  }
  one.left_ns = now_ns;
  if (one.expired_ns == never) {  // Otherwise it is a server that tells of the lease
    events_.add(now_ns, Kind::goodbye, one);
  }
}

void Presence::announced(Participant& one, std::int64_t now_ns) {
  if (one.left_ns != never && now_ns - one.left_ns > parting_ns) {
    events_.add(now_ns, Kind::restart, one,
                fmt::format("under its old GUID, {} after its goodbye",
                            format_seconds(to_seconds(now_ns - one.left_ns))));
    begin_anew(one, now_ns);
  }
}

void Presence::beat(Participant& one, std::size_t announcer, const rtps::Holdings& heartbeat,
                    std::int64_t now_ns) {
  Participant::Beat& furthest = one.beats[announcer];
  // Other vendors may count for each reader apart.
  const bool went_back =
      rtps::library_of(one.vendor) != rtps::Library::standard || heartbeat.last < furthest.last;
  if (heartbeat.count == 1 && furthest.count > 1 && went_back && now_ns - furthest.first_ns > quiet_ns) {
    if (one.left_ns == never) {
      one.last_restart = {std::min(silent_since_ns_, now_ns), now_ns};
      events_.add(now_ns, Kind::restart, one, "under its old GUID, and without a goodbye");
      begin_anew(one, now_ns);
    } else {
      announced(one, now_ns);
    }
  }
  if (heartbeat.count > furthest.count) {
    furthest = {heartbeat.count, heartbeat.last, furthest.count == 0 ? now_ns : furthest.first_ns};
  }
}

void Presence::begin_anew(Participant& one, std::int64_t now_ns) {
  for (auto own = roster_.endpoints.lower_bound({one.prefix, 0});
       own != roster_.endpoints.end() && own->first.prefix == one.prefix; ++own) {
    own->second.left_ns = std::min({own->second.left_ns, one.left_ns, now_ns});
  }
  for (auto& [id, progress] : one.peers) {
    progress.finished = true;
  }
  for (const auto& entry : std::exchange(one.contacts, {})) {
    if (Participant* peer = roster_.find(entry.first)) {
      peer->contacts.erase(one.id);
      peer->sent.erase(one.id);
      if (const auto known = peer->peers.find(one.id); known != peer->peers.end()) {
        known->second.finished = true;
      }
    }
  }
  one.left_ns = never;
  one.began_anew_ns = now_ns;
  one.beats = {};
  one.read = {};
  one.sent.clear();
  one.announced = {};
  one.graph_number = 0;
}

void Presence::settle(Participant& one, Newcomer& newcomer, bool finally_named) {
  if (!std::exchange(newcomer.told, true)) {
    events_.add(one.appeared_ns, one.is_new ? Kind::join : Kind::present, one);
  }
  if (finally_named) {
    by_program_.emplace(program_digest(one), one.id);
    look_for_restart(one);
  }
}

void Presence::look_for_restart(Participant& one) {
  constexpr int most_twins = 256;
  const std::uint64_t digest = program_digest(one);
  const auto [first, last] = by_program_.equal_range(digest);
  int looked = 0;
  for (auto entry = std::reverse_iterator(last); entry.base() != first && looked < most_twins;
       ++entry, ++looked) {
    Participant* twin = roster_.find(entry->second);
    if (twin == nullptr || program_digest(*twin) != digest) {
      continue;
    }
    Participant& later = twin->appeared_ns > one.appeared_ns ? *twin : one;
    Participant& earlier = &later == twin ? one : *twin;
    if (succeeds(later, earlier) && successors_.insert(later.id).second) {
      earlier.replaced_ns = later.appeared_ns;
      events_.add(now_ns_, Kind::restart, later,
                  fmt::format("it began {} after {} {}",
                              format_seconds(to_seconds(later.appeared_ns - earlier.last_heard_ns)),
                              label_of(earlier),
                              earlier.left_ns == never ? "fell silent without a goodbye" : "said goodbye"));
      return;
    }
  }
}

void Presence::advance(std::int64_t now_ns, bool finally) {
  now_ns_ = now_ns;
  while (!deadlines_.empty() && deadlines_.top().first < now_ns) {
    const auto [due_ns, id] = deadlines_.top();
    deadlines_.pop();
    Participant* one = roster_.find(id);
    if (const auto counts = watched_.find(id); counts == watched_.end() || counts->second != due_ns) {
      continue;
    }
    watched_.erase(id);
    if (one == nullptr || one->end_ns() != never) {
      continue;
    }
    if (lease_end(*one) >= now_ns) {
      watch_lease(*one);
      continue;
    }
    one->expired_ns = lease_end(*one);
    events_.add(
        one->expired_ns, Kind::expiry, *one,
        fmt::format("it said no goodbye, and its lease of {} ran out", format_seconds(one->lease_s())));
    look_for_restart(*one);
  }
  if (now_ns < next_look_ns_ && !finally) {
    return;
  }
  next_look_ns_ = now_ns + (settling_ns / 3);
  for (auto entry = newcomers_.begin(); entry != newcomers_.end();) {
    Participant* one = roster_.find(entry->first);
    const bool named = finally || now_ns - entry->second.changed_ns >= settling_ns;
    if (one != nullptr && (named || now_ns - one->appeared_ns >= quiet_ns)) {
      settle(*one, entry->second, named);
    }
    entry = named ? newcomers_.erase(entry) : std::next(entry);
  }
}

void Presence::excuse_silence(std::int64_t now_ns) {
  for (Participant& one : roster_.participants) {
    one.last_heard_ns = one.end_ns() == never ? now_ns : one.last_heard_ns;
    one.announced_ns = one.announced_ns ? std::optional(now_ns) : std::nullopt;
  }
}

void Presence::tidy() {
  std::erase_if(by_program_, [&](const auto& entry) { return roster_.find(entry.second) == nullptr; });
  std::erase_if(successors_, [&](Id id) { return roster_.find(id) == nullptr; });
  std::erase_if(watched_, [&](const auto& entry) { return roster_.find(entry.first) == nullptr; });
  std::vector<Deadline> kept;
  for (const auto& [id, due_ns] : watched_) {
    kept.emplace_back(due_ns, id);
  }
  deadlines_ = decltype(deadlines_)({}, std::move(kept));
}

}  // namespace discobench::captures
