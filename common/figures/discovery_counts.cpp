#include <algorithm>

#include "common/figures/discovery_counts.hpp"
#include "common/figures/numbers.hpp"
#include "common/text.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

void read_counts(const Counters& counters, v1::ParticipantResult& result) {
  const auto count = [](const Counter& counter) { return static_cast<std::uint32_t>(counter.load()); };
  result.set_matches(static_cast<std::uint32_t>(living_matches(counters)));
  result.set_matches_lost(count(counters.matches_lost));
  if (const std::uint32_t unrouted = count(counters.matches_unrouted); unrouted > 0) {
    result.set_matches_unrouted(unrouted);
  }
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
  const TrafficCounters& traffic = counters.at_complete;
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
  result.set_bytes_sent_other(sent(TrafficClass::other));
  result.set_bytes_sent_type_lookup(sent(TrafficClass::type_lookup));
}

void read_totals(const Counters& counters, const v1::Totals& totals, v1::ParticipantResult& result) {
  result.set_bytes_sent_total(number(totals.bytes_sent()));
  result.set_bytes_received_total(number(totals.bytes_received()));
  result.set_packets_sent_total(number(totals.packets_sent()));
  result.set_packets_received_total(number(totals.packets_received()));
  if (totals.cpu_ns() != 0) {
    result.set_cpu_s_total(seconds_between(counters.cpu_at_start_ns, totals.cpu_ns()));
  }
}

}  // namespace

v1::ParticipantResult read_result(const Counters& counters, const v1::Participant& participant,
                                  std::int64_t start_ns, const v1::Totals* totals) {
  v1::ParticipantResult result;
  result.set_index(participant.index());
  result.set_domain(participant.domain());
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    result.set_matches_expected(result.matches_expected() + endpoint.matches_expected());
  }
  result.set_peers_expected(participant.peers_expected());
  result.set_writers(
      static_cast<std::uint32_t>(std::ranges::count(participant.endpoints(), true, &v1::Endpoint::writer)));
  result.set_readers(participant.endpoints_size() - result.writers());
  const std::uint64_t complete_ns = counters.complete_ns;
  if (counters.by_wire != 0) {
    result.set_writers(static_cast<std::uint32_t>(counters.writers));
    result.set_readers(static_cast<std::uint32_t>(counters.readers));
    result.set_announcements_unacknowledged(counters.announcements_unacknowledged);
    if (const std::string node = node_name_in(counters); !node.empty()) {
      result.set_node(printable(node));
    }
  } else if (is_ros_process(participant)) {
    result.set_nodes(static_cast<std::uint32_t>(counters.nodes));
  }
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
  if (counters.matched_ns != 0) {
    result.set_match_time_s(seconds_between(start_ns, counters.matched_ns));
  }
  if (counters.authenticated_ns != 0) {
    result.set_authentication_time_s(seconds_between(start_ns, counters.authenticated_ns));
  }
  if (counters.library_complete_ns != 0) {
    result.set_library_discovery_time_s(seconds_between(start_ns, counters.library_complete_ns));
  }
  if (totals != nullptr) {
    read_totals(counters, *totals, result);
  }

  result.set_complete(complete_ns != 0 || result.matches_expected() == 0);
  if (counters.left_ns != 0 && complete_ns == 0) {
    result.clear_match_time_s();
  } else if (complete_ns != 0) {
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
