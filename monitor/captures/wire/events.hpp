// What happened in a capture, as it happened.
#pragma once

#include <array>
#include <deque>
#include <string>

#include "monitor/captures/wire/roster.hpp"

namespace discobench::captures {

struct Event {
  enum class Kind : std::uint8_t {
    present,
    join,
    goodbye,
    expiry,
    comeback,
    forgotten,
    restart,
    storm,
    calm
  };
  static constexpr std::array names{"present",   "join",    "goodbye", "expiry",    "return",
                                    "forgotten", "restart", "storm",   "storm-over"};

  std::int64_t at_ns = 0;
  Kind kind = Kind::join;
  Id subject = 0;   // Nobody, for a storm
  std::string who;  // As it was known then
  std::string detail;

  [[nodiscard]] const char* name() const { return names[static_cast<std::size_t>(kind)]; }
};

class Events {
 public:
  /// Past this many, the oldest go.
  static constexpr std::size_t most_kept = 200'000;
  static constexpr std::size_t fewest_kept = 200;

  void add(Event event);
  void add(std::int64_t at_ns, Event::Kind kind, const Participant& subject, std::string detail = {});
  /// Drops those before that time, but for the latest `fewest_kept`.
  void forget(std::int64_t before_ns);

  std::deque<Event> all;  // As they were found, which for a join is a moment after its time
  std::array<std::uint64_t, Event::names.size()> counts{};
  std::uint64_t total = 0;
};

}  // namespace discobench::captures
