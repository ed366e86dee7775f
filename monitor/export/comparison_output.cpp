#include "monitor/export/comparison_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/compare/differences.hpp"
#include "monitor/table/markdown.hpp"

namespace discobench {
namespace {

constexpr const char* nothing_paired =
    "No point of the base has a twin in the new results, so nothing was compared.";

std::string point_name(const Comparison& comparison, const Finding& finding) {
  const std::string name = describe(comparison.pairing.shared(finding.pair), comparison.pairing.keys);
  return (name.empty() ? "all points" : name) + clock_remark(finding.pair.base->point->settings());
}

template <typename Format>
std::string interval_text(const std::optional<Interval>& interval, Format format) {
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

std::string sample_text(const Finding& finding, const Finding::Sample& sample) {
  if (!sample.median) {
    return {};
  }
  return std::isinf(*sample.median) ? "stalled" : finding.criterion.type().format(*sample.median);
}

std::string difference_text(const Finding& finding) {
  return interval_text(finding.difference,
                       [&](double x) { return (x > 0 ? "+" : "") + finding.criterion.type().format(x); });
}

std::string ratio_text(const Finding& finding) {
  return interval_text(finding.ratio, [](double x) { return fmt::format("{:.2f}", x); });
}

Value finite(const std::optional<double>& number) {
  return number && std::isfinite(*number) ? Value(*number) : Value{};
}

/// People see all of it in the estimate's column.
void add_interval(Table& table, const std::string& name, const std::optional<Interval>& interval,
                  const std::string& words) {
  table.add(name, as::figure, {interval ? finite(interval->estimate) : Value{}, words})
      .add(for_export(name + "_low"), as::figure, interval ? finite(interval->low) : Value{})
      .add(for_export(name + "_high"), as::figure, interval ? finite(interval->high) : Value{});
}

/// Each row has the unit of its own metric, so its figures come with their words.
void add_finding(Table& table, const Comparison& comparison, const Finding& finding) {
  const v1::Settings settings = comparison.pairing.shared(finding.pair);
  table.row(tone_of(finding.change))
      .add(for_people("point"), as::text, point_name(comparison, finding))
      .add(for_export("base_point"), as::number, finding.pair.base->point->id())
      .add(for_export("new_point"), as::number, finding.pair.next->point->id());
  for (const Field* key : comparison.pairing.keys) {
    table.add(for_export(column_of(key)), as::field(key), value_of(settings, key));
  }
  table.add(for_export("emulated"), as::flag, is_emulated(settings))
      .add(for_export("clock"), as::text, clock_of(settings))
      .add("metric", as::text, finding.criterion.column)
      .add(for_people("runs"), as::text, fmt::format("{}+{}", finding.base.runs, finding.next.runs))
      .add(for_export("base_runs"), as::figure, finding.base.runs)
      .add(for_export("new_runs"), as::figure, finding.next.runs)
      .add("base", as::figure, {finite(finding.base.median), sample_text(finding, finding.base)})
      .add("new", as::figure, {finite(finding.next.median), sample_text(finding, finding.next)});
  add_interval(table, "difference", finding.difference, difference_text(finding));
  add_interval(table, "ratio", finding.ratio, ratio_text(finding));
  table.add(for_export("max_regression_percent"), as::percent, finding.criterion.margin_percent)
      .add("verdict", as::text, word_for(finding.change))
      .add(for_export("note"), as::prose, finding.note)
      .add(for_export("warnings"), as::prose, join(texts_of(comparison.pairing.warnings), "; "))
      .add(for_export("inconclusive"), as::flag, finding.change == Change::inconclusive)
      .add(for_export("warning_codes"), as::text, codes_cell(comparison.pairing.warnings));
}

/// The count of each verdict, or why there is none.
std::string tally_of(const Comparison& comparison) {
  if (comparison.findings.empty()) {
    return comparison.pairing.pairs.empty() ? nothing_paired : "No point measures these metrics.";
  }
  std::vector<std::string> counts;
  for (const Change change :
       {Change::worse, Change::better, Change::same, Change::inconclusive, Change::too_few}) {
    counts.push_back(fmt::format("{} {}", count_with(comparison, change), word_for(change)));
  }
  return join(counts, ", ") + ".";
}

}  // namespace

Table comparison_table(const Comparison& comparison) {
  Table answer{"Did it regress?", tally_of(comparison)};
  if (comparison.findings.empty()) {
    const Side::Member blank{&v1::Point::default_instance()};
    add_finding(answer, comparison, {.pair = {&blank, &blank}});
    answer.rows.clear();
    return answer;
  }
  answer.note = "Medians of the runs, and the median change over all pairs of a base run and a new one.";
  if (count_with(comparison, Change::too_few) < comparison.findings.size()) {
    answer.note += fmt::format(" With {}% confidence, {}.", format_number(100 * (1 - comparison_alpha)),
                               confidence_in(comparison));
  }
  std::map<std::string, std::size_t> reasons;
  for (const Finding& finding : comparison.findings) {
    add_finding(answer, comparison, finding);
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
  answer.note += "\n" + tally_of(comparison);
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
  std::vector<Finding> shown = comparison.findings;
  std::erase_if(shown, [](const Finding& one) { return one.change == Change::same; });
  std::ranges::stable_sort(shown, {}, urgency_of);
  Table answer;
  for (const Finding& finding : shown) {
    add_finding(answer, comparison, finding);
  }
  answer.title = verdict_of(comparison);
  answer.note = fmt::format("Compared: {}.\nAll rows: {}", sides, tally_of(comparison));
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

TestSuite as_suite(const Comparison& comparison, const std::string& name) {
  TestSuite suite{name, {}, join(comparison.warnings, "\n")};
  for (const Finding& finding : comparison.findings) {
    std::string message = word_for(finding.change);
    if (finding.difference) {
      message += fmt::format(": {} to {}, difference {}", sample_text(finding, finding.base),
                             sample_text(finding, finding.next), difference_text(finding));
    }
    message += (finding.ratio ? ", ratio " + ratio_text(finding) : "") +
               (finding.note.empty() ? "" : "; " + finding.note);
    suite.cases.push_back({point_name(comparison, finding), finding.criterion.column, result_of(finding),
                           message, 0, texts_of(warnings_of(finding.pair))});
  }
  if (suite.cases.empty()) {
    suite.cases.push_back({"all points", "pairs", TestCase::Result::error, tally_of(comparison)});
  }
  return suite;
}

}  // namespace discobench
