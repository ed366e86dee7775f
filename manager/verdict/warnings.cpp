#include "manager/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/keys.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

/// Such a warning holds no figure of one run, so that a point's runs give it once.
void warn(v1::Run& run, bool condition, const std::string& text) {
  if (condition && std::ranges::find(run.warnings(), text) == run.warnings().end()) {
    run.add_warnings(text);
  }
}

void warn(v1::Run& run, v1::Disturbance::Kind kind, const std::optional<Symptom>& symptom) {
  if (symptom) {
    v1::Disturbance& disturbance = *run.add_disturbances();
    disturbance.set_kind(kind);
    disturbance.set_size(symptom->size);
    disturbance.set_text(with_remedy(symptom->evidence, symptom->remedy));
    run.add_warnings(disturbance.text());
  }
}

bool disturbs_the_time(const v1::Run& run, double seconds, double floor) {
  const auto time = run.metrics().find("discovery_time_s");
  return time != run.metrics().end() && seconds > std::max(floor, time->second.max() / 10);
}

void warn_about_hosts(const Facts& facts, v1::Run& run) {
  const double slowdown = slowdown_of(facts.settings());
  const auto check_buffer = [&](const char* kind, const char* setting, std::uint64_t asked,
                                std::uint64_t least, std::uint64_t limit) {
    // The least buffer may be that of a group that asked for less.
    const std::uint64_t granted = std::max(least, std::min(asked, limit));
    warn(run, least != 0 && granted < asked,
         fmt::format("the kernel granted a {} buffer of {} bytes where {} were asked for: raise net.core.{}",
                     kind, granted, asked, setting));
  };
  for (int index = 0; index < run.hosts_size(); ++index) {
    const v1::HostResult& host = run.hosts(index);
    check_buffer("receive", "rmem_max", host.receive_buffer_asked_bytes(),
                 host.receive_buffer_granted_bytes(), facts.hosts[index].rmem_max_bytes());
    check_buffer("send", "wmem_max", host.send_buffer_asked_bytes(), host.send_buffer_granted_bytes(),
                 facts.hosts[index].wmem_max_bytes());
    warn(run, disturbs_the_time(run, host.clock_error_s() / slowdown, 0.001),
         "the hosts' clocks are known to no better than a tenth of the time");
  }
}

void warn_about_disturbances(const Facts& facts, v1::Run& run) {
  // A throughput test sends more until it fills any buffer or link.
  const auto of_drops = [&](std::optional<Symptom> drops) {
    if (drops && facts.settings().test() == v1::TEST_THROUGHPUT) {
      drops->remedy.clear();
    }
    return drops;
  };
  const std::optional<Symptom> quota = throttling(facts);
  warn(run, v1::Disturbance::KIND_DROPS, of_drops(kernel_drops(facts, run)));
  warn(run, v1::Disturbance::KIND_THROTTLING, quota);
  warn(run, v1::Disturbance::KIND_OTHER_LOAD, other_load(facts));
  warn(run, run.saturated() && !quota,
       with_remedy("a host's CPU was saturated, so the times measure the host too",
                   {cures::slower_clock(facts.settings(), facts.hosts.front())}));
  warn(run, v1::Disturbance::KIND_LINK_DROPS, of_drops(link_drops(facts, run)));
  warn(run, v1::Disturbance::KIND_LATE_LINKS, late_links(facts));
  warn(run, is_slowed(facts.settings()),
       "the times are emulated: they are on the participants' slowed clocks");
  warn(run, is_modelled(facts.settings()),
       "the times are modelled: they are a prediction for hosts with the stated cores");
  warn(run, is_below_resolution(facts, run),
       "the time is under ten periods of the modelled CPUs, within each of which a host is as fast as this "
       "machine, so it may be too short");
  warn(run, has_full_link(run),
       "a link was at least 80% busy, so it is a bottleneck: see `export --per host`");
  warn(run, has_full_cores(run),
       "a host's modelled cores were at least 80% busy, so they are a bottleneck: see `export --per host`");
  warn(run, facts.seen.captured(), "packets were captured, which takes CPU time from the participants");
}

void warn_about_participants(const Facts& facts, Verdict& verdict) {
  v1::Run& run = verdict.run;
  const auto warn_if_any = [&](auto condition, const char* text) {
    warn(run, verdict.count(condition) > 0, text);
  };
  warn_if_any(
      [&](const Result& one) {
        return !one.has_started_in_step() && disturbs_the_time(run, one.start_delay_s(), 0.1);
      },
      "some participants started late by over a tenth of the time");
  // A scenario's losses are its figures.
  const auto settled =
      run.steps().empty() ? std::nullopt : change_in(facts, facts.plan.steps.front().phase - 1);
  warn(run, settled ? settled->matches_lost_before() > 0 : run.peers_lost() + run.matches_lost() > 0,
       "some participants lost peers or matches that they had found");
  if (run.status() == v1::STATUS_COMPLETE) {
    warn_if_any(
        [](const Result& one) { return one.peers_expected() > 0 && !one.has_participant_discovery_time_s(); },
        "all endpoints matched, but some participants never found all the others");
    warn_if_any([](const Result& one) { return one.ports_refused() > 0 && one.ports_bound() < 2; },
                "some participants found no free port");
    warn_if_any([](const Result& one) { return one.datagrams_rejected() > 0; },
                "some datagrams were rejected under the pre-shared key");
  }
  for (const int used : run.key_agreements()) {
    warn(run, facts.settings().has_key_agreement() && used != facts.settings().key_agreement(),
         "handshakes used the key agreement " + spelling(static_cast<v1::KeyAgreement>(used)));
  }
}

}  // namespace

void add_warnings(const Facts& facts, Verdict& verdict) {
  if (is_exchange(facts.settings().test())) {
    for (const std::string& text : exchange_warnings(facts.settings(), verdict.run)) {
      verdict.run.add_warnings(text);
    }
  }
  warn_about_hosts(facts, verdict.run);
  warn_about_disturbances(facts, verdict.run);
  warn_about_participants(facts, verdict);
  for (const std::string& text : scenario_warnings(facts, verdict.run)) {
    warn(verdict.run, true, text);
  }
}

}  // namespace discobench
