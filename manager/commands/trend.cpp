#include <deque>

#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/report/page.hpp"
#include "monitor/results/filter.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/view/trend.hpp"

namespace discobench::trend_command {
namespace {

struct Options {
  std::vector<std::string> folders;
  std::vector<std::string> metrics;
  std::vector<std::string> margins;
  std::vector<std::string> conditions;
  std::string format = "text";
  std::string report;
  bool as_given = false;
};

struct Results {
  std::string folder;
  std::vector<v1::Run> runs;
  v1::Campaign campaign;
};

std::deque<Results> read_all(const Options& options) {
  std::deque<Results> all;
  std::set<std::filesystem::path> seen;
  for (const std::string& folder : options.folders) {
    if (options.folders.size() == 1) {
      break;
    }
    const Store store = Store::open(folder);
    if (seen.insert(std::filesystem::canonical(results_folder(folder))).second) {
      all.push_back({folder, store.runs(), store.campaign()});
    }
  }
  if (all.size() < 2) {
    throw bad_input("a trend takes two results or more", "name each one's folder, as results/*");
  }
  if (!options.as_given) {
    std::ranges::stable_sort(all, {}, [](const Results& one) { return one.campaign.started_unix_s(); });
  }
  return all;
}

ExitStatus show_trend(const Options& options) {
  log_to_stderr("info");
  const auto format = choose<std::optional<Format>>(
      "--format", options.format,
      {{"text", std::nullopt}, {"csv", Format::csv}, {"json", Format::json}, {"markdown", Format::markdown}});
  if (!options.report.empty()) {
    check_output_name("--report", options.report, {".html", ".htm"}, "an HTML");
  }
  const std::deque<Results> all = read_all(options);
  std::vector<NamedSide> results;
  for (const Results& one : all) {
    std::string name = name_of_results(one.campaign, one.folder);
    if (std::ranges::count(all, name, [](const Results& other) { return other.campaign.label(); }) > 1) {
      name += " (" + name_of_results({}, one.folder) + ")";
    }
    Side& side = results.emplace_back(NamedSide{name, Side(one.campaign, one.runs)}).side;
    const Filter filter(options.conditions, one.campaign);
    std::erase_if(side.members, [&](const Side::Member& member) { return !filter.selects(*member.point); });
  }
  const v1::Test test = test_of(all.front().campaign);
  const Trend trend = trend_of(
      results,
      read_criteria(test, options.metrics.empty() ? std::vector{metrics(test).front().name} : options.metrics,
                    options.margins));
  if (trend.tracks.empty()) {
    throw bad_input("no run of these results has that figure", "name another with --metric");
  }
  const v1::View view = view_of(trend, results);
  if (!options.report.empty()) {
    write_report(view, options.report);
  }
  StandardOutput out;
  if (format) {
    export_whole(trend_table(trend, results), *format, out);
  } else {
    out << draw_answer(trend_table(trend, results));
    std::ranges::for_each(view.opening(),
                          [&](const auto& sentence) { out << printable(sentence.text()) << '\n'; });
  }
  out.flush();
  for (const std::string& warning : trend.warnings) {
    spdlog::warn("{}", printable(warning));
  }
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Show a figure across many results, and where it changed");
  command.add_option("DIR", options->folders, "The results folders")->required();
  add_repeatable(command, "--metric", options->metrics, "METRIC",
                 "Show this, in place of the time, the latency or the throughput");
  add_repeatable(command, "--max-regression", options->margins, "[METRIC=]PERCENT",
                 "The change that is still the same; 5% by default");
  add_repeatable(command, "--where", options->conditions, "KEY=VALUE", "Only the points with this value");
  command.add_flag("--as-given", options->as_given,
                   "Keep the folders' order, in place of the order in which they were run");
  command.add_option("--format", options->format, "The table's form")->type_name("text|csv|json|markdown");
  command.add_option("--report", options->report, "Also write a page with its charts")->type_name("FILE");
  return [options] { return show_trend(*options); };
}

const Command registered("trend", declare);

}  // namespace
}  // namespace discobench::trend_command
