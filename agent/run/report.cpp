#include "agent/run/report.hpp"

#include <algorithm>
#include <set>

namespace discobench {
namespace {

/// The most that a participant asked for, and the least that one was given.
void add_buffers(const Counters& counters, v1::HostResult& result) {
  const auto least = [](std::uint64_t so_far, std::uint64_t size) {
    return so_far == 0 ? size : std::min(so_far, size);
  };
  if (const std::uint64_t asked = counters.receive_buffer.asked;
      asked > result.receive_buffer_asked_bytes()) {
    result.set_receive_buffer_asked_bytes(asked);
  }
  if (const std::uint64_t asked = counters.send_buffer.asked; asked > result.send_buffer_asked_bytes()) {
    result.set_send_buffer_asked_bytes(asked);
  }
  if (const std::uint64_t granted = counters.receive_buffer.granted) {
    result.set_receive_buffer_granted_bytes(least(result.receive_buffer_granted_bytes(), granted));
  }
  if (const std::uint64_t granted = counters.send_buffer.granted) {
    result.set_send_buffer_granted_bytes(least(result.send_buffer_granted_bytes(), granted));
  }
}

}  // namespace

void add_freezes(const std::vector<FreezeWatch::Freeze>& freezes, const Processes& processes,
                 v1::Report& report) {
  for (const FreezeWatch::Freeze& seen : freezes) {
    v1::Freeze freeze;
    freeze.set_seconds(Seconds(seen.to - seen.from).count());
    if (const auto process = std::ranges::find(processes, seen.child, &RunningProcess::pid);
        process != processes.end()) {
      freeze.set_index(process->index());
    }
    if (freeze.has_index() || seen.child == 0) {
      *report.add_freezes() = freeze;
    }
  }
}

v1::Report report_on(Processes& processes) {
  v1::Report report;
  std::set<std::uint64_t> heard;
  std::uint64_t key_agreements = 0;
  for (RunningProcess& process : processes) {
    process.add_readings(*report.mutable_readings());
    for (const Gauge& gauge : process.gauges) {
      heard.insert(gauge.heard().begin(), gauge.heard().end());
    }
    key_agreements |= process.counters().key_agreements;
  }
  heard.erase(0);
  report.mutable_heard()->Assign(heard.begin(), heard.end());
  for (const v1::KeyAgreement agreement : {v1::KEY_AGREEMENT_DH, v1::KEY_AGREEMENT_ECDH}) {
    if ((key_agreements >> agreement & 1U) != 0) {
      report.add_key_agreements(agreement);
    }
  }
  return report;
}

v1::HostResult sum_up(const Processes& processes, const v1::Totals& totals) {
  v1::HostResult result;
  result.set_tap_packets_sent(totals.packets_sent());
  result.set_tap_packets_received(totals.packets_received());
  result.set_tap_bytes_sent(totals.bytes_sent());
  result.set_tap_bytes_received(totals.bytes_received());
  for (const RunningProcess& process : processes) {
    std::ranges::for_each(process.gauges, [&](const Gauge& gauge) { add_buffers(gauge.counters, result); });
  }
  return result;
}

}  // namespace discobench
