#include "agent/run/heartbeat.hpp"

#include <algorithm>

#include "agent/run/run_clock.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_stragglers = 5;

/// Of those that have been loaded.
v1::Progress progress_of(const ProcessPool& pool, Clock::time_point now) {
  v1::Progress progress;
  std::vector<v1::Progress::Straggler> stragglers;
  for (const RunningProcess& process : pool.processes()) {
    progress.set_samples_sent(progress.samples_sent() + process.counters().sender.sent);
    progress.set_samples_received(progress.samples_received() + process.counters().receiver.received);
    if (process.removed) {
      continue;
    }
    const bool living = pool.is_initial(process.index()) || (process.start && *process.start <= now);
    for (const Member& member : process.members) {
      if (member.has_left()) {
        continue;
      }
      const Counters& counters = member.counters;
      progress.set_matches(progress.matches() + member.matches());
      progress.set_matches_expected(progress.matches_expected() + (process.due ? member.matches_due() : 0));
      const bool server = member.participant.server();
      progress.set_participants(progress.participants() + (living ? 1 : 0));
      progress.set_servers(progress.servers() + (living && server ? 1 : 0));
      if (!living || !process.start) {
        continue;
      }
      const bool started = counters.started_ns != 0;
      const Seconds delay =
          (started ? from_ns(static_cast<std::int64_t>(counters.started_ns)) : now) - *process.start;
      progress.set_started(progress.started() + (started ? 1 : 0));
      progress.set_start_delay_s(std::max(progress.start_delay_s(), delay.count()));
      if (server) {
        continue;
      }
      if (member.reached_ns()) {
        progress.set_complete(progress.complete() + (started ? 1 : 0));
      } else if (member.is_by_wire() || member.matches() != member.matches_due()) {
        v1::Progress::Straggler& straggler = stragglers.emplace_back();
        straggler.set_index(member.participant.index());
        straggler.set_matches(static_cast<std::uint32_t>(member.matches()));
        straggler.set_matches_expected(member.matches_due());
      }
    }
  }
  progress.set_unfinished(static_cast<std::uint32_t>(stragglers.size()));
  std::ranges::sort(stragglers, {},
                    [](const auto& one) { return std::int64_t{one.matches()} - one.matches_expected(); });
  stragglers.resize(std::min(stragglers.size(), max_stragglers));
  progress.mutable_stragglers()->Assign(stragglers.begin(), stragglers.end());
  return progress;
}

}  // namespace

Clock::time_point Heartbeat::due() const {
  return at_ + std::chrono::milliseconds(500);
}

v1::Progress Heartbeat::beat(const v1::Totals& traffic, std::uint64_t udp_drops) {
  const Clock::time_point now = Clock::now();
  const CpuTicks ticks = read_cpu_ticks();
  v1::Progress progress = progress_of(pool_, run_now());
  for (auto place = static_cast<int>(pool_.processes().size()); place < plan_.processes_size(); ++place) {
    const v1::Process& unloaded = plan_.processes(place);
    if (pool_.is_initial(unloaded.participants(0).index())) {
      progress.set_participants(progress.participants() + unloaded.participants_size());
      progress.set_servers(progress.servers() + (unloaded.participants(0).server() ? 1 : 0));
    }
  }
  progress.set_ready(pool_.participants_ready());
  // The totals are gone with the processes.
  const auto rate = [&](std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(std::max(from, to) - from) / Seconds(now - at_).count();
  };
  v1::HostSample& sample = *progress.mutable_sample();
  sample.set_cpu_busy_percent(busy_percent(ticks_, ticks).value_or(0));
  sample.set_memory_used_bytes(read_memory_used());
  sample.set_bytes_sent_per_s(rate(traffic_.bytes_sent(), traffic.bytes_sent()));
  sample.set_bytes_received_per_s(rate(traffic_.bytes_received(), traffic.bytes_received()));
  sample.set_udp_drops(udp_drops);
  at_ = now;
  ticks_ = ticks;
  traffic_ = traffic;
  return progress;
}

}  // namespace discobench
