#include "monitor/export/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/compare/pairing.hpp"

namespace discobench {
namespace {

constexpr const char* nothing_paired =
    "No point of the base has a twin in the new results, so nothing was compared.";

std::string point_name(const Comparison& comparison, const Finding& finding) {
  const std::string name = describe(comparison.pairing.shared(finding.pair), comparison.pairing.keys);
  return (name.empty() ? "all points" : name) + clock_remark(finding.pair.base->point->settings());
}

template <typename Format>
Value interval_text(const std::optional<Interval>& interval, Format format) {
  if (!interval) {
    return {};
  }
  const bool bounded = std::isfinite(interval->high) || (std::isfinite(interval->low) && interval->low != 0);
  return format(interval->estimate) +
         (bounded ? fmt::format(" [{}, {}]", format(interval->low), format(interval->high)) : "");
}

std::size_t count_with(const Comparison& comparison, Change change) {
  return std::ranges::count(comparison.findings, change, &Finding::change);
}

/// What a reader of the summary needs first has the lowest number.
int urgency_of(const Finding& finding) {
  constexpr std::array order{Change::worse, Change::better, Change::too_few, Change::inconclusive};
  return finding.looks_worse ? 1
                             : 2 * static_cast<int>(std::ranges::find(order, finding.change) - order.begin());
}

TestCase::Result result_of(const Finding& finding) {
  switch (finding.change) {
    case Change::worse:
      return TestCase::Result::failure;
    case Change::inconclusive:
      return finding.looks_worse ? TestCase::Result::error : TestCase::Result::skipped;
    case Change::too_few:
      return finding.criterion.added ? TestCase::Result::skipped : TestCase::Result::error;
    default:
      return TestCase::Result::pass;
  }
}

std::string confidence_in(const Comparison& comparison) {
  const std::size_t added =
      std::ranges::count_if(comparison.findings, [](const Finding& one) { return one.criterion.added; });
  const std::size_t usual = comparison.findings.size() - added;
  if (added > 0) {
    return fmt::format(
        "the intervals of the {} usual rows hold at once, and likewise those of the {} for idling, "
        "joiners and servers",
        usual, added);
  }
  return usual == 1 ? "the interval holds" : fmt::format("the intervals of all {} rows hold at once", usual);
}

std::vector<Value> readable_row(const Comparison& comparison, const Finding& finding) {
  const std::string& column = finding.criterion.column;
  v1::Metric unit;
  unit.set_unit(v1::Metric::PERCENT);  // Of the runs that stalled
  unit = finding.criterion.metric == nullptr ? unit : finding.criterion.metric->options;
  const auto sample = [&](const Finding::Sample& one) {
    return !one.median ? Value{} : std::isinf(*one.median) ? "stalled" : format_figure(unit, *one.median);
  };
  return {point_name(comparison, finding),
          column,
          fmt::format("{}+{}", finding.base.runs, finding.next.runs),
          sample(finding.base),
          sample(finding.next),
          interval_text(finding.difference,
                        [&](double x) { return (x > 0 ? "+" : "") + format_figure(unit, x); }),
          interval_text(finding.ratio, [](double x) { return fmt::format("{:.2f}", x); }),
          word_for(finding.change)};
}

Value finite(const std::optional<double>& number) {
  return number && std::isfinite(*number) ? Value(*number) : Value{};
}

}  // namespace

Answer as_answer(const Comparison& comparison) {
  Answer answer{"Did it regress?",
                nothing_paired,
                {"point", "metric", "runs", "base", "new", "difference", "ratio", "verdict"}};
  if (comparison.findings.empty()) {
    answer.note = comparison.pairing.pairs.empty() ? nothing_paired : "No point measures these metrics.";
    return answer;
  }
  answer.note = "Medians of the runs, and the median change over all pairs of a base run and a new one.";
  if (count_with(comparison, Change::too_few) < comparison.findings.size()) {
    answer.note += fmt::format(" With {}% confidence, {}.", format_number(100 * (1 - comparison_alpha)),
                               confidence_in(comparison));
  }
  std::map<std::string, std::size_t> reasons;
  for (const Finding& finding : comparison.findings) {
    answer.rows.push_back(readable_row(comparison, finding));
    if (finding.change == Change::too_few) {
      ++reasons[finding.note];
    }
  }
  for (const auto& [reason, rows] : reasons) {
    answer.note += fmt::format("\nToo few to tell in {}: {}.", count_of(rows, "row"), reason);
  }
  if (count_with(comparison, Change::inconclusive) > 0) {
    answer.note +=
        "\nAn inconclusive row neither shows a change past the margin nor rules one out: it takes more "
        "repetitions.";
  }
  if (const auto doubts = std::ranges::count_if(comparison.findings, &Finding::looks_worse); doubts > 0) {
    answer.note +=
        fmt::format(" In {}, the estimate is a regression past the margin.", count_of(doubts, "row"));
  }
  std::vector<std::string> counts;
  for (const Change change :
       {Change::worse, Change::better, Change::same, Change::inconclusive, Change::too_few}) {
    counts.push_back(fmt::format("{} {}", count_with(comparison, change), word_for(change)));
  }
  answer.note += "\n" + join(counts, ", ") + ".";
  export_comparison(comparison, answer.saved);
  return answer;
}

std::string verdict_of(const Comparison& comparison) {
  const auto count = [&](Change change) { return count_with(comparison, change); };
  const std::string all = count_of(comparison.findings.size(), "figure");
  if (comparison.status() == ExitStatus::regression) {
    return fmt::format("Regression: {} of {} got worse.", count(Change::worse), all);
  }
  if (const auto doubts = std::ranges::count_if(comparison.findings, &Finding::looks_worse); doubts > 0) {
    return fmt::format("Inconclusive: {} of {} may have got worse, and it takes more repetitions to tell.",
                       doubts, all);
  }
  if (comparison.status() == ExitStatus::inconclusive) {
    return comparison.findings.empty()
               ? "No verdict: nothing was compared."
               : fmt::format("No verdict: too few runs for {} of {}.", count(Change::too_few), all);
  }
  const auto open = count(Change::inconclusive) + count(Change::too_few);
  return fmt::format("No regression found in {}{}{}.", all,
                     count(Change::better) > 0 ? fmt::format("; {} got better", count(Change::better)) : "",
                     open > 0 ? fmt::format("; {} would take more repetitions to tell", open) : "");
}

std::string markdown_summary(const Comparison& comparison, const std::string& sides) {
  constexpr std::size_t most_rows = 15;
  constexpr std::size_t most_warnings = 8;
  Answer answer = as_answer(comparison);
  const std::string counts = split(answer.note, '\n').back();
  std::vector<Finding> shown = comparison.findings;
  std::erase_if(shown, [](const Finding& one) { return one.change == Change::same; });
  std::ranges::stable_sort(shown, {}, urgency_of);
  answer.rows.clear();
  for (const Finding& finding : shown) {
    answer.rows.push_back(readable_row(comparison, finding));
  }
  answer.title = verdict_of(comparison);
  answer.note = fmt::format("Compared: {}.\nAll rows: {}", sides, counts);
  if (answer.rows.size() > most_rows) {
    answer.note +=
        fmt::format("\nThe table has {} of the {} that are not the same.", most_rows, answer.rows.size());
    answer.rows.resize(most_rows);
  }
  std::vector<std::string> warnings;
  for (const std::string& warning : comparison.warnings) {
    warnings.push_back("Warning: " + replace_all(printable(warning), "\n", " "));
  }
  answer.note += "\n" + abridged_list(warnings, most_warnings, "\n");
  return markdown_of(answer);
}

void export_comparison(const Comparison& comparison, TableWriter& writer) {
  std::vector<std::string> columns{"base_point", "new_point"};
  for (const Field* key : comparison.pairing.keys) {
    columns.push_back(column_of(key));
  }
  columns.insert(columns.end(),
                 {"emulated", "clock", "metric", "base_runs", "new_runs", "base", "new", "difference",
                  "difference_low", "difference_high", "ratio", "ratio_low", "ratio_high",
                  "max_regression_percent", "verdict", "note", "warnings", "inconclusive"});
  writer.begin(columns);
  const std::string warnings = join(comparison.pairing.warnings, "; ");
  for (const Finding& finding : comparison.findings) {
    std::vector<Value> row{static_cast<double>(finding.pair.base->point->id()),
                           static_cast<double>(finding.pair.next->point->id())};
    const v1::Settings settings = comparison.pairing.shared(finding.pair);
    for (const Field* key : comparison.pairing.keys) {
      row.push_back(value_of(settings, key));
    }
    row.insert(row.end(), {is_emulated(settings), clock_of(settings), finding.criterion.column,
                           static_cast<double>(finding.base.runs), static_cast<double>(finding.next.runs),
                           finite(finding.base.median), finite(finding.next.median)});
    for (const std::optional<Interval>& interval : {finding.difference, finding.ratio}) {
      for (const auto part : {&Interval::estimate, &Interval::low, &Interval::high}) {
        row.push_back(interval ? finite((*interval).*part) : Value{});
      }
    }
    row.insert(row.end(), {finding.criterion.margin_percent, word_for(finding.change), finding.note, warnings,
                           finding.change == Change::inconclusive});
    writer.row(row);
  }
  writer.end();
}

TestSuite as_suite(const Comparison& comparison, const std::string& name) {
  TestSuite suite{name, {}, join(comparison.warnings, "\n")};
  for (const Finding& finding : comparison.findings) {
    const std::vector<Value> row = readable_row(comparison, finding);
    std::string message = word_for(finding.change);
    if (finding.difference) {
      message += fmt::format(": {} to {}, difference {}", to_text(row[3]), to_text(row[4]), to_text(row[5]));
    }
    message += (finding.ratio ? ", ratio " + to_text(row[6]) : "") +
               (finding.note.empty() ? "" : "; " + finding.note);
    suite.cases.push_back({to_text(row[0]), finding.criterion.column, result_of(finding), message, 0,
                           warnings_of(finding.pair)});
  }
  if (suite.cases.empty()) {
    suite.cases.push_back({"all points", "pairs", TestCase::Result::error, as_answer(comparison).note});
  }
  return suite;
}

}  // namespace discobench
