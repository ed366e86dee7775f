#include "manager/verdict/warnings.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
#include "manager/plan/caveats.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

void warn_if(bool condition, v1::Run& run, const v1::Notice& warning) {
  if (condition) {
    add_notice(run, warning);
  }
}

void warn_of(const std::optional<NoticedSymptom>& symptom, v1::Run& run) {
  if (symptom) {
    v1::Notice warning = with_remedy(symptom->notice, symptom->remedy);
    warning.set_size(symptom->size);
    add_notice(run, warning);
  }
}

bool disturbs_the_time(const v1::Run& run, double seconds, double floor) {
  const auto time = run.metrics().find("discovery_time_s");
  return time != run.metrics().end() && seconds > std::max(floor, time->second.max() / 10);
}

void warn_about_samples(const v1::Settings& settings, v1::Run& run) {
  const auto figure = [&](const char* name) {
    const auto found = run.metrics().find(name);
    return found == run.metrics().end() ? 0 : found->second.median();
  };
  warn_if(figure("samples") == 0, run, notice("no-samples"));
  warn_if(figure("samples_lost") > 0 && settings.reliability() == v1::RELIABILITY_RELIABLE, run,
          settings.history() == 0 ? notice("samples-lost") : notice("samples-overwritten"));
  warn_if(figure("samples_lost") < 0, run, notice("samples-repeated"));
  warn_if(settings.test() == v1::TEST_THROUGHPUT && figure("measured_s") < 0.05, run,
          with_remedy(notice("short-measurement"), {cures::longer_exchange(settings)}));
}

void warn_about_hosts(const Facts& facts, v1::Run& run) {
  const Slowdown slowdown = slowdown_of(facts.settings());
  const auto check_buffer = [&](const char* direction, const char* setting, std::uint64_t asked,
                                std::uint64_t least, std::uint64_t limit) {
    // The least buffer may be that of a group that asked for less.
    const std::uint64_t granted = std::max(least, std::min(asked, limit));
    warn_if(least != 0 && granted < asked, run, notice("small-buffer", direction, granted, asked, setting));
  };
  for (int index = 0; index < run.hosts_size(); ++index) {
    const v1::HostResult& host = run.hosts(index);
    check_buffer("receive", "rmem_max", host.receive_buffer_asked_bytes(),
                 host.receive_buffer_granted_bytes(), facts.hosts[index].rmem_max_bytes());
    check_buffer("send", "wmem_max", host.send_buffer_asked_bytes(), host.send_buffer_granted_bytes(),
                 facts.hosts[index].wmem_max_bytes());
    warn_if(disturbs_the_time(run, slowdown.modelled(Seconds(host.clock_error_s())).seconds(), 0.001), run,
            notice("uncertain-clocks"));
  }
}

void warn_about_the_lab(const Facts& facts, v1::Run& run) {
  // A throughput test sends more until it fills any buffer or link.
  const auto of_drops = [&](std::optional<NoticedSymptom> drops) {
    if (drops && facts.settings().test() == v1::TEST_THROUGHPUT) {
      drops->remedy.clear();
    }
    return drops;
  };
  const std::optional<NoticedSymptom> quota = throttling(facts);
  warn_of(of_drops(kernel_drops(facts, run)), run);
  warn_of(quota, run);
  warn_of(other_load(facts), run);
  warn_if(run.saturated() && !quota, run,
          with_remedy(notice("saturated-cpu"), {cures::slower_clock(facts.settings())}));
  warn_of(of_drops(link_drops(facts, run)), run);
  warn_of(late_links(facts), run);
  warn_if(is_slowed(facts.settings()), run, notice("emulated-times"));
  warn_if(is_modelled(facts.settings()), run, notice("modelled-times"));
  warn_if(is_below_resolution(facts, run), run, notice("below-resolution"));
  warn_if(has_full_link(run), run,
          notice("full-link", busiest_link(facts, run).has_radio() ? "the air" : "a link"));
  warn_if(has_full_cores(run), run, notice("full-cores"));
  warn_if(facts.seen.captured(), run, notice("captured"));
}

/// Says whether some participants left of their own accord, which costs the others matches.
bool warn_about_launchers(const Facts& facts, v1::Run& run) {
  std::size_t left = 0;
  std::map<std::uint32_t, std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t>> counts;  // By group
  for (const PlannedParticipant& one : facts.plan.participants) {
    if (one.launches && one.phase <= facts.phase()) {
      ++(one.role == v1::ROLE_BYSTANDER ? left : counts[one.group][{one.robot, one.phase}]);
    }
  }
  warn_if(left > 0, run, notice("launched-left", left));
  for (const auto& entry : counts) {
    const auto [fewest, most] = std::ranges::minmax(std::views::values(entry.second));
    warn_if(fewest < most && run.status() == v1::STATUS_COMPLETE, run,
            notice("launchers-differ", fewest, most));
  }
  return left > 0;
}

void warn_about_participants(const Facts& facts, Verdict& verdict) {
  v1::Run& run = verdict.run;
  const auto warn_if_any = [&](auto condition, const v1::Notice& warning) {
    warn_if(verdict.count(condition) > 0, run, warning);
  };
  warn_if_any(
      [&](const Result& one) {
        return !one.has_started_in_step() && disturbs_the_time(run, one.start_delay_s(), 0.1);
      },
      notice("late-start"));
  warn_of(logged_hazard(facts), run);
  // A scenario's losses are its figures.
  const auto settled =
      run.steps().empty() ? std::nullopt : change_in(facts, facts.plan.steps.front().phase - 1);
  const bool some_left = warn_about_launchers(facts, run);
  warn_if(!some_left &&
              (settled ? settled->matches_lost_so_far() > 0 : run.peers_lost() + run.matches_lost() > 0),
          run, notice("matches-lost"));
  if (run.status() == v1::STATUS_COMPLETE) {
    warn_if_any(
        [](const Result& one) { return one.peers_expected() > 0 && !one.has_participant_discovery_time_s(); },
        notice("peers-unfound"));
    warn_if_any([](const Result& one) { return one.ports_refused() > 0 && one.ports_bound() < 2; },
                notice("no-free-port"));
    warn_if_any([](const Result& one) { return one.datagrams_rejected() > 0; }, notice("datagrams-rejected"));
  }
  for (const int used : run.key_agreements()) {
    warn_if(facts.settings().has_key_agreement() && used != facts.settings().key_agreement(), run,
            notice("other-key-agreement", spelling(static_cast<v1::KeyAgreement>(used))));
  }
}

void warn_about_steps(const v1::Settings& settings, v1::Run& run) {
  constexpr double harmless_delay_s = 0.01;
  if (settings.has_probe_interval() && !run.metrics().contains("probe_gap_s") &&
      run.status() == v1::STATUS_COMPLETE) {
    add_notice(run, with_remedy(notice("probe-unanswered"), {cures::longer_idle(settings)}));
  }
  for (const v1::StepResult& step : run.steps()) {
    const double time_s = step.recovery_time_s() > 0 ? step.recovery_time_s() : step.detection_time_s();
    warn_if(step.lateness_s() > std::max(harmless_delay_s, time_s / 10) && time_s > 0, run,
            notice("late-step"));
    warn_if(step.matches_lost_otherwise() > 0, run, notice("others-lost-matches"));
    warn_if(step.memory_keeps_growing(), run,
            notice("memory-growing", describe(step_of(settings, {step.line()}))));
  }
}

}  // namespace

void add_warnings(const Facts& facts, Verdict& verdict) {
  if (is_exchange(facts.settings().test()) && verdict.run.status() == v1::STATUS_COMPLETE) {
    warn_about_samples(facts.settings(), verdict.run);
  }
  if (may_have_caveats(facts.settings())) {
    for (const v1::Notice& caveat : caveats_of(facts.plan, facts.settings(), facts.hosts)) {
      warn_if(std::ranges::count(facts.point.notices(), caveat.code(), &v1::Notice::code) == 0, verdict.run,
              caveat);
    }
  }
  warn_about_hosts(facts, verdict.run);
  warn_about_the_lab(facts, verdict.run);
  warn_about_participants(facts, verdict);
  warn_about_steps(facts.settings(), verdict.run);
}

}  // namespace discobench
