
#include "monitor/export/export.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/export/perftest.hpp"
#include "monitor/export/shape.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/table/markdown.hpp"

namespace discobench::export_command {
namespace {

struct Options {
  std::string folder;
  std::string per = "point";
  std::string format = "csv";
  std::vector<std::string> conditions;
  std::vector<std::string> columns;
  std::string pivot;
  bool all_attempts = false;
  bool best = false;
};

Shape shape_of(const Options& options) {
  const std::string format = fold(options.format);
  Shape shape{.pivot = options.pivot, .readable = format == "text" || format == "readable-markdown"};
  for (const std::string& list : options.columns) {
    for (const std::string& name : split(list, ',')) {
      shape.columns.emplace_back(trim(name));
    }
  }
  if (format == "perftest" && !(shape.columns.empty() && shape.pivot.empty())) {
    throw bad_input({"--format"}, "perftest has its own columns", "leave out --columns and --pivot");
  }
  return shape;
}

/// Warnings that the table has no place for go to standard error.
void write_shaped(const Store& store, const ExportOptions& what, const Shape& shape, Exporter exporter) {
  if (!shape.pivot.empty()) {
    const Table table = shaped(store, what, shape);
    exporter(table);
    if (!table.note.empty()) {
      spdlog::warn("{}", printable(table.note));
    }
  } else if (!shape.columns.empty()) {
    ColumnPicker picker(shape.columns, std::ref(exporter));
    export_table(store, what, std::ref(picker));
    std::ranges::for_each(picker.warnings,
                          [](const std::string& text) { spdlog::warn("{}", printable(text)); });
  } else {
    export_table(store, what, std::ref(exporter));
  }
  exporter.finish();
}

ExitStatus export_results(const Options& options) {
  const Per per = choose<Per>("--per", options.per,
                              {{"point", Per::point},
                               {"run", Per::run},
                               {"host", Per::host},
                               {"participant", Per::participant},
                               {"step", Per::step},
                               {"interval", Per::interval},
                               {"topic", Per::topic},
                               {"series", Per::series},
                               {"threshold", Per::threshold},
                               {"forecast", Per::forecast},
                               {"cure", Per::cure}});
  const auto format = choose<std::optional<Format>>("--format", options.format,
                                                    {{"csv", Format::csv},
                                                     {"json", Format::json},
                                                     {"markdown", Format::markdown},
                                                     {"perftest", std::nullopt},
                                                     {"text", std::nullopt},
                                                     {"readable-markdown", std::nullopt}});
  const Shape shape = shape_of(options);
  log_to_stderr("info");
  const Store store = Store::open(options.folder);
  const v1::Campaign campaign = store.campaign();
  if (options.best && (per != Per::point || test_of(campaign) != v1::TEST_THROUGHPUT)) {
    throw bad_input({"--best"}, "this chooses among the points of a throughput test",
                    per != Per::point ? "use it with --per point" : "leave it out");
  }
  const ExportOptions what{per, options.all_attempts ? Attempts::all : Attempts::last,
                           Filter(options.conditions, campaign), options.best};
  StandardOutput out;
  if (shape.readable) {
    const Table table = shaped(store, what, shape);
    out << (fold(options.format) == "text" ? draw_answer(table) : markdown_of(table));
  } else if (!format) {
    export_perftest(store, what, out);
    // Perftest's layout has no place for warnings.
    for (const PointSummary& summary : selected_points(campaign, store.runs(), what)) {
      for (const std::string& warning : texts_of(summary.warnings)) {
        spdlog::warn("point {}: {}", summary.point->id(), printable(warning));
      }
    }
  } else {
    write_shaped(store, what, shape, Exporter(*format, out));
  }
  out.flush();
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Print stored results as a table");
  command.add_option("DIR", options->folder, "The results folder")->required();
  command.add_option("--per", options->per, "What a row is")
      ->type_name("point|run|host|participant|step|interval|topic|series|threshold|forecast|cure");
  command.add_option("--format", options->format, "The table's form")
      ->type_name("csv|json|markdown|perftest|text|readable-markdown");
  add_repeatable(command, "--columns", options->columns, "A,B", "Only these columns, in this order");
  command.add_option("--pivot", options->pivot, "Put this key's values side by side")->type_name("KEY");
  add_repeatable(command, "--where", options->conditions, "KEY=VALUE", "Only the points with this value");
  command.add_flag("--all-attempts", options->all_attempts,
                   "Also the invalid attempts that were tried again");
  command.add_flag("--best", options->best, "Throughput: only the best point over burst and burst_interval");
  return [options] { return export_results(*options); };
}

const Command registered("export", declare);

}  // namespace
}  // namespace discobench::export_command
