
#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "monitor/analysis/reference.hpp"
#include "monitor/charts/charts.hpp"
#include "monitor/report/page.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/view/view.hpp"

namespace discobench::report_command {
namespace {

struct Options {
  std::string folder;
  std::string out;
  std::optional<std::string> reference;
  std::string credit;
  std::string wide;
  std::string charts;
};

ExitStatus report(const Options& options) {
  const Store store = Store::open(options.folder);
  ViewOptions extras;
  if (options.reference) {
    if (trim(options.credit).empty()) {
      throw bad_input({"--reference"}, "a published table needs its credit",
                      "say whose figures they are with --credit TEXT");
    }
    extras.reference = read_reference(read_user_file(*options.reference, {"--reference"}), *options.reference,
                                      test_of(store.campaign()), options.wide);
    extras.reference->note = printable(trim(options.credit));
  }
  const std::filesystem::path file =
      options.out.empty() ? results_folder(options.folder) / report_file : std::filesystem::path(options.out);
  check_output_name("--out", file, {".html", ".htm"}, "an HTML");
  const v1::View view = view_of(store, extras);
  if (!options.charts.empty()) {
    print(fmt::format("Charts: {} in {}\n", count_of(write_charts(view, options.charts), "file"),
                      printable(options.charts)));
  }
  write_report(view, file);
  print("Report: " + printable(file.string()) + "\n");
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Write the report of stored results");
  command.add_option("DIR", options->folder, "The results folder")->required();
  command.add_option("--out", options->out, "Where to write it; DIR/report.html by default")
      ->type_name("FILE");
  command.add_option("--charts", options->charts, "Also write each chart into this folder, as SVG")
      ->type_name("FOLDER");
  CLI::Option* reference =
      command.add_option("--reference", options->reference, "A published CSV table to lay over the charts")
          ->type_name("FILE");
  command.add_option("--credit", options->credit, "Whose figures those are")
      ->type_name("TEXT")
      ->needs(reference);
  command.add_option("--wide", options->wide, "That table has a column of METRIC for each value of KEY")
      ->type_name("KEY=METRIC")
      ->needs(reference);
  return [options] { return report(*options); };
}

const Command registered("report", declare);

}  // namespace
}  // namespace discobench::report_command
