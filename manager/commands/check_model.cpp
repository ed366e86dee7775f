// Runs some cases on hosts that each have one real core, and on a model of those, and prints the difference.
#include <cmath>
#include <csignal>

#include "common/program/machine.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/lab_options.hpp"
#include "manager/points/fit.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "manager/run/attempt.hpp"
#include "manager/terminal/layout.hpp"
#include "monitor/results/summary.hpp"

namespace discobench::check_model_command {
namespace {

constexpr unsigned hosts = 2;
constexpr const char* usual_cases = R"(
repetitions: 5
cases:
  - {middleware: [fastdds, cyclonedds], participants: 30}
  - {middleware: fastdds, participants: 30, discovery: server}
  - {middleware: cyclonedds, participants: 12, security: secure-discovery}
)";

struct Options {
  std::string campaign;
  std::vector<std::string> sets;
  double slowdown = 4;
  LabOptions lab{.lab = "local:" + std::to_string(hosts)};
};

/// One of the two labs, and what it has measured.
class Side {
 public:
  Side(const std::vector<PointRequest>& requests, LabOptions options) {
    fit_lab_to_points(options, requests);
    lab_ = open_lab(options);
    campaign = resolve_campaign(requests, describe_hosts(*lab_),
                                [&](const auto& testapp, const auto& configuration) {
                                  return lab_->agents.front().resolve(testapp, configuration);
                                });
    check_fit(campaign);
    monitor_.emplace(folder_.path(), campaign.record);
  }

  void run(std::uint32_t point, std::uint32_t repetition) {
    constexpr std::uint32_t max_tries = 3;
    v1::Run run;
    run.set_id(++runs_);
    run.set_point(point);
    run.set_repetition(repetition);
    if (const v1::Settings& settings = campaign.point(point).settings(); is_modelled(settings)) {
      run.set_slowdown(settings.slowdown());
    }
    for (run.set_attempt(1);; run.set_attempt(run.attempt() + 1)) {
      const Verdict verdict = attempt_run(
          {campaign, *lab_, *monitor_, LabOptions().host_timeout, {}, {}, check_interrupt}, issuer_, run);
      if (verdict.run.status() != v1::STATUS_INVALID) {
        return learn(verdict);
      }
      if (run.attempt() == max_tries) {
        throw failure("a run was invalid each time: " + verdict.run.reason(),
                      "stop other programs, or raise --slowdown");
      }
      lab_->recover([](std::size_t /*host*/) {});
    }
  }

  ResolvedCampaign campaign;
  // By point, for each complete run.
  std::map<std::uint32_t, std::vector<double>> times;
  std::map<std::uint32_t, std::vector<double>> datagrams;
  bool disturbed = false;

 private:
  void learn(const Verdict& verdict) {
    disturbed = disturbed || is_disturbed(verdict.run);
    if (verdict.run.status() == v1::STATUS_COMPLETE) {
      times[verdict.run.point()].push_back(verdict.run.metrics().at("discovery_time_s").max());
      double& sent = datagrams[verdict.run.point()].emplace_back();
      for (const v1::ParticipantResult& one : verdict.participants) {
        sent += one.packets_sent_total();
      }
    }
  }

  std::unique_ptr<Lab> lab_;
  TemporaryFolder folder_;
  std::optional<Monitor> monitor_;
  Issuer issuer_;
  std::uint32_t runs_ = 0;
};

void add_comparison(Table& table, const char* title, const ColumnType& type, const std::vector<double>& real,
                    const std::vector<double>& modelled) {
  const auto with_range = [&](const std::vector<double>& figures) {
    if (figures.empty()) {
      return Cell();
    }
    const auto [least, most] = std::ranges::minmax(figures);
    const double middle = median(figures);
    return Cell(middle, fmt::format("{} ({:.0f}%)", type.format(middle), 100 * (most - least) / middle));
  };
  const bool both = !real.empty() && !modelled.empty();
  const double error = both ? 100 * ((median(modelled) / median(real)) - 1) : 0;
  table.add(title, type, with_range(real))
      .add("modelled", type, with_range(modelled))
      .add("error", as::percent, only_if(both, {error, fmt::format("{:+.0f}%", error)}));
}

std::string describe_errors(Side& real, Side& modelled) {
  Table table;
  for (const v1::Point& point : real.campaign.record.points()) {
    const std::uint32_t id = point.id();
    const std::string name = describe(point.settings(), axes_of(real.campaign.record));
    table.row()
        .add("case", as::text, name.empty() ? "all" : name)
        .add("complete", as::text,
             point.skipped().empty() ? fmt::format("{}, {}", real.times[id].size(), modelled.times[id].size())
                                     : "skipped");
    add_comparison(table, "real time", as::seconds, real.times[id], modelled.times[id]);
    add_comparison(table, "real datagrams", as::figure, real.datagrams[id], modelled.datagrams[id]);
  }
  return lay_out(table) +
         "\nThe last participant's time, and the datagrams of all: medians of the complete runs, with their "
         "range in brackets.\nAn error that is small beside those ranges may be chance.\n";
}

ExitStatus check(Options& options) {
  log_to_stderr("info");
  if (read_cpu_ticks().cores.size() < hosts) {
    throw bad_input("the real runs need 2 cores, and this process may use 1", "run it on a larger machine");
  }
  const std::string text = options.campaign.empty() ? usual_cases : read_user_file(options.campaign);
  const std::string name = options.campaign.empty() ? "check-model" : options.campaign;
  const std::vector<PointRequest> requests = expand_campaign(text, name, options.sets);
  for (const PointRequest& request : requests) {
    if (is_emulated(request.settings) || is_exchange(request.settings.test()) || request.goals->search) {
      throw bad_input({name}, "the cases must be discovery runs that can be made for real",
                      "leave out `test`, `search`, `slowdown` and `host_cores`");
    }
  }
  std::vector<PointRequest> to_model = requests;
  for (PointRequest& request : to_model) {
    request.settings.set_host_cores(1);
    request.settings.set_core_speed(1);
    request.settings.set_slowdown(options.slowdown);
    request.origins["host_cores"] = {"check-model"};
  }
  catch_interrupts();
  std::signal(SIGPIPE, SIG_IGN);
  Side modelled(to_model, options.lab);
  options.lab.pin_hosts = true;
  Side real(requests, options.lab);
  const auto& points = real.campaign.record.points();
  const std::uint32_t rounds =
      std::ranges::max(points, {}, [](const v1::Point& point) { return point.settings().repetitions(); })
          .settings()
          .repetitions();
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    spdlog::info("[{}/{}] 2 hosts with a real core each, and their model at a slowdown of {}", round, rounds,
                 format_number(options.slowdown));
    for (const v1::Point& point : points) {
      if (point.skipped().empty() && round <= point.settings().repetitions()) {
        real.run(point.id(), round);
        modelled.run(point.id(), round);
      }
    }
  }
  if (real.disturbed || modelled.disturbed) {
    spdlog::warn("other programs or a CPU quota disturbed some runs: try again on an idle machine");
  }
  print(describe_errors(real, modelled));
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description(
      "Run a few cases both for real and modelled, and print the model's error on this machine");
  command.add_option("CAMPAIGN", options->campaign, "Your own cases, in place of the usual four");
  add_repeatable(command, "--set", options->sets, "KEY=VALUE", "Override a key of the cases");
  command.add_option("--slowdown", options->slowdown, "The model's factor; 4 by default")
      ->check(CLI::Range(1.0, 1000.0));
  return [options] { return check(*options); };
}

const Command registered("check-model", declare);

}  // namespace
}  // namespace discobench::check_model_command
