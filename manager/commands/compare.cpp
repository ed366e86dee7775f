#include <spdlog/spdlog.h>

#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "manager/terminal/results.hpp"
#include "monitor/export/comparison_output.hpp"
#include "monitor/report/page.hpp"
#include "monitor/results/filter.hpp"
#include "monitor/table/card.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/view/words.hpp"

namespace discobench::compare_command {
namespace {

struct Options {
  std::string base;
  std::string next;
  std::string by;
  std::vector<std::string> conditions;
  std::vector<std::string> metrics;
  std::vector<std::string> margins;
  std::string format = "text";
  std::string junit;
  std::string report;
  std::string summary;
  bool repetitions_needed = false;
};

struct Results {
  Store store;
  std::vector<v1::Run> runs = store.runs();
  v1::Campaign campaign = store.campaign();
};

/// Leaves each side the points with its value of --by, and gives the key.
const Field* divide(const std::string& by, Side& base, Side& next) {
  const Origin flag{"--by"};
  const auto equals = by.find('=');
  const std::vector<std::string> texts = split(by.substr(equals + 1), ',');
  if (equals == std::string::npos || texts.size() != 2) {
    throw bad_input(flag, quote(by) + " is not KEY=BASE,NEW",
                    "write it as security=none,authentication-only");
  }
  const std::string name = by.substr(0, equals);
  const std::vector<const Field*> known = keys_in(*base.campaign);
  const auto as_stored =
      std::ranges::find(known, fold(name), [](const Field* one) { return fold(one->name()); });
  const Field* key = as_stored == known.end() ? find_key(name) : *as_stored;
  if (key == nullptr) {
    throw bad_input(flag, "unknown key " + quote(name), suggestion(name, key_names()));
  }
  const auto modelled = [](const v1::Point& point) { return is_modelled(point.settings()); };
  if (key->name() == "slowdown" && std::ranges::none_of(base.campaign->points(), modelled)) {
    throw bad_input(flag, "times on clocks of different speeds cannot be compared",
                    "compare points with the same `slowdown`");
  }
  const Value before = find_value(*base.campaign, key, texts[0], flag.source);
  const Value after = find_value(*next.campaign, key, texts[1], flag.source);
  if (before == after) {
    throw bad_input(flag, "both sides have the same value", "give two different ones");
  }
  std::erase_if(base.members,
                [&](const auto& one) { return value_of(one.point->settings(), key) != before; });
  std::erase_if(next.members, [&](const auto& one) { return value_of(one.point->settings(), key) != after; });
  return key;
}

void select(const std::vector<std::string>& conditions, Side& side) {
  const Filter filter(conditions, *side.campaign);
  std::erase_if(side.members, [&](const Side::Member& one) { return !filter.selects(*one.point); });
}

void check_options(const Options& options) {
  if (options.next.empty() == options.by.empty()) {
    throw bad_input(options.by.empty() ? "there is nothing to compare with"
                                       : "--by divides one folder, and two are given",
                    "give BASE_DIR NEW_DIR, or DIR --by KEY=BASE,NEW");
  }
  if (std::error_code ignored; std::filesystem::equivalent(options.base, options.next, ignored)) {
    throw bad_input("the base and the new results are the same folder",
                    "run the campaign again, into another");
  }
  const std::string type = lower_case(std::filesystem::path(options.report).extension().string());
  if (!options.report.empty() && type != ".html" && type != ".htm") {
    throw bad_input({"--report"}, quote(options.report) + " does not name a web page", "end it in .html");
  }
  if (!options.summary.empty()) {
    check_output_name("--summary", options.summary, {".md", ".markdown"}, "a Markdown");
  }
}

/// `--set` gives every point the same, and `--resume` takes no runs away.
std::size_t most_repetitions(const v1::Campaign& campaign) {
  std::size_t most = 0;
  for (const v1::Point& point : campaign.points()) {
    most = std::max<std::size_t>(most, point.settings().repetitions());
  }
  return most;
}

void print_next_repetitions(const Comparison& comparison, const v1::Campaign& campaign) {
  // More runs bring no point that a side has skipped.
  const bool can_help = std::ranges::none_of(comparison.findings, [](const Finding& one) {
    return one.change == Change::too_few && (one.pair.base->runs.empty() || one.pair.next->runs.empty());
  });
  if (can_help && !campaign.has_search() && comparison.wants_more_runs()) {
    print(std::to_string(std::max(comparison.runs_needed, ((3 * most_repetitions(campaign)) + 1) / 2)) +
          "\n");
  }
}

/// Results like these have the same rows as a comparison of these with themselves.
ExitStatus print_repetitions_needed(const Options& options) {
  const Results results{Store::open(options.base)};
  Side side(results.campaign, results.runs);
  select(options.conditions, side);
  const std::size_t needed =
      compare(side, side, nullptr, read_criteria(test_of(results.campaign), options.metrics, options.margins))
          .runs_needed;
  if (!results.campaign.has_search() && std::ranges::any_of(side.members, [&](const Side::Member& one) {
        return one.point->settings().repetitions() < needed;
      })) {
    print(std::to_string(std::max(needed, most_repetitions(results.campaign))) + "\n");
  }
  return ExitStatus::success;
}

ExitStatus compare_results(const Options& options) {
  check_options(options);
  StandardOutput out;
  const auto format = choose<std::optional<Format>>(
      "--format", options.format,
      {{"text", std::nullopt}, {"csv", Format::csv}, {"json", Format::json}, {"markdown", Format::markdown}});
  const Results first{Store::open(options.base)};
  const auto second = options.next.empty() ? std::nullopt : std::optional(Results{Store::open(options.next)});
  Side base(first.campaign, first.runs);
  Side next = second ? Side(second->campaign, second->runs) : base;
  const Field* by = second ? nullptr : divide(options.by, base, next);
  select(options.conditions, base);
  select(options.conditions, next);
  const Comparison comparison =
      compare(base, next, by, read_criteria(test_of(first.campaign), options.metrics, options.margins));
  if (options.repetitions_needed) {
    print_next_repetitions(comparison, first.campaign);
    return ExitStatus::success;
  }
  if (!options.junit.empty()) {
    prepare_junit(options.junit);
    write_junit(options.junit, as_suite(comparison, next.campaign->name()));
  }

  const std::string sides =
      second ? name_of_results(second->campaign, options.next) + " with the base " +
                   name_of_results(first.campaign, options.base)
             : printable(options.by) + " in " + name_of_results(first.campaign, options.base);
  if (!options.summary.empty()) {
    replace_file(options.summary, markdown_summary(comparison, sides));
  }
  const Table table = comparison_table(comparison);
  if (!options.report.empty()) {
    Table answer = table;
    answer.note = "Compared: " + sides + ". " + answer.note;
    for (const std::string& warning : comparison.warnings) {
      answer.note += "\nWarning: " + warning;
    }
    v1::View view = view_of(second ? second->store : first.store);
    *view.add_first_answers() = card_of("comparison", answer);
    view.clear_opening();
    const ExitStatus status = comparison.status();
    say(view, verdict_of(comparison),
        status == ExitStatus::regression ? Tone::bad
        : status == ExitStatus::success  ? Tone::good
                                         : Tone::warn);
    write_report(view, options.report);
  }

  if (format) {
    export_whole(table, *format, out);
  } else {
    out << draw_answer(table);
  }
  out.flush();
  for (const std::string& warning : comparison.warnings) {
    spdlog::warn("{}", printable(warning));
  }
  if (format && comparison.findings.empty()) {
    spdlog::warn("{}", table.note);
  }
  return comparison.status();
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Tell whether results are better or worse than others");
  command.add_option("BASE_DIR", options->base, "The results to compare with")->required();
  CLI::Option* next = command.add_option("NEW_DIR", options->next, "The results to judge");
  command.add_option("--by", options->by, "Compare two values of one key, within BASE_DIR")
      ->type_name("KEY=BASE,NEW");
  add_repeatable(command, "--max-regression", options->margins, "[METRIC=]PERCENT",
                 "The change that is still the same; 5% by default");
  add_repeatable(command, "--metric", options->metrics, "METRIC",
                 "Compare this, in place of time, bytes, memory and stalls");
  add_repeatable(command, "--where", options->conditions, "KEY=VALUE", "Only the points with this value");
  command.add_option("--format", options->format, "The table's form")->type_name("text|csv|json|markdown");
  command.add_option("--junit", options->junit, "Also write the verdicts as JUnit XML")->type_name("FILE");
  command.add_option("--report", options->report, "Also write the new results' report, with the comparison")
      ->type_name("FILE");
  command.add_option("--summary", options->summary, "Also write a short verdict, for a pull request")
      ->type_name("FILE.md");
  command
      .add_flag("--repetitions-needed", options->repetitions_needed,
                "Only print the repetitions that a verdict takes, if the sweep in BASE_DIR has fewer")
      ->excludes(next);
  return [options] {
    log_to_stderr("info");
    return options->repetitions_needed && options->by.empty() ? print_repetitions_needed(*options)
                                                              : compare_results(*options);
  };
}

const Command registered("compare", declare);

}  // namespace
}  // namespace discobench::compare_command
