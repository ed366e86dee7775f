#include <fmt/chrono.h>

#include <csignal>

#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/campaign/resume.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/invocation.hpp"
#include "manager/commands/monitoring.hpp"
#include "manager/points/domains.hpp"
#include "manager/points/fit.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "manager/run/campaign_loop.hpp"
#include "manager/terminal/overview.hpp"
#include "manager/terminal/results.hpp"
#include "manager/terminal/status.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/export/junit.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/view/view.hpp"

namespace discobench::run_command {
namespace {

constexpr std::size_t longest_label = 200;

struct Options : Invocation {
  std::string out;
  std::string label;
  std::string junit;
  bool resume = false;
  Monitoring monitoring;
};

/// results/<name>-<time>, with a number after it if that is taken.
std::filesystem::path default_folder(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const std::string stem = fmt::format("results/{:.60}-{:%Y%m%d-%H%M%S}", name, local);
  std::filesystem::path folder = stem;
  for (int number = 2; std::filesystem::exists(folder); ++number) {
    folder = fmt::format("{}-{}", stem, number);
  }
  return folder;
}

ResolvedCampaign resolve_on(const Lab& lab, const std::vector<PointRequest>& requests,
                            const Options& options) {
  const std::vector<v1::Host> hosts = describe_hosts(lab);
  const Resolver resolver = [&](const std::string& testapp, const v1::Configuration& configuration) {
    return lab.agents.front().resolve(testapp, configuration);
  };
  check_largest(requests, hosts, resolver, lab.carries_frames());
  ResolvedCampaign campaign = resolve_campaign(requests, hosts, resolver, lab.carries_frames());
  v1::Campaign& record = campaign.record;
  if (std::ranges::none_of(record.points(), [&](const v1::Point& point) {
        return options.lab.dry_run ? is_planned(point) : point.skipped().empty();
      })) {
    throw bad_input({options.file}, "nothing can be run: " + record.points(0).skipped(),
                    is_planned(record.points(0))
                        ? "or leave `ros_distro` out, to run ROS 2's endpoints on this system's library"
                        : fmt::format("change the combination; docs/notices.md has its keys under `{}`",
                                      codes_cell(skips_of(record.points(0), {}))));
  }
  if (!options.lab.apps.empty() && std::ranges::none_of(record.points(), has_any_app, &v1::Point::settings)) {
    const std::string& first = options.lab.apps.front();
    throw bad_input(
        {"--app"}, "no point of the campaign runs this program",
        "add `--set app=" + printable(first.substr(0, first.find('='))) + "`, or give a group that key");
  }
  options.store_in(record);
  record.set_label(options.label);
  const Goals& goals = *requests.front().goals;
  if (goals.search) {
    *record.mutable_search() = *goals.search;
  }
  record.mutable_thresholds()->Assign(goals.thresholds.begin(), goals.thresholds.end());
  record.set_version(version());
  record.set_method(method_revision);
  record.set_started_unix_s(unix_time());
  record.set_lab(lab.label);
  record.mutable_notices()->Add(lab.warnings.begin(), lab.warnings.end());
  return campaign;
}

void announce(const v1::Campaign& record) {
  std::size_t runs = 0;
  for (const v1::Point& point : record.points()) {
    runs += point.skipped().empty() ? point.settings().repetitions() : 0;
  }
  if (record.has_search()) {
    spdlog::info("{}: a search of {} for discovery within {} s, on {}", record.name(),
                 count_of(record.points_size(), "point"), format_number(record.search().budget_s()),
                 record.lab());
  } else {
    spdlog::info("{}: {} of {} on {}", record.name(), count_of(runs, "run"),
                 count_of(record.points_size(), "point"), record.lab());
  }
  for (const std::string& note : notes_on(record)) {
    spdlog::info("{}", note);
  }
  for (const std::string& warning : warnings_on(record)) {
    spdlog::warn("{}", warning);
  }
}

/// Resuming a campaign that was stopped before it stored anything starts it.
std::unique_ptr<Monitor> open_results(const std::filesystem::path& folder, const v1::Campaign& record,
                                      bool resume) {
  if (!resume || !std::filesystem::exists(folder / results_file)) {
    return std::make_unique<Monitor>(folder, record);
  }
  auto monitor = std::make_unique<Monitor>(folder);
  check_unchanged(monitor->campaign(), record);
  v1::Campaign stored = monitor->campaign();
  for (const v1::Notice& warning : record.notices()) {
    add_notice(stored, warning);
  }
  *stored.mutable_points() = record.points();          // What fits in the lab may have changed
  *stored.mutable_documents() = record.documents();    // The points refer to them by their places
  *stored.mutable_thresholds() = record.thresholds();  // They judge the results, and change none
  stored.set_text(record.text());
  *stored.mutable_sets() = record.sets();
  *stored.mutable_invocation() = record.invocation();
  if (stored.label().empty() && !record.label().empty()) {
    spdlog::info("the runs that the folder has already get the label {} too", quote(record.label()));
    stored.set_label(record.label());
  }
  monitor->update(stored);
  return monitor;
}

ExitStatus status_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const std::vector<Check> checks = check_thresholds(campaign, runs);
  if (std::ranges::any_of(checks, [](const Check& one) { return !one.met() && !one.undecided; })) {
    return ExitStatus::regression;
  }
  if (!campaign.has_search() && std::ranges::count(runs, v1::STATUS_INCOMPLETE, &v1::Run::status) > 0) {
    return ExitStatus::incomplete;
  }
  return std::ranges::any_of(checks, &Check::undecided) ? ExitStatus::inconclusive : ExitStatus::success;
}

ExitStatus execute(const ResolvedCampaign& campaign, Lab& lab, Options& options, const CLI::App& command) {
  const std::filesystem::path folder =
      options.out.empty() ? default_folder(campaign.record.name()) : std::filesystem::path(options.out);
  const std::unique_ptr<Monitor> results = open_results(folder, campaign.record, options.resume);
  Monitor& monitor = *results;
  options.monitoring.attach(monitor, folder);
  announce(campaign.record);
  std::exception_ptr stopped;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception&) {
      stopped = stopped ? stopped : std::current_exception();  // The first fault is the cause
    }
  };
  attempt([&] {
    StatusLine status(monitor);
    run_campaign({campaign, lab, monitor, options.lab.host_timeout,
                  options.capture ? folder / "captures" : "",
                  fold(options.lab.log_level) == "trace" ? folder / "logs" : "",
                  [&] {
                    check_interrupt();
                    status.refresh();
                  },
                  [&](const v1::Run& run) { status.finished(run); }});
  });
  const std::exception_ptr of_the_runs = stopped;
  attempt([&] {
    print(draw_results(recap_of(monitor.store())) + "Results: " + printable(folder.string()) + "\n");
  });
  attempt([&] { monitor.finish(of_the_runs); });
  if (!options.junit.empty()) {
    attempt([&] { write_junit(options.junit, as_suite(monitor.campaign(), monitor.store().runs())); });
  }
  if (const CampaignProgress& progress = monitor.progress(); of_the_runs) {
    attempt([&] {
      print(fmt::format("Done and stored: {} of {}{}. To go on:\n  {}\n", progress.runs_done,
                        monitor.campaign().has_search() ? "about " : "", count_of(progress.runs, "run"),
                        resumption(folder, command)));
    });
  }
  if (stopped) {
    std::rethrow_exception(stopped);
  }
  return status_of(monitor.campaign(), monitor.store().runs());
}

ExitStatus run(Options& options, const CLI::App& command) {
  options.lab.log_level = options.monitoring.log_level();
  log_to_stderr(options.lab.log_level);
  if (options.resume && options.out.empty()) {
    throw bad_input({"--resume"}, "there is no folder to resume",
                    "name the campaign's results with --out, as `run --resume --out DIR`");
  }
  if (options.label.size() > longest_label) {
    throw bad_input({"--label"}, fmt::format("this is longer than {} bytes", longest_label),
                    "name a commit or a release");
  }
  options.label = replace_all(printable(trim(options.label)), "\n", " ");
  DomainChoice domains;
  if (options.resume && std::filesystem::exists(std::filesystem::path(options.out) / results_file)) {
    const v1::Campaign stored = Store::open(options.out).campaign();
    check_resumable(stored, options.label);
    for (const v1::Point& point : stored.points()) {
      if (point.settings().has_domain()) {
        domains.kept[point.id()] = point.settings().domain();
      }
    }
  }
  if (command.count("CAMPAIGN") > 0) {
    options.text = read_user_file(options.file);
  } else if (options.resume) {
    options.recall(options.out, command);
  } else {
    throw bad_input("CAMPAIGN is required", "see discobench run --help");
  }
  std::vector<PointRequest> requests =
      expand_campaign(options.text, options.file, options.sets, !names_real_hosts(options.lab.lab));
  for (PointRequest& request : requests) {
    request.working_folder = options.working_folder;
  }
  if (!options.out.empty() && !options.lab.dry_run && !options.resume) {
    Monitor::check_unused(options.out);
  }
  if (!options.junit.empty() && !options.lab.dry_run) {
    prepare_junit(options.junit);
  }
  fit_lab_to_points(options.lab, requests);
  options.lab.captures = options.capture;
  catch_interrupts();
  std::signal(SIGPIPE, SIG_IGN);  // A reader of our output that goes away must not end the campaign
  const std::unique_ptr<Lab> lab = open_lab(options.lab);
  domains.is_shared = lab->listening.has_value();
  ResolvedCampaign campaign = resolve_on(*lab, requests, options);
  choose_domains(campaign, domains);
  // A search's dry run shows what it skips. A sweep's shows even what does not fit, unless that takes long.
  if (campaign.record.has_search() || !is_quick_to_plan(campaign)) {
    check_fit(campaign);
  }
  if (options.lab.dry_run) {
    announce(campaign.record);
    print(describe_plans(campaign));
  }
  check_fit(campaign);
  check_interrupt();
  if (options.lab.dry_run) {
    return ExitStatus::success;
  }
  if (domains.is_shared) {
    spdlog::info("listening for {}, to learn which domains are in use",
                 format_seconds(Seconds(*lab->listening).count()));
    domains.occupied = lab->occupied_domains();
    choose_domains(campaign, domains);
  }
  lab->domains = campaign.domains;
  for (const v1::Notice& warning : lab->check(campaign.record)) {
    add_notice(campaign.record, warning);
  }
  return execute(campaign, *lab, options, command);
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Run a campaign");
  command.add_option("CAMPAIGN", options->file, "The campaign's YAML file; --resume can do without");
  declare_lab_options(command, options->lab);
  command.add_option("--out", options->out, "The results folder; results/<name>-<time> by default")
      ->type_name("DIR");
  add_repeatable(command, "--set", options->sets, "KEY=VALUE", "Override a key of the campaign");
  command.add_option("--label", options->label, "Name the results, as by a commit or a release")
      ->type_name("TEXT");
  command.add_option("--junit", options->junit, "Also write the points and thresholds as JUnit XML")
      ->type_name("FILE");
  command.add_flag("--resume", options->resume, "Go on with the interrupted campaign in --out");
  command.add_flag("--dry-run", options->lab.dry_run,
                   "Print the runs, their placement, matches and memory, and stop");
  command.add_flag("--capture", options->capture, "Keep a packet capture of each host in each run");
  options->monitoring.declare(command);
  return [options, &command] { return run(*options, command); };
}

const Command registered("run", declare);

}  // namespace
}  // namespace discobench::run_command
