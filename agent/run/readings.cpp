#include "agent/run/readings.hpp"

#include <algorithm>

#include "common/schema/keys.hpp"

namespace discobench {
namespace {

double seconds_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return static_cast<double>(static_cast<std::int64_t>(to_ns - from_ns)) / 1e9;
}

double number(std::uint64_t count) {
  return static_cast<double>(count);
}

void read_counts(const Counters& counters, v1::ParticipantResult& result) {
  const auto count = [](const Counter& counter) { return static_cast<std::uint32_t>(counter.load()); };
  result.set_matches(count(counters.matches));
  result.set_matches_lost(count(counters.matches_lost));
  result.set_peers_found(count(counters.peers_found));
  result.set_peers_lost(count(counters.peers_lost));
  result.set_peers_authenticated(count(counters.peers_authenticated));
  result.set_authentications_failed(count(counters.authentications_failed));
  result.set_incompatible_qos(count(counters.incompatible_qos));
  result.set_datagrams_rejected(counters.datagrams_rejected);
  result.set_datagrams_dropped(counters.datagrams_dropped);
  result.set_ports_bound(count(counters.ports_bound));
  result.set_ports_refused(count(counters.ports_refused));
}

void read_completion(const Counters& counters, v1::ParticipantResult& result) {
  const Traffic& traffic = counters.at_complete;
  const auto sent = [&](TrafficClass kind) {
    return number(traffic.bytes_sent[static_cast<std::size_t>(kind)]);
  };
  result.set_bytes_sent(number(traffic.all_bytes_sent()));
  result.set_bytes_received(number(traffic.bytes_received));
  result.set_packets_sent(number(traffic.packets_sent));
  result.set_packets_received(number(traffic.packets_received));
  result.set_cpu_s(seconds_between(counters.cpu_at_start_ns, counters.cpu_at_complete_ns));
  result.set_bytes_sent_spdp(sent(TrafficClass::spdp));
  result.set_bytes_sent_sedp(sent(TrafficClass::sedp));
  result.set_bytes_sent_liveliness(sent(TrafficClass::liveliness));
  result.set_bytes_sent_handshake(sent(TrafficClass::handshake));
  result.set_bytes_sent_key_exchange(sent(TrafficClass::key_exchange));
  result.set_bytes_sent_user(sent(TrafficClass::user));
  result.set_bytes_sent_protected(sent(TrafficClass::encrypted));
  result.set_bytes_sent_other(sent(TrafficClass::other) - number(counters.type_lookup_at_complete));
  if (counters.tells_type_lookup != 0) {
    result.set_bytes_sent_type_lookup(number(counters.type_lookup_at_complete));
  }
}

void read_totals(const Counters& counters, const Totals& totals, v1::ParticipantResult& result) {
  result.set_bytes_sent_total(number(totals.bytes_sent));
  result.set_bytes_received_total(number(totals.bytes_received));
  result.set_packets_sent_total(number(totals.packets_sent));
  result.set_packets_received_total(number(totals.packets_received));
  if (totals.cpu_ns != 0) {
    result.set_cpu_s_total(seconds_between(counters.cpu_at_start_ns, totals.cpu_ns));
  }
}

}  // namespace

Totals totals_now(const Counters& counters, std::uint64_t cpu_ns) {
  const Traffic& traffic = counters.traffic;
  return {cpu_ns, traffic.all_bytes_sent(), traffic.bytes_received, traffic.packets_sent,
          traffic.packets_received};
}

Totals totals_at(const Counters& counters, std::int64_t at_ns, const Totals& now) {
  // A checkpoint precedes the first datagram of each millisecond, so the first one from the instant
  // on holds the totals at that instant; and if there is none, nothing has happened since.
  const std::uint64_t ring = counters.checkpoints.size();
  while (true) {
    const std::uint64_t written = counters.checkpoints_written;
    const std::uint64_t oldest = written - std::min(written, ring - 8);  // Clear of the writer
    std::uint64_t first = written;
    while (first > oldest &&
           static_cast<std::int64_t>(counters.checkpoints[(first - 1) % ring].at_ns) >= at_ns) {
      --first;
    }
    if (first == written) {
      return now;
    }
    const Checkpoint& found = counters.checkpoints[first % ring];
    const bool overwritten = first == oldest && oldest > 0;
    const Totals totals{
        found.cpu_ns,           found.bytes_sent,
        found.bytes_received,   found.packets_sent,
        found.packets_received, overwritten ? static_cast<std::int64_t>(found.at_ns) - at_ns : 0};
    if (counters.checkpoints_written < first + ring) {  // Or the writer came round while we read
      return totals;
    }
  }
}

std::uint32_t matches_expected(const v1::Participant& participant) {
  std::uint32_t matches = 0;
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    matches += endpoint.matches_expected();
  }
  return matches;
}

std::uint32_t matches_later(const v1::Participant& participant) {
  std::uint32_t matches = 0;
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    matches += endpoint.matches_later();
  }
  return matches;
}

void end_at_authentication(const Counters& counters, const Totals& then, v1::ParticipantResult& result) {
  for (const Field* field : fields_of(v1::ParticipantResult::descriptor())) {
    if (field->name().starts_with("bytes_sent_") && field->name() != "bytes_sent_total") {
      assign(result, field, {});
    }
  }
  result.set_discovery_time_s(result.authentication_time_s());
  result.set_bytes_sent(number(then.bytes_sent));
  result.set_bytes_received(number(then.bytes_received));
  result.set_packets_sent(number(then.packets_sent));
  result.set_packets_received(number(then.packets_received));
  result.set_cpu_s(
      seconds_between(counters.cpu_at_start_ns, std::max(then.cpu_ns, counters.cpu_at_complete_ns.load())));
}

void read_incumbent(const Totals& from, const Totals& to, v1::ParticipantResult& result) {
  result.set_incumbent_bytes_sent(number(to.bytes_sent - from.bytes_sent));
  result.set_incumbent_bytes_received(number(to.bytes_received - from.bytes_received));
  result.set_incumbent_packets_sent(number(to.packets_sent - from.packets_sent));
  result.set_incumbent_packets_received(number(to.packets_received - from.packets_received));
  if (to.cpu_ns != 0) {
    result.set_incumbent_cpu_s(seconds_between(from.cpu_ns, to.cpu_ns));
  }
}

void read_idle(const IdleMark& from, const IdleMark& to, v1::ParticipantResult& result) {
  if (!from.rss_bytes || !to.rss_bytes) {
    return;  // It has ended
  }
  const double seconds = Seconds(to.at - from.at).count();
  result.set_idle_bytes_sent_per_s(number(to.totals.bytes_sent - from.totals.bytes_sent) / seconds);
  result.set_idle_bytes_received_per_s(number(to.totals.bytes_received - from.totals.bytes_received) /
                                       seconds);
  result.set_idle_packets_sent_per_s(number(to.totals.packets_sent - from.totals.packets_sent) / seconds);
  result.set_idle_packets_received_per_s(number(to.totals.packets_received - from.totals.packets_received) /
                                         seconds);
  result.set_idle_cpu_percent(100 * seconds_between(from.totals.cpu_ns, to.totals.cpu_ns) / seconds);
  result.set_idle_rss_growth_bytes(*to.rss_bytes - *from.rss_bytes);
}

void to_slowed_clock(double slowdown, v1::ParticipantResult& result) {
  for (const Field* field : fields_of(v1::ParticipantResult::descriptor())) {
    const bool time = field->name().ends_with("_time_s") || field->name() == "start_delay_s";
    const bool rate = field->name().ends_with("_per_s") || field->name() == "idle_cpu_percent";
    if (const Value value = value_of(result, field); value != Value{} && (time || rate)) {
      assign(result, field, time ? std::get<double>(value) / slowdown : std::get<double>(value) * slowdown);
    }
  }
}

v1::ParticipantResult read_result(const Counters& counters, const v1::Participant& participant,
                                  std::int64_t start_ns, const std::optional<Totals>& totals) {
  v1::ParticipantResult result;
  result.set_index(participant.index());
  result.set_domain(participant.domain());
  result.set_matches_expected(matches_expected(participant));
  result.set_peers_expected(participant.peers_expected());
  result.set_writers(
      static_cast<std::uint32_t>(std::ranges::count(participant.endpoints(), true, &v1::Endpoint::writer)));
  result.set_readers(participant.endpoints_size() - result.writers());
  const std::uint64_t complete_ns = counters.complete_ns;
  read_counts(counters, result);
  if (counters.started_ns == 0) {
    return result;
  }
  result.set_start_delay_s(seconds_between(start_ns, counters.started_ns));
  if (counters.enabled_ns != 0) {
    result.set_enable_time_s(seconds_between(counters.started_ns, counters.enabled_ns));
  }
  if (counters.peers_found_ns != 0) {
    result.set_participant_discovery_time_s(seconds_between(start_ns, counters.peers_found_ns));
  }
  if (counters.authenticated_ns != 0) {
    result.set_authentication_time_s(seconds_between(start_ns, counters.authenticated_ns));
  }
  if (totals) {
    read_totals(counters, *totals, result);
  }

  result.set_complete(complete_ns != 0 || result.matches_expected() == 0);
  if (complete_ns != 0) {
    result.set_discovery_time_s(seconds_between(start_ns, complete_ns));
    read_completion(counters, result);
  } else if (participant.server() && result.has_cpu_s_total()) {
    result.set_bytes_sent(result.bytes_sent_total());
    result.set_bytes_received(result.bytes_received_total());
    result.set_packets_sent(result.packets_sent_total());
    result.set_packets_received(result.packets_received_total());
    result.set_cpu_s(result.cpu_s_total());
  }
  return result;
}

}  // namespace discobench
