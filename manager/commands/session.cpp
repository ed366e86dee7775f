#include "manager/commands/session.hpp"

#include <fmt/chrono.h>

#include <csignal>

#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/campaign/resume.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/overview.hpp"
#include "manager/terminal/results.hpp"
#include "manager/terminal/status.hpp"
#include "monitor/export/junit.hpp"
#include "monitor/view/view.hpp"

namespace discobench {
namespace {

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
  *stored.mutable_forecast() = record.forecast();
  if (record.has_advice()) {
    *stored.mutable_advice() = record.advice();
  }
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

}  // namespace

void Session::declare(CLI::App& command) {
  declare_lab_options(command, lab);
  command.add_option("--out", out, "The results folder; results/<name>-<time> by default")->type_name("DIR");
  add_repeatable(command, "--set", sets, "KEY=VALUE", "Override a key of the campaign");
  command.add_option("--label", label, "Name the results, as by a commit or a release")->type_name("TEXT");
  command.add_option("--junit", junit, "Also write the points and thresholds as JUnit XML")
      ->type_name("FILE");
  command.add_flag("--resume", resume, "Go on with the interrupted campaign in --out");
  command.add_flag("--dry-run", lab.dry_run, "Print what would be run, with its time and memory, and stop");
  command.add_flag("--capture", capture, "Keep a packet capture of each host in each run");
  monitoring.declare(command);
}

void Session::begin(const CLI::App& command) {
  constexpr std::size_t longest_label = 200;
  lab.log_level = monitoring.log_level();
  log_to_stderr(lab.log_level);
  if (resume && out.empty()) {
    throw bad_input(
        {"--resume"}, "there is no folder to resume",
        "name the campaign's results with --out, as `" + command.get_name() + " --resume --out DIR`");
  }
  if (label.size() > longest_label) {
    throw bad_input({"--label"}, fmt::format("this is longer than {} bytes", longest_label),
                    "name a commit or a release");
  }
  label = replace_all(printable(trim(label)), "\n", " ");
  if (resume && std::filesystem::exists(std::filesystem::path(out) / results_file)) {
    stored = Store::open(out).campaign();
    check_resumable(*stored, label);
    for (const v1::Point& point : stored->points()) {
      if (point.settings().has_domain()) {
        domains.kept[point.id()] = point.settings().domain();
      }
    }
  }
  if (command.count("CAMPAIGN") > 0) {
    return;
  }
  if (!resume) {
    throw bad_input("CAMPAIGN is required", "see discobench " + command.get_name() + " --help");
  }
  recall(out, command);
}

std::unique_ptr<Lab> Session::open(const std::vector<PointRequest>& requests) {
  if (!out.empty() && !lab.dry_run && !resume) {
    Monitor::check_unused(out);
  }
  if (!junit.empty() && !lab.dry_run) {
    prepare_junit(junit);
  }
  fit_lab_to_points(lab, requests);
  lab.captures = capture;
  catch_interrupts();
  std::signal(SIGPIPE, SIG_IGN);  // A reader of our output that goes away must not end the campaign
  std::unique_ptr<Lab> opened = open_lab(lab);
  domains.is_shared = opened->listening.has_value();
  return opened;
}

void Session::stamp(v1::Campaign& record, const Lab& opened, const Goals& goals) const {
  if (!lab.apps.empty() && std::ranges::none_of(record.points(), has_any_app, &v1::Point::settings)) {
    const std::string& first = lab.apps.front();
    throw bad_input(
        {"--app"}, "no point of the campaign runs this program",
        "add `--set app=" + printable(first.substr(0, first.find('='))) + "`, or give a group that key");
  }
  store_in(record);
  record.set_label(label);
  if (goals.search) {
    *record.mutable_search() = *goals.search;
  }
  record.mutable_thresholds()->Assign(goals.thresholds.begin(), goals.thresholds.end());
  record.mutable_forecast()->Assign(goals.forecast.begin(), goals.forecast.end());
  record.set_version(version());
  record.set_method(method_revision);
  record.set_started_unix_s(unix_time());
  record.set_lab(opened.label);
  record.mutable_notices()->Add(opened.warnings.begin(), opened.warnings.end());
}

void Session::settle_in(Lab& opened, ResolvedCampaign& campaign) {
  if (domains.is_shared) {
    spdlog::info("listening for {}, to learn which domains are in use",
                 format_seconds(Seconds(*opened.listening).count()));
    domains.occupied = opened.occupied_domains();
    choose_domains(campaign, domains);
  }
  opened.domains = campaign.domains;
  for (const v1::Notice& warning : opened.check(campaign.record)) {
    add_notice(campaign.record, warning);
  }
}

std::filesystem::path Session::folder_for(std::string name) const {
  if (!out.empty()) {
    return out;
  }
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

void Session::announce(const v1::Campaign& record, const std::string& summary) {
  spdlog::info("{}: {}", record.name(), summary);
  spdlog::logger& details = lab.dry_run ? *spdlog::default_logger() : monitoring.details();
  for (const std::string& note : notes_on(record)) {
    details.info("{}", note);
  }
  for (const std::string& warning : warnings_on(record)) {
    details.warn("{}", warning);
  }
  // Nobody should learn of these only after hours.
  const auto foretells_a_stall = [](const v1::Point& point) {
    return std::ranges::count(point.notices(), "stall-expected", &v1::Notice::code) > 0;
  };
  if (const auto stalls = std::ranges::count_if(record.points(), foretells_a_stall);
      stalls > 0 && &details != spdlog::default_logger_raw()) {
    spdlog::warn("expect a stall at {}: --dry-run says why", count_of(stalls, "point"));
  }
}

std::unique_ptr<Monitor> Session::conduct(const ResolvedCampaign& campaign, Lab& opened,
                                          const CLI::App& command, const std::string& summary,
                                          const Work& work) {
  const std::filesystem::path folder = folder_for(campaign.record.name());
  std::unique_ptr<Monitor> results = open_results(folder, campaign.record, resume);
  Monitor& monitor = *results;
  monitoring.attach(monitor, folder);
  announce(campaign.record, summary);
  std::exception_ptr stopped;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception&) {
      stopped = stopped ? stopped : std::current_exception();  // The first fault is the cause
    }
  };
  attempt([&] {
    StatusLine status(monitor, monitoring.details());
    RunContext context{campaign,
                       opened,
                       monitor,
                       lab.host_timeout,
                       capture ? folder / "captures" : "",
                       fold(lab.log_level) == "trace" ? folder / "logs" : "",
                       [&] {
                         check_interrupt();
                         status.refresh();
                       },
                       [&](const v1::Run& run) { status.finished(run); }};
    work(context);
  });
  const std::exception_ptr of_the_runs = stopped;
  attempt([&] {
    print(draw_results(recap_of(monitor.store(), monitoring.is_verbose())) +
          "Results: " + printable(folder.string()) + "\n");
  });
  attempt([&] { monitor.finish(of_the_runs); });
  if (!junit.empty()) {
    attempt([&] { write_junit(junit, as_suite(monitor.campaign(), monitor.store().runs())); });
  }
  if (const CampaignProgress& progress = monitor.progress(); of_the_runs) {
    attempt([&] {
      print(fmt::format("Done and stored: {} of {}{}. To go on:\n  {}\n", progress.runs_done,
                        monitor.campaign().has_search()   ? "about "
                        : monitor.campaign().has_advice() ? "at least "
                                                          : "",
                        count_of(progress.runs, "run"), resumption(folder, command)));
    });
  }
  if (stopped) {
    std::rethrow_exception(stopped);
  }
  return results;
}

}  // namespace discobench
