// Participants' comings and goings: joins, goodbyes, leases that run out, and restarts.
#pragma once

#include <queue>
#include <unordered_set>

#include "monitor/captures/wire/events.hpp"

namespace discobench::captures {

class Presence {
 public:
  Presence(Roster& roster, Events& events) : roster_(roster), events_(events) {}

  /// It has appeared, or more is known of what it is.
  void changed(const Participant& one, std::int64_t now_ns);
  /// It has sent a datagram.
  void heard(Participant& one, std::int64_t now_ns);
  /// Call it once a datagram is read, which may have stated the sender's lease.
  void watch_lease(const Participant& one);
  void said_goodbye(Participant& one, std::int64_t now_ns);
  /// It has announced itself, or a server has.
  void announced(Participant& one, std::int64_t now_ns);
  /// A heartbeat that begins its count again tells of a restart under the same GUID.
  void beat(Participant& one, std::size_t announcer, const rtps::Holdings& heartbeat, std::int64_t now_ns);

  /// Finds the leases that have run out by then, and the joins. `finally` waits for no further names.
  void advance(std::int64_t now_ns, bool finally = false);
  /// Nothing could be heard until now, so nobody has been silent.
  void excuse_silence(std::int64_t now_ns);
  /// After the roster has forgotten some.
  void tidy();

 private:
  struct Newcomer {
    std::int64_t changed_ns = 0;
    bool told = false;  // Its event
  };
  using Deadline = std::pair<std::int64_t, Id>;

  void settle(Participant& one, Newcomer& newcomer, bool finally_named);
  void look_for_restart(Participant& one);
  void begin_anew(Participant& one, std::int64_t now_ns);

  Roster& roster_;
  Events& events_;
  std::map<Id, Newcomer> newcomers_;
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines_;
  std::unordered_map<Id, std::int64_t> watched_;  // The deadline that counts for each
  std::multimap<std::uint64_t, Id> by_program_;
  std::unordered_set<Id> successors_;
  std::int64_t next_look_ns_ = 0;
  std::int64_t now_ns_ = 0;
  std::int64_t silent_since_ns_ = 0;  // For the sender of the present datagram
};

}  // namespace discobench::captures
