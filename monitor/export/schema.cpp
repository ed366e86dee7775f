#include "monitor/export/schema.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/schema/metrics.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Json = nlohmann::json;

constexpr std::array all_tests{v1::TEST_DISCOVERY, v1::TEST_LATENCY, v1::TEST_THROUGHPUT};

const std::vector<const Field*>& all_keys() {
  return fields_of(v1::Settings::descriptor());
}

std::vector<std::string> words_of(const Field* key) {
  std::vector<std::string> words;
  const auto* values = key->declared()->enum_type();
  for (int place = 0; values != nullptr && place < values->value_count(); ++place) {
    if (values->value(place)->number() != 0) {
      words.push_back(spelling(values->value(place)));
    }
  }
  return words;
}

bool takes_numbers(const Field* key) {
  return key->cpp_type() == Field::CPPTYPE_DOUBLE || key->cpp_type() == Field::CPPTYPE_UINT32;
}

Json object_of(Json properties) {
  return {{"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

Json quantity() {
  return {{"type", {"number", "string"}}, {"pattern", "^[0-9.]"}};
}

Json one_value(const Field* key) {
  const v1::Key& rules = rules_of(key);
  if (!words_of(key).empty()) {
    return {{"enum", words_of(key)}};
  }
  if (!takes_numbers(key)) {
    return {{"type", key->cpp_type() == Field::CPPTYPE_BOOL ? Json("boolean") : Json{"string", "number"}}};
  }
  Json forms{{{"type", key->cpp_type() == Field::CPPTYPE_UINT32 ? "integer" : "number"},
              {"minimum", rules.in_groups() ? std::min(rules.min(), 1.0) : rules.min()},
              {"maximum", rules.max()}}};
  if (rules.unit() != v1::Key::PLAIN) {
    forms.push_back({{"type", "string"}, {"pattern", "^[0-9.]"}});
  }
  if (!rules.zero_word().empty()) {
    forms.push_back({{"const", rules.zero_word()}});
  }
  return {{"anyOf", forms}};
}

Json reference_to(const std::string& name) {
  return {{"$ref", "#/definitions/" + name}};
}

Json definition_of(const Field* key) {
  Json forms = Json::array({one_value(key)});
  if (rules_of(key).scope() == v1::Key::AXIS) {
    if (takes_numbers(key)) {
      forms.push_back(reference_to("range"));
    }
    const Json items{{"anyOf", forms}};
    forms.push_back({{"type", "array"}, {"items", items}, {"minItems", 1}});
  }
  return {{"description", rules_of(key).help()}, {"anyOf", forms}};
}

template <typename Wanted>
Json keys_where(Wanted wanted) {
  Json properties;
  for (const Field* key : all_keys()) {
    if (wanted(rules_of(key))) {
      properties[key->name()] = reference_to(key->name());
    }
  }
  return properties;
}

Json map_of(const char* description, Json values) {
  return {{"description", description}, {"type", "object"}, {"additionalProperties", std::move(values)}};
}

std::string values_in_words(const Field* key) {
  constexpr std::array units{"", " s", " bytes", "%", " Mbit/s"};
  const v1::Key& rules = rules_of(key);
  if (takes_numbers(key)) {
    return fmt::format("{} to {}{}{}", to_text(rules.min()), to_text(rules.max()), units.at(rules.unit()),
                       rules.zero_word().empty() ? "" : ", `" + rules.zero_word() + "`");
  }
  if (key->cpp_type() == Field::CPPTYPE_BOOL) {
    return "`true`, `false`";
  }
  return words_of(key).empty() ? "Text" : "`" + join(words_of(key), "`, `") + "`";
}

std::string uses_of(const Field* key) {
  const v1::Key& rules = rules_of(key);
  std::vector<std::string> uses;
  for (const v1::Test test : all_tests) {
    if (applies(rules.only(), test)) {
      uses.push_back(spelling(test));
    }
  }
  uses.resize(uses.size() == all_tests.size() ? 0 : uses.size());
  if (rules.scope() != v1::Key::AXIS) {
    uses.emplace_back(rules.scope() == v1::Key::CASE ? "one for a case" : "one for the campaign");
  }
  if (rules.in_groups()) {
    uses.emplace_back("groups");
  }
  return join(uses, ", ");
}

}  // namespace

std::string campaign_json_schema() {
  Json definitions{{"range", object_of({{"from", quantity()}, {"to", quantity()}, {"step", quantity()}})}};
  for (const Field* key : all_keys()) {
    definitions[key->name()] = definition_of(key);
  }
  definitions["groups"] =
      map_of("Participants with settings of their own, by name",
             object_of(keys_where([](const v1::Key& rules) { return rules.in_groups(); })));
  const Json figure{{"type", {"number", "string"}}};
  definitions["thresholds"] = map_of("Limits on the export's columns",
                                     {{"anyOf", {figure, object_of({{"min", figure}, {"max", figure}})}}});
  Json step{{"for", quantity()}, {"times", {{"type", "integer"}, {"minimum", 1}}}};
  for (int action = v1::STEP_ACTION_CRASH; action <= v1::StepAction_MAX; ++action) {
    step[spelling(static_cast<v1::StepAction>(action))] = figure;
  }
  Json search = definitions["range"];
  search["properties"].update({{"budget", quantity()}, {"within", reference_to("thresholds")}});

  Json in_case = keys_where([](const v1::Key& rules) { return rules.scope() != v1::Key::CAMPAIGN; });
  Json top = keys_where([](const v1::Key& /*rules*/) { return true; });
  top["groups"] = in_case["groups"] = reference_to("groups");
  const auto layer = [](Json properties) {
    Json object = object_of(std::move(properties));
    object["patternProperties"]["^(groups|search|thresholds|scenarios)\\."] = true;
    return object;
  };
  top["cases"] = {{"description", "Each overrides some keys, and gives its own points"},
                  {"type", "array"},
                  {"items", layer(in_case)}};
  top["thresholds"] = reference_to("thresholds");
  top["search"] = {{"description", "Finds the largest size that is discovered within the budget"},
                   {"anyOf", {quantity(), search}}};
  top["forecast"] = {{"description", "Sizes that are not run, to extend the figures to"},
                     {"anyOf", Json::array({reference_to("robots"), reference_to("participants")})}};
  top["scenarios"] =
      map_of("What happens to the running system, by name", {{"type", "array"}, {"items", object_of(step)}});
  Json schema = layer(top);
  schema.update({{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", "A discobench campaign"},
                 {"definitions", definitions}});
  return schema.dump(1) + "\n";
}

std::string table_of_keys() {
  std::string text =
      "# Keys\n\n`discobench schema keys` writes this page. A key can be an [axis](campaigns.md), in any "
      "test, unless \"Use\" says otherwise.\n"
      "`groups` there means that a [group](fleets.md#groups) may have its own. A campaign may also have "
      "[`cases`](campaigns.md),\n"
      "[`groups`](fleets.md#groups), [`scenarios`](scenarios.md), [`search`](search.md) and "
      "[`thresholds`](compare.md#thresholds).\n\n"
      "| Key | Values | Default | Meaning | Use |\n|---|---|---|---|---|\n";
  for (const Field* key : all_keys()) {
    const v1::Key& rules = rules_of(key);
    text +=
        fmt::format("| [`{}`]({}) | {} | {} | {} | {} |\n", key->name(), rules.page(), values_in_words(key),
                    rules.preset().empty() ? "" : "`" + rules.preset() + "`", rules.help(), uses_of(key));
  }
  return text;
}

std::string table_of_columns() {
  std::string text =
      "# Columns of figures\n\n`discobench schema columns` writes this page. In the exports per run and per "
      "point, a metric with a spread has\n"
      "three columns: `_min`, `_median` and `_max`. Its name alone stands for the one under \"Headline\" in "
      "`--columns` and `--metric`.\n"
      "[Method](method.md) has the definitions, and [results](results.md) the other columns.\n";
  for (const v1::Test test : all_tests) {
    text += fmt::format("\n## A {} test\n\n| Metric | Is | Unit | Headline |\n|---|---|---|---|\n",
                        spelling(test));
    for (const Metric& metric : metrics(test)) {
      text += fmt::format(
          "| `{}` | {} | {}{} | {} |\n", metric.name, metric.options.label(),
          lower_case(v1::Metric::Unit_Name(metric.options.unit())),
          metric.options.clock() == v1::Metric::RATE && metric.options.unit() != v1::Metric::PERCENT
              ? " a second"
              : "",
          metric.is_single() ? "" : "`" + metric.headline_column().substr(metric.name.size()) + "`");
    }
  }
  return text;
}

}  // namespace discobench
