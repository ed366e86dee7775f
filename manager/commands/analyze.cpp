#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/commands/captured_files.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/captures/campaign/campaign.hpp"
#include "monitor/captures/campaign/topology.hpp"
#include "monitor/captures/findings/problems.hpp"
#include "monitor/captures/findings/tables.hpp"
#include "monitor/report/page.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/view/capture.hpp"

namespace discobench::analyze_command {
namespace {

constexpr std::size_t rows_in_terminal = 12;
constexpr std::size_t rows_in_report = 500;

struct Options {
  std::vector<std::string> captures;
  std::string per;
  std::string format;
  std::string report;
  std::string topology;
  std::string campaign;
  std::vector<std::string> addresses;
  std::vector<std::string> fail_on;
  bool force = false;
};

std::string draw_summary(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                         const std::string& name) {
  const v1::View view = capture_overview(analysis, problems, name);
  std::vector<std::string> counts;
  for (const v1::View::Count& count : view.counts()) {
    counts.push_back(fmt::format("{} {}", count.label(), count.count()));
  }
  std::string text = fmt::format("{}: {}\n{}\n", view.name(), view.about(), join(counts, " · "));
  for (const auto& [key, table] : capture_tables(analysis, problems, rows_in_terminal)) {
    text += "\n" + draw_answer(table);
  }
  return text;
}

void check_replaceable(const std::string& flag, const std::filesystem::path& file, const Options& options) {
  if (!options.force && std::filesystem::exists(file)) {
    throw bad_input({flag}, quote(file.string()) + " exists, and may have been edited",
                    "name another file, or replace it with --force");
  }
}

std::filesystem::path first_topology(const Options& options) {
  return options.topology.empty() ? std::filesystem::path(options.campaign).replace_extension(".json")
                                  : std::filesystem::path(options.topology);
}

void write_system(const captures::Analysis& analysis, const Options& options) {
  const captures::Selection selection = captures::select_processes(analysis, options.addresses);
  if (options.campaign.empty()) {
    write_topology(options.topology, captures::topology_of(analysis, selection.processes));
  } else {
    const captures::CapturedCampaign made =
        captures::campaign_of(analysis, selection, options.campaign, first_topology(options));
    for (const auto& entry : made.topologies) {
      check_replaceable("--campaign", entry.first, options);
    }
    write_campaign(options.campaign, made);
  }
  for (const std::string& warning : selection.warnings) {
    spdlog::warn("{}", warning);
  }
}

using Kinds = std::set<captures::ProblemKind>;

Kinds kinds_in(const std::vector<std::string>& lists) {
  std::map<std::string, Kinds> choices;
  for (std::size_t place = 0; place < captures::problem_names.size(); ++place) {
    choices[captures::problem_names[place]] = {static_cast<captures::ProblemKind>(place)};
    choices["any"].insert(static_cast<captures::ProblemKind>(place));
  }
  Kinds kinds;
  for (const std::string& list : lists) {
    for (const std::string& word : split(list, ',')) {
      if (fold(trim(word)) == "crash" || fold(trim(word)) == "expiry") {  // A cause and an event
        throw bad_input({"--fail-on"}, quote(word) + " is no kind of problem", "write expired-lease,silent");
      }
      kinds.merge(choose("--fail-on", std::string(trim(word)), choices));
    }
  }
  return kinds;
}

ExitStatus status_for(const Kinds& failing, const std::vector<captures::Check>& checks) {
  ExitStatus status = ExitStatus::success;
  for (const captures::Check& check : checks) {
    if (failing.contains(check.kind) && check.outcome == captures::Check::Outcome::found) {
      spdlog::error("--fail-on: the capture shows `{}`", captures::name_of(check.kind));
      status = ExitStatus::regression;
    } else if (failing.contains(check.kind) && check.outcome == captures::Check::Outcome::not_shown) {
      spdlog::warn("--fail-on: the capture cannot show `{}`: {}", captures::name_of(check.kind), check.scope);
    }
  }
  return status;
}

ExitStatus analyze(const Options& options) {
  log_to_stderr("info");
  const auto table_of =
      choose<decltype(&captures::per_system)>("--per", options.per.empty() ? "system" : options.per,
                                              {{"system", captures::per_system},
                                               {"participant", captures::per_participant},
                                               {"topic", captures::per_topic},
                                               {"endpoint", captures::per_endpoint},
                                               {"problem", captures::per_problem},
                                               {"check", captures::per_check},
                                               {"event", captures::per_event},
                                               {"interval", captures::per_interval}});
  const auto format =
      choose<Format>("--format", options.format.empty() ? "csv" : options.format,
                     {{"csv", Format::csv}, {"json", Format::json}, {"markdown", Format::markdown}});
  const Kinds failing = kinds_in(options.fail_on);
  if (!options.report.empty()) {
    check_output_name("--report", options.report, {".html", ".htm"}, "an HTML");
  }
  if (!options.topology.empty()) {
    check_output_name("--topology", options.topology, {".json"}, "a JSON");
    check_replaceable("--topology", options.topology, options);
  }
  if (!options.campaign.empty()) {
    check_output_name("--campaign", options.campaign, {".yaml", ".yml"}, "a YAML");
    check_replaceable("--campaign", options.campaign, options);
    if (!options.force && std::filesystem::exists(first_topology(options))) {
      throw bad_input({"--campaign"}, "its topology would replace " + quote(first_topology(options).string()),
                      "name another file with --topology, or replace it with --force");
    }
  } else if (options.topology.empty() && !options.addresses.empty()) {
    throw bad_input({"--from"}, "it chooses the participants of a file to write",
                    "add --campaign or --topology");
  }
  const captures::Capture capture(options.captures);
  const captures::Analysis analysis(capture);
  const std::vector<captures::Problem> problems = captures::problems_in(analysis);
  if (options.per.empty() && options.format.empty()) {
    print(draw_summary(analysis, problems, name_of_files(options.captures)));
  } else {
    StandardOutput out;
    export_whole(table_of(analysis), format, out);
    out.flush();
  }
  for (const std::string& limit : texts_of(captures::limits_of(analysis))) {
    spdlog::warn("{}", limit);
  }
  if (!options.report.empty()) {
    write_report(view_of(analysis, problems, name_of_files(options.captures), rows_in_report),
                 options.report);
    spdlog::info("the report is {}", printable(options.report));
  }
  if (!options.topology.empty() || !options.campaign.empty()) {
    write_system(analysis, options);
  }
  return status_for(failing, captures::checks_of(analysis, problems));
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Tell what a packet capture shows of a DDS system's discovery");
  command
      .add_option("CAPTURE", options->captures,
                  "pcap or pcapng files, which are read as one; - for standard input")
      ->required();
  command.add_option("--per", options->per, "Print a table, in which a row is this")
      ->type_name("system|participant|topic|endpoint|problem|check|event|interval");
  command.add_option("--format", options->format, "The table's form")->type_name("csv|json|markdown");
  command.add_option("--report", options->report, "Also write a report")->type_name("FILE.html");
  command
      .add_option("--campaign", options->campaign,
                  "Also write a campaign for `run`, with its topology beside it")
      ->type_name("FILE.yaml");
  command.add_option("--topology", options->topology, "Also write the system as a topology for `run`")
      ->type_name("FILE.json");
  command.add_option("--from", options->addresses, "Put only the participants at this address into those")
      ->type_name("ADDRESS")
      ->allow_extra_args(false);
  add_repeatable(command, "--fail-on", options->fail_on, "PROBLEM,...",
                 "Exit with 4 if it shows one of these kinds of problem, or `any`");
  command.add_flag("--force", options->force, "Replace those files if they exist");
  return [options] { return analyze(*options); };
}

const Command registered("analyze", declare);

}  // namespace
}  // namespace discobench::analyze_command
