// From a participant's counters to its figures.
#pragma once

#include <cstdint>
#include <optional>

#include "common/units.hpp"
#include "proto/counters.hpp"
#include "proto/results.pb.h"

namespace discobench {

struct Totals {
  std::uint64_t cpu_ns = 0;  // Of the process's whole life
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  std::int64_t overrun_ns = 0;  // How far they reach past the instant that was asked for
};

Totals totals_now(const Counters& counters, std::uint64_t cpu_ns);

/// The totals at an instant after the participant completed. `now` must have been read before.
Totals totals_at(const Counters& counters, std::int64_t at_ns, const Totals& now);

/// All that the counters tell. A server has no moment of completion, so its figures are its totals.
v1::ParticipantResult read_result(const Counters& counters, const v1::Participant& participant,
                                  std::int64_t start_ns, const std::optional<Totals>& totals);

/// For a participant that had its matches first. Its classes of bytes are not known for that instant.
void end_at_authentication(const Counters& counters, const Totals& then, v1::ParticipantResult& result);

/// What an earlier participant spent while others joined.
void read_incumbent(const Totals& from, const Totals& to, v1::ParticipantResult& result);

/// One end of the idle time.
struct IdleMark {
  Clock::time_point at;
  Totals totals;
  std::optional<double> rss_bytes;
};
void read_idle(const IdleMark& from, const IdleMark& to, v1::ParticipantResult& result);

/// Puts the times and rates on a clock that runs `slowdown` times slower. CPU time stays this machine's,
/// but its share of the time is a rate.
void to_slowed_clock(double slowdown, v1::ParticipantResult& result);

std::uint32_t matches_expected(const v1::Participant& participant);
/// Those that the late joiners add.
std::uint32_t matches_later(const v1::Participant& participant);

}  // namespace discobench
