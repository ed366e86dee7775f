#include "monitor/export/junit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/thresholds.hpp"

namespace discobench {
namespace {

using Result = TestCase::Result;

/// XML has no way to write control characters, nor these two.
std::string writable(const std::string& text) {
  return replace_all(replace_all(printable(text), "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
}

void set(pugi::xml_attribute attribute, const std::string& text) {
  attribute = writable(text).c_str();
}

TestCase case_of(const v1::Campaign& campaign, const PointSummary& summary) {
  const v1::Point& point = *summary.point;
  TestCase one{describe(point.settings(), axes_of(campaign)), "completes", Result::pass,
               fmt::format("{} of {} complete", summary.runs_complete, count_of(summary.runs, "run"))};
  if (summary.runs_complete < summary.runs) {
    one.result = Result::failure;
  } else if (summary.skipped()) {
    one.result = Result::skipped;
  } else if (summary.runs < point.settings().repetitions()) {
    one.result = Result::error;
    one.message += fmt::format(", and {} were planned", point.settings().repetitions());
  }
  one.message += summary.reason.empty() ? "" : ": " + summary.reason;
  one.warnings = texts_of(summary.warnings);
  return one;
}

TestCase case_of(const Series& series, const Limit& limit) {
  std::vector<std::string> parts = limit.remarks;
  if (limit.smallest_failing) {
    parts.insert(parts.begin(), fmt::format("fails at {}", limit.smallest_failing->size));
  }
  if (limit.holds_up_to) {
    parts.insert(parts.begin(), fmt::format("holds up to {}", limit.holds_up_to->size));
  }
  return {series.title(), "search",
          !limit.finished          ? Result::error
          : limit.sizes_tried == 0 ? Result::skipped
                                   : Result::pass,
          join(parts, "; ")};
}

void add_counts(pugi::xml_node element, const TestSuite& suite) {
  double time_s = 0;
  for (const TestCase& one : suite.cases) {
    time_s += one.time_s;
  }
  set(element.append_attribute("name"), suite.name);
  element.append_attribute("tests") = suite.cases.size();
  element.append_attribute("failures") = std::ranges::count(suite.cases, Result::failure, &TestCase::result);
  element.append_attribute("errors") = std::ranges::count(suite.cases, Result::error, &TestCase::result);
  set(element.append_attribute("time"), fmt::format("{:.3f}", time_s));
}

}  // namespace

TestSuite as_suite(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  TestSuite suite{campaign.name(), {}, join(texts_of(warnings_of(campaign)), "\n")};
  std::map<std::uint32_t, double> time_s;
  for (const v1::Run& run : runs) {
    time_s[run.point()] += run.wall_time_s();
  }
  if (campaign.has_search()) {
    for (const Series& series : series_of(campaign)) {
      suite.cases.push_back(case_of(series, find_limit(series, runs, campaign.search())));
      suite.cases.back().warnings = texts_of(warnings_of(series, runs));
      for (const v1::Point* point : series.points) {
        suite.cases.back().time_s += time_s[point->id()];
      }
    }
  } else {
    for (const PointSummary& summary : summarise_points(campaign, runs)) {
      suite.cases.emplace_back(case_of(campaign, summary)).time_s = time_s[summary.point->id()];
    }
  }
  for (const Check& check : check_thresholds(campaign, runs)) {
    suite.cases.push_back({check.subject, check.threshold.column() + " " + describe_limits(check.threshold),
                           check.met()                        ? Result::pass
                           : check.figure && !check.undecided ? Result::failure
                                                              : Result::error,
                           check.undecided ? "undecided: the limit lies inside the point's spread"
                           : check.figure  ? "it is " + describe_figure(check)
                                           : "the figure is missing",
                           0, texts_of(check.warnings)});
  }
  return suite;
}

void prepare_junit(const std::filesystem::path& file) {
  std::error_code problem;
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  std::filesystem::create_directories(folder, problem);
  if (!problem && std::filesystem::is_directory(file)) {
    problem = std::make_error_code(std::errc::is_a_directory);
  } else if (!problem && access((std::filesystem::exists(file) ? file : folder).c_str(), W_OK) != 0) {
    problem = {errno, std::generic_category()};
  }
  if (problem) {
    throw bad_input({"--junit"}, "cannot write " + quote(file.string()) + ": " + problem.message(),
                    "name a file in a folder that you can write to");
  }
}

void write_junit(const std::filesystem::path& file, const TestSuite& suite) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  add_counts(root, suite);
  pugi::xml_node element = root.append_child("testsuite");
  add_counts(element, suite);
  element.append_attribute("skipped") = std::ranges::count(suite.cases, Result::skipped, &TestCase::result);
  for (const TestCase& one : suite.cases) {
    pugi::xml_node child = element.append_child("testcase");
    set(child.append_attribute("classname"), one.group);
    set(child.append_attribute("name"), one.name);
    set(child.append_attribute("time"), fmt::format("{:.3f}", one.time_s));
    constexpr std::array tags{"system-out", "failure", "error", "skipped"};
    pugi::xml_node detail = child.append_child(tags.at(static_cast<std::size_t>(one.result)));
    if (one.result != Result::pass) {
      set(detail.append_attribute("message"), one.message);
    }
    std::string text = one.message;
    for (const std::string& warning : one.warnings) {
      text += "\nwarning: " + warning;
    }
    detail.text() = writable(text).c_str();
  }
  element.append_child("system-out").text() = writable(suite.output).c_str();
  std::ostringstream xml;
  document.save(xml, "  ");
  overwrite_file(file, xml.str());  // Not replaced by renaming, since it may be a device or a pipe
}

}  // namespace discobench
