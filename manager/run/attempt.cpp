#include "manager/run/attempt.hpp"

#include <fmt/format.h>

#include "common/file.hpp"
#include "common/schema/json.hpp"
#include "common/schema/slowdown.hpp"
#include "common/text.hpp"
#include "manager/plan/sample_plan.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/driver.hpp"
#include "manager/verdict/load.hpp"

namespace discobench {
namespace {

std::string record_observation(const Facts& facts) {
  v1::RecordedObservation record;
  *record.mutable_point() = facts.point;
  record.mutable_hosts()->Assign(facts.hosts.begin(), facts.hosts.end());
  *record.mutable_observation() = facts.seen;
  return to_json(record) + "\n";
}

}  // namespace

Runner::Runner(const ResolvedCampaign& campaign, const Lab& lab, const RunOptions& options, Monitor& monitor,
               std::function<void()> tick)
    : campaign_(campaign),
      hosts_(campaign.record.hosts().begin(), campaign.record.hosts().end()),
      lab_(lab),
      options_(options),
      monitor_(monitor),
      tick_(std::move(tick)) {}

Verdict Runner::attempt(v1::Run run) {
  const auto began = Clock::now();
  run.set_started_unix_s(unix_time());
  monitor_.begin_run(run);
  const v1::Settings& settings = campaign_.point(run.point()).settings();
  const Plan plan = campaign_.setup(run.point()).plan(settings, hosts_);
  v1::Observation seen = conduct(lab_, host_plans(run, plan), course_of(run, plan), monitor_, tick_);
  run.set_wall_time_s(Seconds(Clock::now() - began).count());
  const Facts facts{campaign_.point(run.point()), hosts_, plan, seen};
  if (!options_.observations.empty()) {
    replace_file(options_.observations / fmt::format("run{}-attempt{}.json", run.id(), run.attempt()),
                 record_observation(facts));
  }
  Verdict verdict = judge(run, facts);
  if (verdict.run.status() == v1::STATUS_INCOMPLETE) {
    // That the agents still answer does not show that DDS had its network.
    seen.set_lab_failure(lab_.network_fault(settings));
    if (!seen.lab_failure().empty()) {
      return judge(std::move(run), facts);
    }
  }
  return verdict;
}

Course Runner::course_of(const v1::Run& run, const Plan& plan) const {
  // Long enough for the initial announcements and the first heartbeats of both libraries to be over.
  constexpr double pause_seconds = 1.5;
  const v1::Settings& settings = campaign_.point(run.point()).settings();
  Course course{.timeout = plan.spread + to_duration(settings.timeout()),
                .host_timeout = options_.host_timeout,
                .pause = to_duration(pause_seconds * slowdown_of(settings)),
                .idle = to_duration(settings.idle() * slowdown_of(settings))};
  course.wants_longer_look = [this, &plan,
                              &point = campaign_.point(run.point())](const v1::Observation& seen) {
    return may_be_a_burst({point, hosts_, plan, seen});
  };
  if (settings.late_joiners() > 0) {
    course.joiners_timeout = plan.joiners_spread + to_duration(settings.timeout());
  }
  if (!options_.captures.empty()) {
    std::filesystem::create_directories(options_.captures);
    const auto file_of = [this, id = run.id(), attempt = run.attempt()](std::size_t host) {
      return options_.captures /
             fmt::format("run{}-attempt{}-{}.pcap", id, attempt, replace_all(hosts_[host].name(), "/", "_"));
    };
    for (std::size_t host = 0; host < plan.hosts; ++host) {
      std::filesystem::remove(file_of(host));  // Left by a manager that was killed during this attempt
    }
    course.keep_capture = [file_of](std::size_t host, const std::string& piece) {
      append_to_file(file_of(host), piece);
    };
  }
  return course;
}

std::vector<v1::HostPlan> Runner::host_plans(const v1::Run& run, const Plan& plan) {
  const v1::Settings& settings = campaign_.point(run.point()).settings();
  const PointSetup& setup = campaign_.setup(run.point());
  v1::HostPlan common;
  common.set_label(fmt::format("run {}, attempt {}", run.id(), run.attempt()));
  common.set_testapp(settings.middleware());
  *common.mutable_configuration() = *setup.configuration;
  common.set_transport(settings.transport());
  if (is_exchange(settings.test())) {
    *common.mutable_configuration()->mutable_exchange() = exchange_of(settings);
  }
  common.set_capture(!options_.captures.empty());
  common.mutable_conditions()->set_slowdown(slowdown_of(settings));
  common.mutable_conditions()->set_loss_percent(settings.loss());
  common.mutable_conditions()->set_loss_seed(std::uint64_t{settings.seed()} << 32U | run.id());
  common.mutable_domains()->Assign(plan.domains.begin(), plan.domains.end());
  std::vector<v1::HostPlan> plans;
  for (const std::uint32_t niceness : niceness_of(plan, hosts_)) {
    plans.emplace_back(common).set_niceness(niceness);
  }
  for (const PlannedParticipant& planned : plan.participants) {
    v1::HostPlan& host = plans[planned.host];
    *host.add_participants() = planned.participant;
    if (setup.security->governance || setup.security->protection != v1::PROTECTION_NONE) {
      tick_();  // Thousands of RSA keys take minutes
      const std::uint32_t index = planned.participant.index();
      (*host.mutable_credentials())[index] = issuer_.credentials(*setup.security, settings.identity(), index);
    }
    if (settings.transport() == v1::TRANSPORT_TLS && !setup.security->governance) {
      (*host.mutable_credentials())[planned.participant.index()] = issuer_.tls_credentials();
    }
  }
  return plans;
}

}  // namespace discobench
