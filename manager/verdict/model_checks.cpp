#include "manager/verdict/model_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/model.hpp"
#include "manager/plan/network.hpp"
#include "manager/verdict/symptoms.hpp"
#include "monitor/results/summary.hpp"
#include "proto/lab_page.hpp"

namespace discobench {
namespace {

/// Of a frame's time under way.
constexpr double tolerated_lag = 0.05;
constexpr double harmless_lateness_s = 0.001;  // Except to a latency
constexpr std::uint64_t received_for_a_harmless_drop = 100;
constexpr double full_percent = 80;
constexpr double slices_in_a_resolved_time = 10;

const v1::HostResult& most(const v1::Run& run, double (v1::HostResult::*figure)() const) {
  return *std::ranges::max_element(run.hosts(), {}, figure);
}

}  // namespace

void add_model_figures(const Facts& facts, v1::Run& run) {
  const v1::ModelReport& report = facts.seen.model();
  const v1::LabModel model = model_of(facts.settings());
  for (int place = 0; place < report.hosts_size() && report.span_s() > 0; ++place) {
    run.mutable_hosts(place)->set_modelled_cpu_percent(100 * report.hosts(place).cpu_s() /
                                                       (report.span_s() * model.hosts(place).cores()));
  }
  if (report.span_s() > 0) {
    run.set_slowdown(std::ceil(100 * report.real_span_s() / report.span_s()) / 100);
  }
  const v1::NetworkReport& network = facts.network();
  for (int place = 0; facts.plan.network.has_links() && place < network.hosts_size(); ++place) {
    const v1::NetworkReport::Host& seen = network.hosts(place);
    v1::HostResult& host = *run.mutable_hosts(place);
    host.set_link_busy_percent(std::min(100.0, 100 * seen.link_busy_s() / network.span_s()));
    host.set_link_frames_sent(seen.frames_sent());
    host.set_link_drops(seen.frames_dropped());
    host.set_link_multicast_lost(seen.multicast_lost());
    host.set_send_blocked_s(slowdown_of(facts.settings()).modelled(Seconds(seen.send_blocked_s())).seconds());
    if (seen.has_airtime_s()) {
      host.set_airtime_percent(100 * seen.airtime_s() / network.span_s());
    }
  }
}

std::string why_model_failed(const Facts& facts) {
  const v1::Settings& settings = facts.settings();
  if (const std::uint64_t missed = facts.network().frames_missed(); missed > 0) {
    return with_remedy(
        fmt::format("this machine did not keep up with the links, and missed {}", count_of(missed, "frame")),
        {cures::slower_clock(settings)});
  }
  return {};
}

std::optional<NoticedSymptom> link_drops(const Facts& facts, const v1::Run& run) {
  std::uint64_t dropped = 0;
  std::uint64_t sent = 0;
  for (const v1::HostResult& host : run.hosts()) {
    dropped += host.link_drops();
    sent += host.link_frames_sent();
  }
  if (dropped == 0) {
    return std::nullopt;
  }
  return NoticedSymptom{
      static_cast<double>(dropped) / static_cast<double>(sent),
      notice("link-drops", dropped, sent,
             std::ranges::max_element(run.hosts(), {}, &v1::HostResult::link_drops)->host()),
      {cures::faster_links(facts.settings())}};
}

std::optional<NoticedSymptom> late_links(const Facts& facts) {
  const Slowdown slowdown = slowdown_of(facts.settings());
  const double late_s = slowdown.modelled(Seconds(facts.network().lateness_s())).seconds();
  const double transit_s = slowdown.modelled(Seconds(facts.network().transit_s())).seconds();
  const double floor_s = facts.settings().test() == v1::TEST_LATENCY ? 0 : harmless_lateness_s;
  if (late_s <= std::max(floor_s, tolerated_lag * transit_s)) {
    return std::nullopt;
  }
  return NoticedSymptom{
      late_s, notice("late-links", late_s, transit_s), {cures::slower_clock(facts.settings())}};
}

bool has_full_link(const v1::Run& run) {
  return most(run, &v1::HostResult::link_busy_percent).link_busy_percent() >= full_percent;
}

const v1::Network::Links& busiest_link(const Facts& facts, const v1::Run& run) {
  const v1::Network& network = facts.plan.network;
  const auto own = network.own_links().find(static_cast<std::uint32_t>(
      std::ranges::max_element(run.hosts(), {}, &v1::HostResult::link_busy_percent) - run.hosts().begin()));
  return own == network.own_links().end() ? network.links() : own->second;
}

bool has_full_cores(const v1::Run& run) {
  return most(run, &v1::HostResult::modelled_cpu_percent).modelled_cpu_percent() >= full_percent;
}

bool is_below_resolution(const Facts& facts, const v1::Run& run) {
  return is_modelled(facts.settings()) &&
         time_of(run) < slices_in_a_resolved_time * Seconds(std::chrono::nanoseconds(lab::slice_ns)).count();
}

std::optional<v1::Notice> why_no_finding(const Facts& facts, const v1::Run& run) {
  const v1::Settings& settings = facts.settings();
  std::uint64_t without_room = 0;
  std::uint64_t received = 0;
  for (const v1::HostResult& host : run.hosts()) {
    without_room += host.udp_memory_drops();
    received += host.udp_packets_received();
  }
  if (is_modelled(settings) && run.hosts_size() > 1 &&
      without_room > received / received_for_a_harmless_drop) {
    return with_remedy(notice("udp-memory-shared", without_room),
                       {{"multiply the three numbers of net.ipv4.udp_mem by the number of hosts"}});
  }
  if (!outlasts_tcp_timers(settings, link_drops(facts, run).has_value())) {
    return {};
  }
  return with_remedy(notice("tcp-outwaited", facts.plan.network.tcp_slowdown()),
                     {cures::real_clock(settings)});
}

}  // namespace discobench
