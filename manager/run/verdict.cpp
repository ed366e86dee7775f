#include "manager/run/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/slowdown.hpp"
#include "common/text.hpp"
#include "manager/run/diagnosis.hpp"
#include "manager/run/exchange.hpp"
#include "monitor/summary.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

constexpr double saturated_percent = 90;

class Judge {
 public:
  Judge(v1::Run run, const ResolvedCampaign& campaign, const Plan& plan, const Observation& seen)
      : campaign_(campaign.record),
        settings_(campaign.point(run.point()).settings()),
        setup_(campaign.setup(run.point())),
        plan_(plan),
        seen_(seen),
        run_(std::move(run)) {}

  Verdict decide() {
    if (!seen_.lab_failure.empty()) {
      run_.set_status(v1::STATUS_INVALID);
      run_.set_reason(seen_.lab_failure);
      return {run_, {}};
    }
    collect_hosts();
    collect_participants();
    run_.set_status(v1::STATUS_INVALID);
    run_.set_reason(why_invalid());
    if (run_.reason().empty()) {
      run_.set_reason(why_incomplete());
      run_.set_status(run_.reason().empty() ? v1::STATUS_COMPLETE : v1::STATUS_INCOMPLETE);
    }
    if (run_.status() == v1::STATUS_INCOMPLETE &&
        (!exchange_ || !seen_.crashes.empty() ||
         count(std::mem_fn(&Result::has_discovery_time_s)) < participants_.size())) {
      *run_.mutable_diagnosis() = diagnose({settings_, setup_, plan_, seen_, run_, participants_});
    }
    for (v1::LogGroup& group : merge_log_groups(seen_)) {
      *run_.add_log_groups() = std::move(group);
    }
    if (exchange_) {
      attribute_udp_drops(run_, participants_);
    }
    summarise_run(run_, participants_, settings_.test());
    for (const std::string& text :
         exchange_ ? exchange_warnings(settings_, run_) : std::vector<std::string>()) {
      warn(true, text);
    }
    warn_about_hosts();
    warn_about_participants();
    return {run_, participants_};
  }

 private:
  template <typename Condition>
  [[nodiscard]] std::size_t count(Condition condition) const {
    return std::ranges::count_if(participants_, condition);
  }

  void collect_hosts() {
    std::set<int> agreements;
    for (const Observation::Host& host : seen_.hosts) {
      v1::HostResult& result = *run_.add_hosts() = host.result;
      result.set_host(campaign_.hosts(run_.hosts_size() - 1).name());
      run_.set_saturated(run_.saturated() || result.cpu_busy_percent() >= saturated_percent);
      agreements.insert(host.report.key_agreements().begin(), host.report.key_agreements().end());
    }
    run_.mutable_key_agreements()->Assign(agreements.begin(), agreements.end());
  }

  [[nodiscard]] bool proved_its_peers(const Result& result) const {
    return !setup_.configuration->secure() || has_proved_its_peers(result);
  }

  /// Whether the run waited for it.
  [[nodiscard]] bool is_timed(const Result& result) const {
    return is_measured(result) ||
           (seen_.joined && result.role() != v1::ROLE_SERVER && result.matches_expected() > 0);
  }

  /// Whether it got there only between the deadline and the hold.
  [[nodiscard]] bool is_late(const v1::Participant& participant, const Result& result) const {
    const Clock::duration head_start = (participant.late() ? plan_.joiners_spread : plan_.spread) -
                                       std::chrono::nanoseconds(participant.start_offset_ns());
    return result.discovery_time_s() * slowdown_of(settings_) >
           settings_.timeout() + Seconds(head_start).count();
  }

  void collect_participants() {
    participants_.resize(plan_.participants.size());
    for (const Observation::Host& host : seen_.hosts) {
      for (const Result& reported : host.report.participants()) {
        if (reported.index() < participants_.size()) {
          participants_[reported.index()] = reported;
        }
      }
    }
    for (const PlannedParticipant& planned : plan_.participants) {
      Result& result = participants_[planned.participant.index()];
      result.set_index(planned.participant.index());
      result.set_host(campaign_.hosts(static_cast<int>(planned.host)).name());
      result.set_role(planned.role);
      if (is_timed(result) && (is_late(planned.participant, result) || !proved_its_peers(result))) {
        result.set_complete(false);
        for (const Metric& metric : metrics()) {
          if (metric.window == v1::Metric::UNTIL_COMPLETE) {
            assign(result, metric.field, {});
          }
        }
        result.clear_discovery_time_s();
      }
    }
  }

  [[nodiscard]] std::string describe_crash() const {
    const v1::Crash& crash = seen_.crashes.front();
    const std::string host = crash.index() < participants_.size() ? participants_[crash.index()].host() : "?";
    std::string text = fmt::format("participant {} on {} {}", crash.index(), host, crash.exit());
    if (seen_.crashes.size() > 1) {
      text += fmt::format(", and {} more ended", seen_.crashes.size() - 1);
    }
    return text + (crash.last_log().empty()
                       ? ""
                       : "; its last lines: " + replace_all(crash.last_log(), "\n", " | "));
  }

  [[nodiscard]] std::string foreigners() const {
    std::set<std::uint64_t> ours;
    for (const Observation::Host& host : seen_.hosts) {
      for (const v1::Report::Witness& witness : host.report.witnesses()) {
        ours.insert(witness.spoken().begin(), witness.spoken().end());
      }
    }
    std::set<std::uint64_t> foreign;
    std::vector<std::string> witnesses;
    for (std::size_t host = 0; host < seen_.hosts.size(); ++host) {
      bool heard = false;
      for (const std::uint64_t name : seen_.hosts[host].report.heard()) {
        if (!ours.contains(name)) {
          foreign.insert(name);
          heard = true;
        }
      }
      if (heard) {
        witnesses.push_back(run_.hosts(static_cast<int>(host)).host());
      }
    }
    // Hosts report one after the other, so a participant that had not yet spoken may be heard later.
    if (foreign.size() <= count([](const Result& one) { return one.packets_sent_total() == 0; }) &&
        count([](const Result& one) { return !one.complete(); }) > 0) {
      return {};
    }
    return foreign.empty()
               ? ""
               : fmt::format("{} joined the domain, heard on {}",
                             count_of(foreign.size(), "foreign participant"), join(witnesses, ", "));
  }

  [[nodiscard]] std::string why_invalid() const {
    if (!seen_.crashes.empty()) {
      if (std::ranges::any_of(run_.hosts(),
                              [](const v1::HostResult& host) { return host.oom_kills() > 0; })) {
        return "memory ran out: " + describe_crash();
      }
      if (count([](const Result& one) { return one.has_start_delay_s(); }) == 0) {
        return "before the start, " + describe_crash();
      }
    }
    if (settings_.participant_ids() != v1::PARTICIPANT_IDS_AUTO) {
      const auto refused =
          std::ranges::find_if(participants_, [](const Result& one) { return one.ports_refused() > 0; });
      if (refused != participants_.end()) {
        return fmt::format("another program on {} holds the port of participant {}", refused->host(),
                           refused->index());
      }
    }
    if (exchange_) {
      const std::string bypass = why_exchange_invalid(settings_, participants_);
      return bypass.empty() ? foreigners() : bypass;
    }
    if (count([](const Result& one) { return one.has_discovery_time_s() && one.packets_received() == 0; }) ==
        settings_.participants()) {
      return "the participants matched, yet the wire tap saw no datagram: their traffic bypasses it";
    }
    return foreigners();
  }

  [[nodiscard]] std::string why_incomplete() const {
    if (std::string reason =
            exchange_ && seen_.crashes.empty() ? why_exchange_incomplete(settings_, participants_) : "";
        !reason.empty()) {
      return reason;
    }
    const std::size_t missing = count([&](const Result& one) { return is_timed(one) && !one.complete(); });
    if (seen_.crashes.empty() && missing == 0) {
      return {};
    }
    if (!seen_.crashes.empty()) {
      return describe_crash();
    }
    std::uint64_t matches = 0;
    std::uint64_t expected = 0;
    for (const Result& one : participants_) {
      matches += one.matches();
      expected += is_timed(one) ? one.matches_expected() : 0;
    }
    return fmt::format("timeout after {} s{}: {} of {} participants incomplete, with {} of {} matches",
                       format_number(settings_.timeout()), seen_.joined ? " of joining" : "", missing,
                       count([&](const Result& one) { return is_timed(one); }), matches, expected);
  }

  // A warning holds no figure of one run, so that a point's runs give it once.
  void warn(bool condition, const std::string& text) {
    if (condition && std::ranges::find(run_.warnings(), text) == run_.warnings().end()) {
      run_.add_warnings(text);
    }
  }

  [[nodiscard]] bool disturbs_the_time(double seconds, double floor) const {
    const auto time = run_.metrics().find("discovery_time_s");
    return time != run_.metrics().end() && seconds > std::max(floor, time->second.max() / 10);
  }

  void warn_about_hosts() {
    const auto check_buffer = [&](const char* kind, const char* setting, std::uint64_t asked,
                                  std::uint64_t granted) {
      warn(
          granted != 0 && granted < asked,
          fmt::format("the kernel granted a {} buffer of {} bytes where {} were asked for: raise net.core.{}",
                      kind, granted, asked, setting));
    };
    for (int index = 0; index < run_.hosts_size(); ++index) {
      const v1::HostResult& host = run_.hosts(index);
      const Observation::Host& seen = seen_.hosts[index];
      check_buffer("receive", "rmem_max", host.receive_buffer_asked_bytes(),
                   host.receive_buffer_granted_bytes());
      check_buffer("send", "wmem_max", host.send_buffer_asked_bytes(), host.send_buffer_granted_bytes());
      warn(host.udp_drops() > 0, "the kernel dropped UDP datagrams");
      warn(disturbs_the_time(host.clock_error_s() / slowdown_of(settings_), 0.001),
           "the hosts' clocks are known to no better than a tenth of the time");
      warn(disturbs_the_time(seen.report.totals_overrun_s() / slowdown_of(settings_), 0.01),
           "the _total figures reach past the last completion");
      const auto& described = campaign_.hosts(index).testapps();
      const auto expected = described.find(settings_.middleware());
      warn(!seen.library.vendor().empty() && expected != described.end() &&
               seen.library.SerializeAsString() != expected->second.library().SerializeAsString(),
           "the libraries on " + host.host() + " have changed since the campaign began");
    }
    const bool emulated = is_emulated(settings_);
    warn(run_.saturated(), std::string("a host's CPU was saturated, so the times measure the host too") +
                               (exchange_ || emulated ? "" : "; `slowdown` emulates a faster one"));
    warn(emulated, "the times are emulated: they are on the participants' slowed clocks");
    warn(seen_.captured, "packets were captured, which takes CPU time from the participants");
  }

  void warn_about_participants() {
    warn(count([&](const Result& one) { return disturbs_the_time(one.start_delay_s(), 0.1); }) > 0,
         "some participants started late by over a tenth of the time");
    warn(count([](const Result& one) { return one.peers_lost() > 0 || one.matches_lost() > 0; }) > 0,
         "some participants lost peers or matches that they had found");
    if (run_.status() == v1::STATUS_COMPLETE) {
      warn(count([](const Result& one) {
             return one.peers_expected() > 0 && !one.has_participant_discovery_time_s();
           }) > 0,
           "all endpoints matched, but some participants never found all the others");
      warn(count([](const Result& one) { return one.ports_refused() > 0 && one.ports_bound() < 2; }) > 0,
           "some participants found no free port");
      warn(count([](const Result& one) { return one.datagrams_rejected() > 0; }) > 0,
           "some datagrams were rejected under the pre-shared key");
    }
    for (const int used : run_.key_agreements()) {
      warn(settings_.has_key_agreement() && used != settings_.key_agreement(),
           "handshakes used the key agreement " + spelling(static_cast<v1::KeyAgreement>(used)));
    }
  }

  const v1::Campaign& campaign_;
  const v1::Settings& settings_;
  bool exchange_ = is_exchange(settings_.test());
  const PointSetup& setup_;
  const Plan& plan_;
  const Observation& seen_;
  v1::Run run_;
  std::vector<Result> participants_;
};

}  // namespace

Verdict judge(v1::Run run, const ResolvedCampaign& campaign, const Plan& plan, const Observation& seen) {
  return Judge(std::move(run), campaign, plan, seen).decide();
}

}  // namespace discobench
