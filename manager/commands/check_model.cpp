// Runs some cases on hosts that each have one real core and a real queue, and on a model of those, and prints
// the difference.
#include <cmath>
#include <csignal>
#include <sstream>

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
#include "monitor/table/formats.hpp"

namespace discobench::check_model_command {
namespace {

constexpr unsigned hosts = 2;
constexpr const char* usual_cases = R"(
repetitions: 5
cases:
  - {middleware: [fastdds, cyclonedds], participants: 30}
  - {middleware: fastdds, participants: 30, discovery: server}
  - {middleware: cyclonedds, participants: 12, security: secure-discovery}
  - {middleware: [fastdds, cyclonedds], participants: 20, link_rate: 5Mbit}
)";

struct Options {
  std::string campaign;
  std::vector<std::string> sets;
  double slowdown = 0;
  bool only_links = false;
  std::string format = "text";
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
    for (run.set_attempt(1);; run.set_attempt(run.attempt() + 1)) {
      const Verdict verdict = attempt_run(
          {campaign, *lab_, *monitor_, LabOptions().host_timeout, {}, {}, check_interrupt}, issuer_, run);
      if (verdict.run.status() != v1::STATUS_INVALID) {
        return learn(verdict);
      }
      if (run.attempt() == max_tries) {
        throw failure("a run was invalid each time: " + verdict.run.reason(), "stop other programs");
      }
      lab_->recover([](std::size_t /*host*/) {});
    }
  }

  ResolvedCampaign campaign;
  // By point, for each complete run.
  std::map<std::uint32_t, std::vector<double>> times;
  std::map<std::uint32_t, std::vector<double>> datagrams;
  std::map<std::uint32_t, std::vector<double>> bytes;  // On the network
  bool disturbed = false;

 private:
  void learn(const Verdict& verdict) {
    disturbed = disturbed || is_disturbed(verdict.run);
    if (verdict.run.status() == v1::STATUS_COMPLETE) {
      times[verdict.run.point()].push_back(time_of(verdict.run));
      bytes[verdict.run.point()].push_back(verdict.run.metrics().at("network_bytes").max());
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

void add_comparison(Table& table, const std::string& name, const ColumnType& type,
                    const std::vector<double>& real, const std::vector<double>& modelled) {
  const auto with_range = [&](const std::vector<double>& figures) {
    if (figures.empty() || median(figures) == 0) {  // TCP has no datagrams
      return Cell();
    }
    const auto [least, most] = std::ranges::minmax(figures);
    const double middle = median(figures);
    return Cell(middle, fmt::format("{} ({:.0f}%)", type.format(middle), 100 * (most - least) / middle));
  };
  const bool both = !real.empty() && !modelled.empty() && median(real) > 0;
  const double error = both ? 100 * ((median(modelled) / median(real)) - 1) : 0;
  table.add({"real_" + name, "real " + name}, type, with_range(real))
      .add({"modelled_" + name, "modelled"}, type, with_range(modelled))
      .add({name + "_error_percent", "error"}, as::percent,
           only_if(both, {error, fmt::format("{:+.0f}%", error)}));
}

Table errors_of(Side& real, Side& modelled) {
  Table table;
  for (const v1::Point& point : modelled.campaign.record.points()) {
    const std::uint32_t id = point.id();
    const std::string name = describe(real.campaign.point(id).settings(), axes_of(real.campaign.record));
    table.row()
        .add("case", as::text, name.empty() ? "all" : name)
        .add("complete", as::text,
             point.skipped().empty() ? fmt::format("{}, {}", real.times[id].size(), modelled.times[id].size())
                                     : "skipped");
    add_comparison(table, "time", as::seconds, real.times[id], modelled.times[id]);
    add_comparison(table, "datagrams", as::figure, real.datagrams[id], modelled.datagrams[id]);
    add_comparison(table, "bytes", as::bytes, real.bytes[id], modelled.bytes[id]);
    const TimeSpread spread = spread_of_times(point.settings(), modelled.times[id]).value_or(TimeSpread());
    table.add({"modelled_time_low", "modelled time from"}, as::seconds, only_if(spread.is_wide, spread.low_s))
        .add({"modelled_time_high", "to"}, as::seconds, only_if(spread.is_wide, spread.high_s));
  }
  return table;
}

std::vector<PointRequest> on_modelled_cores(std::vector<PointRequest> requests, double slowdown) {
  for (PointRequest& request : requests) {
    request.settings.set_host_cores(1);
    request.settings.set_core_speed(1);
    request.settings.set_slowdown(slowdown);
    request.origins["host_cores"] = {"check-model"};
  }
  return requests;
}

ExitStatus check(Options& options) {
  log_to_stderr("info");
  const auto format = choose<std::optional<Format>>(
      "--format", options.format, {{"text", std::nullopt}, {"csv", Format::csv}, {"json", Format::json}});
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
  catch_interrupts();
  std::signal(SIGPIPE, SIG_IGN);
  Side modelled(options.only_links ? requests : on_modelled_cores(requests, options.slowdown), options.lab);
  options.lab.real_parts = true;
  Side real(requests, options.lab);
  const auto& points = real.campaign.record.points();
  const std::uint32_t rounds =
      std::ranges::max(points, {}, [](const v1::Point& point) { return point.settings().repetitions(); })
          .settings()
          .repetitions();
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    spdlog::info("[{}/{}] 2 hosts with a real core and queue each, and their model", round, rounds);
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
  std::ostringstream out;
  if (format) {
    export_whole(errors_of(real, modelled), *format, out);
  } else {
    out << lay_out(errors_of(real, modelled))
        << "\nThe last participant's time, the datagrams of all, and the bytes on the network: medians of "
           "the "
           "complete runs,\nwith their range in brackets. An error that is small beside those ranges may be "
           "chance.\n";
  }
  print(out.str());
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description(
      "Run a few cases both for real and modelled, and print the model's error on this machine");
  command.add_option("CAMPAIGN", options->campaign, "Your own cases, in place of the usual six");
  add_repeatable(command, "--set", options->sets, "KEY=VALUE", "Override a key of the cases");
  command.add_option("--slowdown", options->slowdown, "Caps the model's pace, as the key does")
      ->check(CLI::Range(1.0, 1000.0));
  command.add_flag("--only-links", options->only_links, "Model the links alone, on the real clock");
  command.add_option("--format", options->format, "The table's form")->type_name("text|csv|json");
  return [options] { return check(*options); };
}

const Command registered("check-model", declare);

}  // namespace
}  // namespace discobench::check_model_command
