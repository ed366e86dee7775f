#include "manager/run/attempt.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "common/figures/figures.hpp"
#include "common/file.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/host_plans.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/model.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/captures.hpp"
#include "manager/run/driver.hpp"
#include "manager/run/lab_clock.hpp"
#include "manager/run/launched.hpp"
#include "manager/verdict/load.hpp"
#include "manager/verdict/verdict.hpp"

namespace discobench {
namespace {

/// The clocks, a stream to each agent, and the monitor.
class LabSurroundings final : public Surroundings {
 public:
  LabSurroundings(const RunContext& context, const Facts& facts, v1::Network network, CaptureFiles& captures)
      : context_(context),
        facts_(facts),
        captures_(captures),
        network_(
            open_network(context.lab, std::move(network), std::bind_front(&LabSurroundings::send, this))) {
    for (std::size_t host = 0; host < facts.plan.hosts; ++host) {
      streams_.push_back(context.lab.agents[host].open_run([this, host](v1::Event event) {
        const auto arrived = Clock::now();
        const std::lock_guard lock(mutex_);
        arrivals_.push_back({host, arrived, std::move(event)});
        filled_.notify_one();
      }));
    }
  }

  Clock::time_point now() override { return Clock::now(); }
  std::optional<Clock::time_point> lab_time() override {
    return clock_ ? std::optional(clock_->now()) : std::nullopt;
  }

  void let_run(Clock::time_point until) override {
    if (clock_) {
      clock_->let_run(until, context_.host_timeout);
    }
  }

  void send(std::size_t host, v1::Command command) override {
    if (clock_) {
      clock_->note_command(command);
    }
    streams_[host]->send(std::move(command));
  }

  void enter(v1::Stage stage, Clock::time_point since) override {
    context_.monitor.enter(stage, expected(since));
    if (stage == v1::STAGE_MEASURING && !measured_) {
      measured_ = {expected(since), since};
    }
  }
  void mark(const std::string& label, Clock::time_point from, Clock::time_point timed) override {
    context_.monitor.begin_step(label, expected(from), expected(timed));
  }
  void expect_by(Clock::time_point deadline) override {
    if (!clock_) {
      context_.monitor.board()->expect_by(deadline);
    }
  }
  bool wants_longer_look(const v1::Observation& seen) override {
    return may_be_a_burst({facts_.point, facts_.hosts, facts_.plan, seen});
  }

  RunNetwork& network() override { return *network_; }

  std::string open_lab() override {
    v1::LabRequest request;
    *request.mutable_open() = model_of(facts_.settings());
    request.mutable_open()->set_logs_steps(!context_.captures.empty());
    if (facts_.plan.wiring) {
      *request.mutable_open()->mutable_wiring() = *facts_.plan.wiring;
    }
    const std::string page = context_.lab.ask(request).page();
    if (is_modelled(facts_.settings())) {
      clock_.emplace(page);
    }
    return clock_ || has_links(facts_.settings()) ? page : "";
  }

  void apply_model() override {
    v1::LabRequest request;
    request.mutable_meter();
    context_.lab.ask(request);
  }

  v1::ModelReport lift_model() override {
    v1::LabRequest request;
    request.mutable_lift();
    return context_.lab.ask(request).model();
  }

  std::deque<Arrival> receive(Clock::time_point deadline) override {
    if (clock_ && measured_ && clock_->now() > measured_->second && Clock::now() > measured_->first) {
      context_.monitor.set_slowdown(Seconds(Clock::now() - measured_->first) /
                                    (clock_->now() - measured_->second));
    }
    context_.tick();
    std::unique_lock lock(mutex_);
    filled_.wait_until(lock, deadline, [&] { return !arrivals_.empty(); });
    std::deque<Arrival> taken = std::exchange(arrivals_, {});
    lock.unlock();
    for (const Arrival& arrival : taken) {
      if (clock_) {
        clock_->note_event(arrival.event);
      }
      context_.monitor.observe(arrival.host, arrival.event);
      if (arrival.event.has_capture() && !context_.captures.empty()) {
        captures_.add(arrival.host, arrival.event.capture());
      }
    }
    return taken;
  }

 private:
  /// The real instant of one of the run's, at its pace so far.
  [[nodiscard]] Clock::time_point expected(Clock::time_point instant) const {
    return clock_ ? Clock::now() + to_duration(context_.monitor.live_run().slowdown *
                                               Seconds(instant - clock_->now()).count())
                  : instant;
  }

  const RunContext& context_;
  const Facts& facts_;
  CaptureFiles& captures_;
  std::unique_ptr<RunNetwork> network_;
  std::optional<LabClock> clock_;
  std::optional<std::pair<Clock::time_point, Clock::time_point>> measured_;  // Since: real, and on that clock
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Arrival> arrivals_;
  std::vector<std::unique_ptr<RunStream>> streams_;  // Last: they write to the rest until they are destroyed
};

/// None unless the campaign is captured.
std::vector<std::filesystem::path> capture_paths(const RunContext& context, const Facts& facts,
                                                 const std::string& file_stem) {
  std::vector<std::filesystem::path> paths;
  for (std::size_t host = 0; host < facts.plan.hosts && !context.captures.empty(); ++host) {
    paths.push_back(context.captures /
                    (file_stem + "-" + replace_all(facts.hosts[host].name(), "/", "_") + ".pcap"));
  }
  return paths;
}

std::vector<v1::HostPlan> host_plans(const RunContext& context, Issuer& issuer, const v1::Run& run,
                                     const Facts& facts) {
  const v1::Settings& settings = facts.settings();
  const PointSetup& setup = context.campaign.setup(run.point());
  v1::HostPlan common;
  common.set_label(fmt::format("run {}, attempt {}", run.id(), run.attempt()));
  for (const GroupSetup& group : setup.groups) {
    v1::Program& program = *common.add_programs();
    program.set_testapp(group.resolved->middleware);
    *program.mutable_configuration() = group.resolved->configuration;
    if (program.configuration().has_exchange()) {
      *program.mutable_configuration()->mutable_exchange() = exchange_of(settings);
    }
  }
  const Resolved& servers = *(setup.servers ? setup.servers : setup.groups.front().resolved);
  v1::Program& of_servers = *common.add_programs();
  of_servers.set_testapp(servers.middleware);
  *of_servers.mutable_configuration() = servers.configuration;
  common.set_takes_accounts(!is_exchange(settings.test()));
  common.set_transport(settings.transport());
  common.set_capture(!context.captures.empty());
  common.set_slowdown(slowdown_of(settings).factor());
  common.set_tells_ports(facts.plan.network.loss() > 0 && context.lab.carries_frames());

  std::vector<v1::HostPlan> plans = share_out(facts.plan, facts.hosts, common);
  const std::vector<std::uint32_t> niceness =
      niceness_of(facts.plan, facts.hosts, has_links(settings) && !is_modelled(settings));
  for (std::size_t host = 0; host < plans.size(); ++host) {
    plans[host].set_niceness(niceness[host]);
    for (const v1::Process& process : plans[host].processes()) {
      const std::uint32_t index = process.participants(0).index();
      if (process.has_predecessor()) {
        continue;  // It takes over that one's folder
      }
      if (settings.transport() == v1::TRANSPORT_TLS && !setup.security->governance) {
        (*plans[host].mutable_credentials())[index] = issuer.tls_credentials();
      } else if (setup.security->governance || setup.security->protection != v1::PROTECTION_NONE) {
        context.tick();  // Thousands of RSA keys take minutes
        (*plans[host].mutable_credentials())[index] =
            issuer.credentials(*setup.security, settings.identity(), index);
      }
    }
  }
  return plans;
}

std::string record_observation(const Facts& facts) {
  v1::RecordedObservation record;
  *record.mutable_point() = facts.point;
  record.mutable_hosts()->Assign(facts.hosts.begin(), facts.hosts.end());
  *record.mutable_observation() = facts.seen;
  return to_json(record) + "\n";
}

}  // namespace

Verdict attempt_run(const RunContext& context, Issuer& issuer, v1::Run run) {
  const auto began = Clock::now();
  run.set_started_unix_s(unix_time());
  context.monitor.begin_run(run);
  const v1::Point& point = context.campaign.point(run.point());
  std::vector hosts(context.campaign.record.hosts().begin(), context.campaign.record.hosts().end());
  context.lab.update_addresses(hosts);
  Plan plan = context.campaign.setup(run.point()).plan(point.settings(), hosts);
  v1::Observation seen;
  const Facts facts{point, hosts, plan, seen};
  std::vector<v1::HostPlan> plans = host_plans(context, issuer, run, facts);
  const std::string file_stem = fmt::format("run{}-attempt{}", run.id(), run.attempt());
  CaptureFiles captures(capture_paths(context, facts, file_stem));
  v1::Network network = plan.network;
  network.set_seed(std::uint64_t{point.settings().seed()} << 32U | run.id());
  seen = drive(*std::make_unique<LabSurroundings>(context, facts, std::move(network), captures), plan.phases,
               plans, hosts, context.host_timeout);
  run.set_wall_time_s(Seconds(Clock::now() - began).count());
  captures.write(seen.model(), slowdown_of(point.settings()).factor());
  if (seen.has_model()) {
    seen.mutable_model()->clear_step_wall_ns();
    seen.mutable_model()->clear_step_model_ns();
  }
  if (const std::uint32_t launched = add_launched(plan, plans, seen);
      is_launcher(point.settings()) && launched > 0) {
    run.set_participants_launched(launched);
  }
  add_figures(plans, seen);
  if (!context.observations.empty()) {
    replace_file(context.observations / (file_stem + ".json"), record_observation(facts));
  }
  Verdict verdict = judge(run, facts);
  // That the agents still answer does not show that DDS had its network.
  const std::string fault =
      verdict.run.status() == v1::STATUS_INCOMPLETE ? context.lab.network_fault(point.settings()) : "";
  if (fault.empty()) {
    return verdict;
  }
  seen.mutable_lab_fault()->set_cause(fault);
  return judge(std::move(run), facts);
}

}  // namespace discobench
