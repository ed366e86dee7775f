#include "monitor/analysis/rows.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// What all rows of a campaign's tables have columns for.
struct Subject {
  const v1::Campaign& campaign;
  v1::Test test = test_of(campaign);
  std::vector<const Field*> keys = keys_of(campaign);
  std::vector<std::string> groups = group_names(campaign);
  std::vector<const Metric*> all_metrics = metrics_of(test, groups);
};

/// Values, and the columns that they stand in. Building both in one place keeps them in step: the
/// header is the row of an empty record.
class Row {
 public:
  enum class Part : std::uint8_t { header, values };
  Row(Part part, const Subject& subject) : named_(part == Part::header), subject_(subject) {}

  void add(std::string_view column, Value value, std::string_view suffix = {}) {
    if (named_) {
      columns_.emplace_back(column).append(suffix);
    }
    values_.push_back(std::move(value));
  }
  void add_number(std::string_view column, double number) { add(column, number); }
  void add_fields(const google::protobuf::Message& message) {
    for (const Field* field : fields_of(message.GetDescriptor())) {
      const bool foreign = field->options().HasExtension(v1::metric) &&
                           std::ranges::count(metrics(subject_.test), field, &Metric::field) == 0;
      if (!foreign) {
        add(field->name(), value_of(message, field));
      }
    }
  }
  template <typename Spreads>
  void add_metrics(const Spreads& spreads) {
    for (const Metric* one : subject_.all_metrics) {
      const Metric& metric = *one;
      const auto found = spreads.find(metric.name);
      const bool known = found != spreads.end();
      if (metric.is_single()) {
        add(metric.name, known ? found->second.median() : Value{});
        continue;
      }
      add(metric.name, known ? found->second.min() : Value{}, "_min");
      add(metric.name, known ? found->second.median() : Value{}, "_median");
      add(metric.name, known ? found->second.max() : Value{}, "_max");
    }
  }

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 private:
  bool named_;
  const Subject& subject_;
  std::vector<std::string> columns_;
  std::vector<Value> values_;
};

Row point_row(Row::Part part, const Subject& subject, const v1::Point& point, const v1::Run& run = {}) {
  const v1::Settings settings = as_run(point.settings(), run);
  const v1::Test test = subject.test;
  Row row(part, subject);
  row.add_number("point", point.id());
  for (const Field* key : subject.keys) {
    row.add(column_of(key), value_of(settings, key));
  }
  if (test == v1::TEST_THROUGHPUT) {
    row.add("batched_by", point.batched_by());
  }
  row.add("emulated", is_emulated(settings));
  row.add("clock", clock_of(settings));
  row.add("lab", subject.campaign.lab());
  row.add("label", subject.campaign.label().empty() ? Value{} : subject.campaign.label());
  row.add("middleware_version", point.library().version());
  row.add("middleware_build_id", point.library().build_id());
  row.add("openssl_version", point.library().openssl_version());
  for (const std::string& group : subject.groups | std::views::drop(1)) {
    const auto place =
        std::ranges::find(settings.groups(), group, &v1::Settings::name) - settings.groups().begin();
    row.add(in_group(group, "middleware_version"),
            place < point.group_libraries_size() ? point.group_libraries(static_cast<int>(place)).version()
                                                 : Value{});
  }
  return row;
}

Value count_or_nothing(const std::optional<std::uint64_t>& count) {
  return count ? static_cast<double>(*count) : Value{};
}

Row summary_row(Row::Part part, const Subject& subject, const PointSummary& summary) {
  const v1::Point& point = *summary.point;
  Row row = point_row(part, subject, point);
  row.add_number("runs", summary.runs);
  row.add_number("runs_complete", summary.runs_complete);
  row.add_number("runs_invalid", summary.runs_invalid);
  row.add_number("runs_saturated", summary.runs_saturated);
  row.add("reason", summary.reason);
  row.add("cause", join(summary.causes, " "));
  row.add("warnings", warnings_cell(subject.campaign, summary.warnings));
  row.add("overrides", join({point.overrides().begin(), point.overrides().end()}, "; "));
  row.add("key_agreement_used", join(summary.key_agreements, " "));
  row.add("peers_lost", count_or_nothing(summary.peers_lost));
  row.add("matches_lost", count_or_nothing(summary.matches_lost));
  if (!is_exchange(subject.test)) {
    row.add("discovery_time_s_worst", summary.worst_time_s ? Value(*summary.worst_time_s) : Value{});
  }
  row.add_metrics(summary.metrics);
  row.add_number("runs_disturbed", summary.runs_disturbed);
  return row;
}

Row run_prefix(Row::Part part, const Subject& subject, const v1::Point& point, const v1::Run& run) {
  Row row = point_row(part, subject, point, run);
  row.add_number("run", run.id());
  row.add_number("repetition", run.repetition());
  row.add_number("attempt", run.attempt());
  row.add("status", spelling(run.status()));
  return row;
}

struct RunNotes {
  std::string warnings;
  std::string overrides;
};

Row with_run(Row row, const Subject& subject, const v1::Run& run, const RunNotes& notes) {
  const bool observed = !run.hosts().empty();
  double drops = 0;
  double clock_error = 0;
  std::optional<std::uint64_t> link_drops;
  for (const v1::HostResult& host : run.hosts()) {
    drops += static_cast<double>(host.udp_drops());
    clock_error = std::max(clock_error, host.clock_error_s());
    link_drops = host.has_link_drops() ? link_drops.value_or(0) + host.link_drops() : link_drops;
  }
  std::vector<std::string> agreements;
  for (const int agreement : run.key_agreements()) {
    agreements.push_back(spelling(static_cast<v1::KeyAgreement>(agreement)));
  }
  row.add("reason", run.reason());
  const v1::Diagnosis& diagnosis = run.diagnosis();
  row.add("phase", diagnosis.phase());
  row.add("cause", diagnosis.cause());
  row.add("evidence", diagnosis.evidence());
  row.add("remedy", diagnosis.remedy());
  row.add("matches_missing",
          run.has_diagnosis() ? static_cast<double>(diagnosis.matches_missing()) : Value{});
  row.add("gaps", join(describe_gaps(diagnosis), "; "));
  row.add("library_log", join(describe_log_groups(run), "; "));
  row.add_number("participants_complete", run.participants_complete());
  row.add("started_unix_s", run.started_unix_s() > 0 ? run.started_unix_s() : Value{});
  row.add("wall_time_s", run.started_unix_s() > 0 ? run.wall_time_s() : Value{});
  row.add("saturated", observed ? Value(run.saturated()) : Value{});
  if (!is_exchange(subject.test)) {  // Where it is a metric
    row.add("udp_drops", observed ? drops : Value{});
  }
  row.add("clock_error_s", observed ? clock_error : Value{});
  row.add("warnings", notes.warnings);
  row.add("key_agreement_used", join(agreements, " "));
  row.add_metrics(run.metrics());
  row.add("peers_lost", run.has_peers_lost() ? static_cast<double>(run.peers_lost()) : Value{});
  row.add("matches_lost", run.has_matches_lost() ? static_cast<double>(run.matches_lost()) : Value{});
  row.add("overrides", notes.overrides);
  row.add("link_drops", count_or_nothing(link_drops));
  return row;
}

Row with_fields(Row row, const google::protobuf::Message& message, const RunNotes& notes) {
  row.add_fields(message);
  row.add("warnings", notes.warnings);
  return row;
}

Row with_step(Row row, const v1::StepResult& step, const v1::Run& run, const RunNotes& notes) {
  const v1::Diagnosis& diagnosis = step.recovered() ? v1::Diagnosis::default_instance() : run.diagnosis();
  row.add_fields(step);
  row.add("cause", diagnosis.cause());
  row.add("evidence", diagnosis.evidence());
  row.add("gaps", join(describe_gaps(diagnosis), "; "));
  row.add("warnings", notes.warnings);
  return row;
}

Row header(Per per, const Subject& subject) {
  const v1::Point point;
  const v1::Run run;
  const Row prefix = run_prefix(Row::Part::header, subject, point, run);
  switch (per) {
    case Per::point:
      return summary_row(Row::Part::header, subject, {.point = &point});
    case Per::run:
      return with_run(prefix, subject, run, {});
    case Per::host:
      return with_fields(prefix, v1::HostResult(), {});
    case Per::step:
      return with_step(prefix, v1::StepResult(), run, {});
    case Per::interval:
      return with_fields(prefix, v1::IntervalResult(), {});
    default:
      return with_fields(prefix, v1::ParticipantResult(), {});
  }
}

void export_run(const Store& store, const Subject& subject, const v1::Run& run, Per per,
                TableWriter& writer) {
  const v1::Point& point = point_of(subject.campaign, run);
  const Row prefix = run_prefix(Row::Part::values, subject, point, run);
  const RunNotes notes{warnings_cell(subject.campaign, merge_warnings(std::array{&point}, std::array{&run})),
                       join({point.overrides().begin(), point.overrides().end()}, "; ")};
  if (per == Per::run) {
    writer.row(with_run(prefix, subject, run, notes).values());
  } else if (per == Per::host) {
    for (const v1::HostResult& host : run.hosts()) {
      writer.row(with_fields(prefix, host, notes).values());
    }
  } else if (per == Per::step) {
    for (const v1::StepResult& step : run.steps()) {
      writer.row(with_step(prefix, step, run, notes).values());
    }
  } else if (per == Per::interval) {
    for (const v1::IntervalResult& interval : store.intervals(run)) {
      writer.row(with_fields(prefix, interval, notes).values());
    }
  } else {
    for (const v1::ParticipantResult& participant : store.participants(run)) {
      writer.row(with_fields(prefix, participant, notes).values());
    }
  }
}

}  // namespace

std::vector<PointSummary> selected_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                                          const ExportOptions& options) {
  std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  std::erase_if(summaries,
                [&](const PointSummary& summary) { return !options.filter.selects(*summary.point); });
  return options.best ? best_over_bursts(summaries) : summaries;
}

void export_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                   const ExportOptions& options, TableWriter& writer) {
  const Subject subject{campaign};
  writer.begin(header(Per::point, subject).columns());
  for (const PointSummary& summary : selected_points(campaign, runs, options)) {
    writer.row(summary_row(Row::Part::values, subject, summary).values());
  }
  writer.end();
}

void export_runs(const Store& store, const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                 const ExportOptions& options, TableWriter& writer) {
  Subject subject{campaign};
  if (options.per == Per::participant) {
    std::erase(subject.keys, find_key("domain"));  // The column is the participant's own
  }
  writer.begin(header(options.per, subject).columns());
  for (const v1::Run& run : runs) {
    if (options.filter.selects(point_of(campaign, run))) {
      export_run(store, subject, run, options.per, writer);
    }
  }
  writer.end();
}

}  // namespace discobench
