#include "manager/campaign/scenarios.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/campaign/goals.hpp"

namespace discobench {
namespace {

constexpr std::uint32_t max_steps = 200;  // With their repeats
constexpr std::uint32_t max_step_count = 10'000;
constexpr double shortest_step_s = 0.001;
constexpr double longest_step_s = 86400;
constexpr const char* step_form = "write it as {crash: robot2, for: 5s}, with a space after each colon";

std::uint32_t parse_count(const std::string& text, std::uint32_t most) {
  const double number = parse_number(text);
  if (number != std::floor(number) || number < 1 || number > most) {
    throw bad_input(quote(text) + " is out of range", fmt::format("use a whole number from 1 to {}", most));
  }
  return static_cast<std::uint32_t>(number);
}

double parse_duration(const std::string& text) {
  const double seconds = parse_seconds(text);
  if (seconds < shortest_step_s || seconds > longest_step_s) {
    throw bad_input(quote(text) + " is out of range", "use 1ms to 24h");
  }
  return seconds;
}

void read_target(const std::string& text, v1::Step& step) {
  if (text.ends_with('%')) {
    step.set_percent(parse_percent(text));
    if (step.percent() <= 0 || step.percent() > 100) {
      throw bad_input("the share " + quote(text) + " is out of range", "use more than 0% and at most 100%");
    }
  } else if (text.find_first_not_of("+-.,0123456789") == std::string::npos &&
             (step.action() == v1::STEP_ACTION_JOIN || std::ranges::count(text, '.') < 3)) {
    step.set_count(parse_count(text, max_step_count));  // Three points make a host's address
  } else {
    step.set_name(printable(text));
  }
}

void read_action(const YamlNode& entry, const std::string& text, v1::Step& step) {
  std::vector<std::string> words;
  for (int action = v1::STEP_ACTION_CRASH; action <= v1::StepAction_MAX; ++action) {
    words.push_back(spelling(static_cast<v1::StepAction>(action)));
  }
  const auto found = std::ranges::find(words, fold(entry.key));
  if (found == words.end()) {
    const std::string usage = "a step has one of " + join(words, ", ") + ", and may have `for` and `times`";
    words.insert(words.end(), {"for", "times"});
    throw bad_input("unknown action " + quote(entry.key), entry.key.find(':') != std::string::npos ? step_form
                                                          : nearest(entry.key, words).empty()
                                                              ? usage
                                                              : suggestion(entry.key, words));
  }
  if (step.action() != v1::STEP_ACTION_UNSPECIFIED) {
    throw bad_input("it has two actions, " + spelling(step.action()) + " and " + *found,
                    "make each a step of its own");
  }
  step.set_action(static_cast<v1::StepAction>(v1::STEP_ACTION_CRASH + (found - words.begin())));
  step.action() == v1::STEP_ACTION_WAIT ? step.set_for_s(parse_duration(text)) : read_target(text, step);
}

v1::Step read_step(const YamlNode& node) {
  v1::Step step;
  step.set_times(1);
  std::optional<double> for_s;
  std::set<std::string> keys;
  for (const YamlNode& entry : node.children) {
    const std::string text(trim(entry.text));
    if (node.kind != YamlNode::Kind::map) {
      break;
    }
    if (!keys.insert(fold(entry.key)).second) {
      throw bad_input("duplicate key " + quote(entry.key), "keep one");
    }
    if (entry.empty() && entry.key.find_first_of("0123456789") == 0) {
      throw bad_input("a comma splits a number before " + quote(entry.key), "write it as 1.5s, or as 1500");
    }
    if (text.empty() && entry.key.find(':') == std::string::npos) {
      throw bad_input(
          quote(entry.key) + " takes one value",
          entry.children.empty() ? step_form : "to hit several at once, use a count, a share or a group");
    }
    if (fold(entry.key) == "for") {
      for_s = parse_duration(text);
    } else if (fold(entry.key) == "times") {
      step.set_times(parse_count(text, max_steps));
    } else {
      read_action(entry, text, step);
    }
  }
  if (step.action() == v1::STEP_ACTION_UNSPECIFIED) {
    throw bad_input("it has no action", step_form);
  }
  if (for_s && (step.action() == v1::STEP_ACTION_JOIN || step.action() == v1::STEP_ACTION_WAIT)) {
    throw bad_input("a " + spelling(step.action()) + " takes no `for`",
                    step.action() == v1::STEP_ACTION_JOIN
                        ? "for participants that come and go, use `leave` with `for` and `times`"
                        : "write it as {wait: 5s}");
  }
  if (step.action() == v1::STEP_ACTION_JOIN && step.has_name() && step.times() > 1) {
    throw bad_input("a group joins only once",
                    "to have it come and go, let `leave` follow, with `for` and `times`");
  }
  if (for_s) {
    step.set_for_s(*for_s);
  }
  return step;
}

Scenario read_scenario(const YamlNode& entry) {
  constexpr std::size_t longest_name = 64;
  Scenario scenario{entry.key, entry.key_origin()};
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == ' ' || c > 127;
  };
  if (entry.key.empty() || entry.key.size() > longest_name || !std::ranges::all_of(entry.key, allowed) ||
      fold(entry.key) == no_scenario) {
    throw bad_input(
        scenario.origin, "scenarios: " + quote(entry.key) + " cannot name a scenario",
        fmt::format("use up to {} letters, digits, spaces, _ and -; `none` stands for no scenario",
                    longest_name));
  }
  if (entry.children.empty()) {
    throw bad_input(scenario.origin, "scenarios." + entry.key + ": this must be a list of steps",
                    "write it as [{crash: robot2, for: 5s}, {join: 1}]");
  }
  v1::Settings named;
  named.set_scenario(entry.key);
  std::uint32_t cycles = 0;
  for (const YamlNode& node : entry.kind == YamlNode::Kind::list ? entry.children : std::vector{entry}) {
    try {
      const v1::Step step = read_step(node);
      cycles += step.times();
      if (cycles > max_steps) {
        throw bad_input(fmt::format("with their `times`, the steps are past the limit of {}", max_steps),
                        "use fewer");
      }
      scenario.steps.emplace_back(step, node.origin);
    } catch (const Error& error) {
      throw bad_input(
          node.origin,
          line_name(named, static_cast<std::uint32_t>(scenario.steps.size()) + 1) + ": " + error.what(),
          error.hint());
    }
  }
  return scenario;
}

}  // namespace

std::vector<Scenario> read_scenarios(const YamlNode& root, const std::vector<std::string>& sets) {
  std::vector<YamlNode> entries;
  for (const YamlNode& statement : statements_of("scenarios", root, sets)) {
    if (statement.kind != YamlNode::Kind::map || statement.children.empty()) {
      throw bad_input(statement.key_origin(), "scenarios: this must be a map of names",
                      "write each on a line of its own, as reboot: [{crash: robot2, for: 5s}]");
    }
    for (const YamlNode& entry : statement.children) {
      const auto same = std::ranges::find_if(
          entries, [&](const YamlNode& one) { return fold(one.key) == fold(trim(entry.key)); });
      put(entries, entry, same == entries.end() ? std::string(trim(entry.key)) : same->key);
    }
  }
  std::vector<Scenario> scenarios;
  std::ranges::transform(entries, std::back_inserter(scenarios), read_scenario);
  return scenarios;
}

void take_scenario(PointRequest& point, const std::vector<Scenario>& scenarios) {
  v1::Settings& settings = point.settings;
  if (!settings.has_scenario()) {
    return;
  }
  if (fold(settings.scenario()) == no_scenario) {
    settings.set_scenario(no_scenario);
    return;
  }
  const auto found = std::ranges::find_if(
      scenarios, [&](const Scenario& one) { return fold(one.name) == fold(settings.scenario()); });
  if (found == scenarios.end()) {
    std::vector<std::string> names{no_scenario};
    std::ranges::transform(scenarios, std::back_inserter(names), &Scenario::name);
    throw point.bad_value(
        "scenario", "there is no scenario " + quote(settings.scenario()),
        scenarios.empty() ? "give it its steps under `scenarios`" : suggestion(settings.scenario(), names));
  }
  settings.set_scenario(found->name);
  for (const auto& [step, origin] : found->steps) {
    *settings.add_steps() = step;
    point.origins[line_name(settings, settings.steps_size())] = origin;
  }
  if (all_joining(settings) > max_step_count) {
    throw bad_input(
        found->origin,
        fmt::format("scenarios.{}: more than the limit of {} would join", found->name, max_step_count),
        "let fewer join");
  }
}

}  // namespace discobench
