#include "monitor/report/results.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "common/program/version.hpp"
#include "monitor/results/series.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Json = nlohmann::json;

/// A number has the digits that the CSV gives it.
Json json_of(const Value& value) {
  if (std::holds_alternative<double>(value)) {
    const std::string text = to_text(value);
    double rounded = 0;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    return rounded;
  }
  if (const auto* flag = std::get_if<bool>(&value)) {
    return *flag;
  }
  return value == Value{} ? Json() : Json(std::get<std::string>(value));
}

/// Under the names of the schema. Without maps, whose order would make equal results give different files.
Json json_of(const google::protobuf::Message& message) {
  Json object = Json::object();
  const auto* reflection = message.GetReflection();
  for (const Field* field : fields_of(message.GetDescriptor())) {
    const bool is_message = field->cpp_type() == Field::CPPTYPE_MESSAGE;
    if (!field->is_repeated()) {
      object[field->name()] =
          is_message ? json_of(reflection->GetMessage(message, field)) : json_of(value_of(message, field));
    } else if (is_message && !field->is_map()) {
      Json& list = object[field->name()] = Json::array();
      for (int i = 0; i < reflection->FieldSize(message, field); ++i) {
        list.push_back(json_of(reflection->GetRepeatedMessage(message, field, i)));
      }
    }
  }
  return object;
}

template <typename Items>
Json list_of(const Items& items) {
  Json list = Json::array();
  for (const auto& item : items) {
    if constexpr (std::is_same_v<std::decay_t<decltype(item)>, std::string> ||
                  std::is_arithmetic_v<std::decay_t<decltype(item)>>) {
      list.push_back(item);
    } else {
      list.push_back(json_of(item));
    }
  }
  return list;
}

Json table_of(const std::vector<std::string>& columns, const std::vector<std::vector<Value>>& rows) {
  Json table{{"columns", columns}, {"rows", Json::array()}};
  for (const std::vector<Value>& row : rows) {
    table["rows"].push_back(list_of(row));
  }
  return table;
}

/// Takes the export's own rows, so that a page cannot disagree with summary.csv.
struct Collector final : TableWriter {
  void begin(const std::vector<std::string>& names) override { columns = names; }
  void row(const std::vector<Value>& values) override { rows.push_back(values); }

  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
};

Json describe_campaign(const v1::Campaign& campaign) {
  Json axes = Json::array();
  for (const Field* key : axes_of(campaign)) {
    axes.push_back(column_of(key));
  }
  // For each key that splits series: the key, if any, which makes its value follow from the size.
  Json series_keys = Json::array();
  for (const Field* key : series_axes(campaign)) {
    const Field* leader = find_key(rules_of(key).follows());
    series_keys.push_back({{"key", column_of(key)}, {"follows", leader == nullptr ? "" : column_of(leader)}});
  }
  Json keys = Json::array();
  for (const Field* key : keys_of(test_of(campaign))) {
    keys.push_back(column_of(key));
  }
  return {{"name", campaign.name()},
          {"test", spelling(test_of(campaign))},
          {"lab", campaign.lab()},
          {"version", campaign.version()},
          {"started_unix_s", campaign.started_unix_s()},
          {"text", campaign.text()},
          {"sets", list_of(campaign.sets())},
          {"warnings", list_of(campaign.warnings())},
          {"search", campaign.has_search()},
          {"keys", keys},
          {"axes", axes},
          {"series_keys", series_keys},
          {"hosts", list_of(campaign.hosts())},
          {"documents", list_of(campaign.documents())}};
}

Json describe_run(const v1::Run& run, const std::string& headline) {
  const auto figure = run.metrics().find(headline);
  Json described{{"id", run.id()},
                 {"point", run.point()},
                 {"repetition", run.repetition()},
                 {"attempt", run.attempt()},
                 {"status", spelling(run.status())},
                 {"reason", run.reason()},
                 {"saturated", run.saturated()},
                 {"headline", figure == run.metrics().end() ? Json() : json_of(figure->second.max())}};
  if (run.status() == v1::STATUS_INCOMPLETE) {
    described["diagnosis"] = run.has_diagnosis() ? json_of(run.diagnosis()) : Json();
    described["log_groups"] = list_of(run.log_groups());
  }
  return described;
}

/// Between the two nearest values, so that a half gives `median`.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + ((above - sorted[below]) * (place - static_cast<double>(below)));
}

Json distribution_of(const Store& store, const v1::Run& run) {
  struct Share {
    std::string host;
    std::vector<double> times;
    unsigned incomplete = 0;
  };
  std::vector<Share> shares;
  std::map<std::string, std::size_t> places;
  for (const v1::ParticipantResult& one : store.participants(run, {"host", "role", "discovery_time_s"})) {
    if (!is_measured(one)) {
      continue;
    }
    const auto [place, added] = places.try_emplace(one.host(), shares.size());
    Share& share = added ? shares.emplace_back(Share{one.host()}) : shares[place->second];
    if (one.has_discovery_time_s()) {
      share.times.push_back(one.discovery_time_s());
    } else {
      ++share.incomplete;
    }
  }
  Json hosts = Json::array();
  for (Share& share : shares) {
    std::ranges::sort(share.times);
    std::vector<Value> quartiles;
    for (int quarter = 0; quarter <= 4 && !share.times.empty(); ++quarter) {
      quartiles.emplace_back(quantile(share.times, quarter / 4.0));
    }
    hosts.push_back({{"host", share.host},
                     {"complete", share.times.size()},
                     {"incomplete", share.incomplete},
                     {"quartiles", list_of(quartiles)}});
  }
  return hosts;
}

Json results_of(const Store& store, const ReportOptions& options, bool with_distributions) {
  // The runs first: a campaign that is still being written has every point of the runs read before it.
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  const v1::Test test = test_of(campaign);
  Json results{
      {"campaign", describe_campaign(campaign)}, {"headline", metrics(test).front().name}, {"version", version()}};
  for (const char* list : {"metrics", "runs", "notes", "best_points", "answers"}) {
    results[list] = Json::array();
  }
  for (const Metric& metric : metrics(test)) {
    results["metrics"].push_back({{"name", metric.name}, {"label", metric.options.label()}});
  }

  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  Collector points;
  export_points(campaign, runs, {}, points);
  results["points"] = table_of(points.columns, points.rows);
  for (const PointSummary& summary : summaries) {
    results["notes"].push_back({{"point", summary.point->id()},
                                {"overrides", list_of(summary.point->overrides())},
                                {"warnings", summary.warnings},
                                {"documents", list_of(summary.point->documents())}});
  }
  if (test == v1::TEST_THROUGHPUT) {
    for (const PointSummary& summary : best_over_bursts(summaries)) {
      results["best_points"].push_back(summary.point->id());
    }
  }
  for (const v1::Run& run : runs) {
    Json described = describe_run(run, metrics(test).front().name);
    if (with_distributions && !is_exchange(test)) {
      described["distribution"] = distribution_of(store, run);
    }
    results["runs"].push_back(std::move(described));
  }
  for (const std::vector<Answer>& some : {options.first_answers, answers(campaign, runs)}) {
    for (const Answer& answer : some) {
      Json table = table_of(answer.columns, answer.rows);
      table["title"] = answer.title;
      table["note"] = answer.note;
      results["answers"].push_back(std::move(table));
    }
  }
  if (options.reference) {
    results["reference"] = table_of(options.reference->columns, options.reference->rows);
    results["reference"]["credit"] = options.reference->credit;
  }
  return results;
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string results_json(const Store& store) {
  return text_of(results_of(store, {}, false));
}

std::string report_json(const Store& store, const ReportOptions& options) {
  return text_of(results_of(store, options, true));
}

std::string distribution_json(const Store& store, std::uint32_t run, std::uint32_t attempt) {
  v1::Run wanted;
  wanted.set_id(run);
  wanted.set_attempt(attempt);
  return text_of(distribution_of(store, wanted));
}

}  // namespace discobench
