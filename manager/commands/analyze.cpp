#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/analysis/captures/campaign.hpp"
#include "monitor/analysis/captures/findings.hpp"
#include "monitor/analysis/captures/tables.hpp"
#include "monitor/analysis/captures/topology.hpp"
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
  bool force = false;
};

std::string name_of(const std::vector<std::string>& captures) {
  return std::filesystem::path(captures.front()).filename().string() +
         (captures.size() > 1 ? fmt::format(" and {} more", captures.size() - 1) : "");
}

std::string draw_summary(const captures::Analysis& analysis, const std::string& name) {
  const v1::View view = capture_overview(analysis, name);
  std::vector<std::string> counts;
  for (const v1::View::Count& count : view.counts()) {
    counts.push_back(fmt::format("{} {}", count.label(), count.count()));
  }
  std::string text = fmt::format("{}: {}\n{}\n", view.name(), view.about(), join(counts, " · "));
  for (const auto& [key, table] : capture_tables(analysis, rows_in_terminal)) {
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

void write_topology(const std::filesystem::path& file, const captures::CapturedTopology& made) {
  replace_file(file, made.json);
  spdlog::info("{} has {} and {}", printable(file.string()), count_of(made.nodes, "node"),
               count_of(made.endpoints, "endpoint"));
  for (const std::string& warning : made.warnings) {
    spdlog::warn("{}", warning);
  }
}

std::filesystem::path first_topology(const Options& options) {
  return options.topology.empty() ? std::filesystem::path(options.campaign).replace_extension(".json")
                                  : std::filesystem::path(options.topology);
}

void write_campaign(const captures::Analysis& analysis, const captures::Selection& selection,
                    const Options& options) {
  const captures::CapturedCampaign made =
      captures::campaign_of(analysis, selection, options.campaign, first_topology(options));
  for (const auto& entry : made.topologies) {
    check_replaceable("--campaign", entry.first, options);
  }
  for (const auto& [file, topology] : made.topologies) {
    write_topology(file, topology);
  }
  replace_file(options.campaign, made.yaml);
  spdlog::info("{} is the campaign", printable(options.campaign));
  for (const std::string& unseen : made.unseen) {
    spdlog::warn("{}", unseen);
  }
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
                                               {"interval", captures::per_interval}});
  const auto format =
      choose<Format>("--format", options.format.empty() ? "csv" : options.format,
                     {{"csv", Format::csv}, {"json", Format::json}, {"markdown", Format::markdown}});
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
  const captures::Capture capture = captures::read_capture(options.captures);
  const captures::Analysis analysis(capture);
  if (options.per.empty() && options.format.empty()) {
    print(draw_summary(analysis, name_of(options.captures)));
  } else {
    StandardOutput out;
    export_whole(table_of(analysis), format, out);
    out.flush();
  }
  for (const std::string& limit : texts_of(captures::limits_of(analysis))) {
    spdlog::warn("{}", limit);
  }
  if (!options.report.empty()) {
    write_report(view_of(analysis, name_of(options.captures), rows_in_report), options.report);
    spdlog::info("the report is {}", printable(options.report));
  }
  if (!options.topology.empty() || !options.campaign.empty()) {
    const captures::Selection selection = captures::select_processes(analysis, options.addresses);
    options.campaign.empty()
        ? write_topology(options.topology, captures::topology_of(analysis, selection.processes))
        : write_campaign(analysis, selection, options);
    for (const std::string& warning : selection.warnings) {
      spdlog::warn("{}", warning);
    }
  }
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Tell what a packet capture shows of a DDS system's discovery");
  command
      .add_option("CAPTURE", options->captures,
                  "pcap or pcapng files, which are read as one; - for standard input")
      ->required();
  command.add_option("--per", options->per, "Print a table, in which a row is this")
      ->type_name("system|participant|topic|endpoint|problem|interval");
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
  command.add_flag("--force", options->force, "Replace those files if they exist");
  return [options] { return analyze(*options); };
}

const Command registered("analyze", declare);

}  // namespace
}  // namespace discobench::analyze_command
