// Finds the times in which announcements are mostly repeats. docs/captures.md states the rule.
#pragma once

#include <string_view>

#include "monitor/captures/wire/events.hpp"

namespace discobench::captures {

/// What an announcement is about.
enum class Announced : std::uint8_t { participant, endpoint };

struct Repeats {
  struct Counts {
    std::uint64_t announcements = 0;
    std::uint64_t repeats = 0;
  };

  void add(const Repeats& more);

  std::array<Counts, 2> of;  // By `Announced`
  std::map<Id, std::uint64_t> by_sender;
  std::map<std::string, std::uint64_t, std::less<>> by_topic;
};

struct Storm {
  std::int64_t from_ns = 0;
  std::int64_t until_ns = 0;  // So far
  bool over = false;
  Repeats repeats;
  std::string trigger;  // "joiner", "restart", "lease" or "repeats"
  std::string trigger_words;
};

/// How much was repeated, by whom and on which topics, and what set it off.
std::string describe(const Storm& storm, const Roster& roster);

class Storms {
 public:
  Storms(const Roster& roster, Events& events) : roster_(roster), events_(events) {}

  /// Call `advance` first.
  void add(Announced what, const Participant& sender, bool repeat, std::string_view topic = {});
  /// `finally` counts the time that has only begun, too.
  void advance(std::int64_t now_ns, bool finally = false);

  std::deque<Storm> all;
  std::uint64_t announcements = 0;

 private:
  struct Slice {
    std::int64_t from_ns = 0;
    Repeats repeats;
  };

  void close_slice();
  void find_trigger(Storm& storm) const;

  const Roster& roster_;
  Events& events_;
  Slice present_;
  std::deque<Slice> window_;
};

}  // namespace discobench::captures
