#include "monitor/analysis/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>

#include "common/schema/hosts.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/warnings.hpp"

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

/// The schema gives units only to keys and metrics. Any other field that is not here is shown as a bare
/// number.
ColumnType type_of(const Field* field) {
  static const std::map<const Field*, ColumnType> units = [] {
    std::map<const Field*, ColumnType> all;
    const auto declare = [&](const auto* message, ColumnType type, std::initializer_list<const char*> names) {
      std::ranges::for_each(names, [&](const char* name) { all[field_of(message, name)] = type; });
    };
    declare(v1::HostResult::descriptor(), as::bytes,
            {"receive_buffer_asked_bytes", "receive_buffer_granted_bytes", "send_buffer_asked_bytes",
             "send_buffer_granted_bytes", "network_bytes"});
    declare(v1::IntervalResult::descriptor(), as::bytes,
            {"bytes_sent", "bytes_received", "network_bytes", "rss_bytes"});
    declare(v1::IntervalResult::descriptor(), as::seconds, {"cpu_s"});
    declare(v1::IntervalResult::descriptor(), as::microseconds, {"probe_latency_max_us"});
    declare(v1::StepResult::descriptor(), as::bytes,
            {"server_rss_bytes", "server_rss_growth_per_cycle_bytes"});
    declare(v1::StepResult::descriptor(), as::seconds, {"probe_gap_s"});
    declare(v1::StepResult::descriptor(), as::microseconds, {"probe_latency_max_us"});
    declare(v1::TopicResult::descriptor(), as::bytes, {"discovery_bytes"});
    declare(v1::TopicResult::descriptor(), as::microseconds,
            {"latency_p50_us", "latency_p99_us", "latency_max_us"});
    return all;
  }();
  return units.contains(field) ? units.at(field) : as::field(field);
}

/// The fields of a flat record that are columns: all but the metrics of other tests.
using RecordColumns = std::vector<std::pair<const Field*, ColumnType>>;

RecordColumns columns_of(const google::protobuf::Descriptor* record, v1::Test test) {
  RecordColumns columns;
  for (const Field* field : fields_of(record)) {
    if (!field->options().HasExtension(v1::metric) ||
        std::ranges::count(metrics(test), field, &Metric::field) > 0) {
      columns.emplace_back(field, type_of(field));
    }
  }
  return columns;
}

template <typename Spreads>
void add_metrics(Table& table, const Subject& subject, const Spreads& spreads) {
  for (const Metric* metric : subject.all_metrics) {
    const auto found = spreads.find(metric->name);
    const bool known = found != spreads.end();
    const v1::Spread& spread = known ? found->second : v1::Spread::default_instance();
    const ColumnType type = as::metric(metric->options);
    if (metric->is_single()) {
      table.add(metric->name, type, only_if(known, spread.median()));
    } else {
      table.add(metric->name + "_min", type, only_if(known, spread.min()))
          .add(metric->name + "_median", type, only_if(known, spread.median()))
          .add(metric->name + "_max", type, only_if(known, spread.max()));
    }
  }
}

/// Begins the table's only row.
void begin_point(Table& table, const Subject& subject, const v1::Point& point, const v1::Run& run = {}) {
  const v1::Settings settings = as_run(point.settings(), run);
  table.rows.clear();
  table.row().add("point", as::number, point.id());
  for (const Field* key : subject.keys) {
    table.add(column_of(key), as::field(key), value_of(settings, key));
  }
  if (subject.test == v1::TEST_THROUGHPUT) {
    table.add("batched_by", as::text, point.batched_by());
  }
  table.add("emulated", as::flag, is_emulated(settings))
      .add("clock", as::text, clock_of(settings))
      .add("lab", as::text, subject.campaign.lab())
      .add("label", as::text, only_if(!subject.campaign.label().empty(), subject.campaign.label()))
      .add("middleware_version", as::text, point.library().version())
      .add("middleware_build_id", as::text, point.library().build_id())
      .add("openssl_version", as::text, point.library().openssl_version());
  for (const std::string& group : subject.groups | std::views::drop(1)) {
    const auto place =
        std::ranges::find(settings.groups(), group, &v1::Settings::name) - settings.groups().begin();
    table.add(in_group(group, "middleware_version"), as::text,
              place < point.group_libraries_size() ? point.group_libraries(static_cast<int>(place)).version()
                                                   : Cell());
  }
}

std::string overrides_cell(const v1::Point& point) {
  return join(texts_of(overrides_of(point)), "; ");
}

void make_point_row(Table& table, const Subject& subject, const PointSummary& summary) {
  begin_point(table, subject, *summary.point);
  table.add("runs", as::figure, summary.runs)
      .add("runs_complete", as::figure, summary.runs_complete)
      .add("runs_invalid", as::figure, summary.runs_invalid)
      .add("runs_saturated", as::figure, summary.runs_saturated)
      .add("reason", as::prose, summary.reason)
      .add("cause", as::text, join(summary.causes, " "))
      .add("warnings", as::prose, warnings_cell(subject.campaign, summary.warnings))
      .add("overrides", as::prose, overrides_cell(*summary.point))
      .add("key_agreement_used", as::text, join(summary.key_agreements, " "))
      .add("peers_lost", as::figure, summary.peers_lost)
      .add("matches_lost", as::figure, summary.matches_lost);
  if (!is_exchange(subject.test)) {
    table.add("discovery_time_s_worst", as::seconds, summary.worst_time_s);
  }
  add_metrics(table, subject, summary.metrics);
  table.add("runs_disturbed", as::figure, summary.runs_disturbed)
      .add("skip_codes", as::text, codes_cell(summary.skips))
      .add("override_codes", as::text, codes_cell(overrides_of(*summary.point)))
      .add("warning_codes", as::text, warning_codes_cell(subject.campaign, summary.warnings));
  if (const TimeSpread spread = summary.time_spread.value_or(TimeSpread{infinity, infinity});
      !is_exchange(subject.test)) {
    table.add("discovery_time_s_low", as::seconds, only_if(std::isfinite(spread.low_s), spread.low_s))
        .add("discovery_time_s_high", as::seconds, only_if(std::isfinite(spread.high_s), spread.high_s));
  }
}

/// The rows of one run, one at a time, in a table that has no others.
class RunRows {
 public:
  RunRows(Table& table, const Subject& subject, const v1::Point& point, const v1::Run& run)
      : table_(table), subject_(subject), point_(point), run_(run) {
    const Notices warnings = merge_warnings(std::array{&point}, std::array{&run});
    warnings_ = warnings_cell(subject.campaign, warnings);
    warning_codes_ = warning_codes_cell(subject.campaign, warnings);
    begin_point(table, subject, point, run);
    table.add("run", as::number, run.id())
        .add("repetition", as::number, run.repetition())
        .add("attempt", as::number, run.attempt())
        .add("status", as::text, spelling(run.status()));
    shared_cells_ = table.rows.back().cells.size();
  }

  const Table& of_run() {
    const bool observed = !run_.hosts().empty();
    const bool started = run_.started_unix_s() > 0;
    std::uint64_t drops = 0;
    double clock_error = 0;
    std::optional<std::uint64_t> link_drops;
    for (const v1::HostResult& host : run_.hosts()) {
      drops += host.udp_drops();
      clock_error = std::max(clock_error, host.clock_error_s());
      link_drops = host.has_link_drops() ? link_drops.value_or(0) + host.link_drops() : link_drops;
    }
    std::vector<std::string> agreements;
    for (const int agreement : run_.key_agreements()) {
      agreements.push_back(spelling(static_cast<v1::KeyAgreement>(agreement)));
    }
    const v1::Diagnosis& diagnosis = run_.diagnosis();
    table_.add("reason", as::prose, run_.reason())
        .add("phase", as::text, diagnosis.phase())
        .add("cause", as::text, diagnosis.cause())
        .add("evidence", as::prose, diagnosis.evidence())
        .add("remedy", as::prose, diagnosis.remedy())
        .add("matches_missing", as::figure, only_if(run_.has_diagnosis(), diagnosis.matches_missing()))
        .add("gaps", as::text, join(describe_gaps(diagnosis), "; "))
        .add("library_log", as::text, join(describe_log_groups(run_), "; "))
        .add("participants_complete", as::figure, run_.participants_complete())
        .add("started_unix_s", as::figure, only_if(started, run_.started_unix_s()))
        .add("wall_time_s", as::figure, only_if(started, run_.wall_time_s()))
        .add("saturated", as::flag, only_if(observed, run_.saturated()));
    if (!is_exchange(subject_.test)) {  // Where it is a metric
      table_.add("udp_drops", as::figure, only_if(observed, drops));
    }
    table_.add("clock_error_s", as::figure, only_if(observed, clock_error))
        .add("warnings", as::prose, warnings_)
        .add("key_agreement_used", as::text, join(agreements, " "));
    add_metrics(table_, subject_, run_.metrics());
    return table_.add("peers_lost", as::figure, only_if(run_.has_peers_lost(), run_.peers_lost()))
        .add("matches_lost", as::figure, only_if(run_.has_matches_lost(), run_.matches_lost()))
        .add("overrides", as::prose, overrides_cell(point_))
        .add("link_drops", as::figure, link_drops)
        .add("skip_codes", as::text, codes_cell(skips_of(point_, std::array{&run_})))
        .add("override_codes", as::text, codes_cell(overrides_of(point_)))
        .add("warning_codes", as::text, warning_codes_);
  }

  /// Of a participant, an interval or a topic.
  const Table& of(const google::protobuf::Message& record) {
    put_fields(record);
    return add_warnings();
  }

  const Table& of(const v1::HostResult& result) {
    const auto& all = subject_.campaign.hosts();
    const auto found = std::ranges::find(all, result.host(), &v1::Host::name);
    const v1::Host& host = found == all.end() ? v1::Host::default_instance() : *found;
    put_fields(result);
    table_.add("architecture", as::text, architecture_in(host.kernel()))
        .add("kernel", as::text, host.kernel())
        .add("system", as::text, host.system())
        .add("c_library", as::text, host.c_library())
        .add("libraries", as::text, middlewares_of(host));
    return add_warnings();
  }

  const Table& of(const v1::StepResult& step) {
    const v1::Diagnosis& diagnosis = step.recovered() ? v1::Diagnosis::default_instance() : run_.diagnosis();
    put_fields(step);
    table_.add("cause", as::text, diagnosis.cause())
        .add("evidence", as::prose, diagnosis.evidence())
        .add("gaps", as::text, join(describe_gaps(diagnosis), "; "));
    return add_warnings();
  }

 private:
  /// In place of the last record's.
  void put_fields(const google::protobuf::Message& record) {
    if (fields_.empty()) {
      fields_ = columns_of(record.GetDescriptor(), subject_.test);
    }
    table_.rows.back().cells.resize(shared_cells_);
    for (const auto& [field, type] : fields_) {
      table_.add(field->name(), type, value_of(record, field));
    }
  }

  Table& add_warnings() {
    return table_.add("warnings", as::prose, warnings_).add("warning_codes", as::text, warning_codes_);
  }

  Table& table_;
  const Subject& subject_;
  const v1::Point& point_;
  const v1::Run& run_;
  std::string warnings_;
  std::string warning_codes_;
  std::size_t shared_cells_ = 0;
  RecordColumns fields_;
};

/// The columns are those of a blank record's row.
Table without_rows(Per per, const Subject& subject) {
  const v1::Point& point = v1::Point::default_instance();
  Table table;
  if (per == Per::point) {
    make_point_row(table, subject, {.point = &point});
  } else if (RunRows rows(table, subject, point, v1::Run::default_instance()); per == Per::run) {
    rows.of_run();
  } else if (per == Per::host) {
    rows.of(v1::HostResult());
  } else if (per == Per::step) {
    rows.of(v1::StepResult());
  } else if (per == Per::interval) {
    rows.of(v1::IntervalResult());
  } else if (per == Per::topic) {
    rows.of(v1::TopicResult());
  } else {
    rows.of(v1::ParticipantResult());
  }
  table.rows.clear();
  return table;
}

void export_run(const Store& store, const v1::Run& run, Per per, RunRows rows, const TakePart& take) {
  const auto take_each = [&](const auto& records) {
    for (const auto& record : records) {
      take(rows.of(record));
    }
  };
  if (per == Per::run) {
    take(rows.of_run());
  } else if (per == Per::host) {
    take_each(run.hosts());
  } else if (per == Per::step) {
    take_each(run.steps());
  } else if (per == Per::interval) {
    take_each(store.intervals(run));
  } else if (per == Per::topic) {
    take_each(store.topics(run));
  } else {
    take_each(store.participants(run));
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
                   const ExportOptions& options, const TakePart& take) {
  const Subject subject{campaign};
  Table table = without_rows(Per::point, subject);
  take(table);
  for (const PointSummary& summary : selected_points(campaign, runs, options)) {
    make_point_row(table, subject, summary);
    take(table);
  }
}

void export_runs(const Store& store, const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                 const ExportOptions& options, const TakePart& take) {
  Subject subject{campaign};
  if (options.per == Per::participant) {
    std::erase(subject.keys, find_key("domain"));  // The column is the participant's own
  }
  Table table = without_rows(options.per, subject);
  take(table);
  for (const v1::Run& run : runs) {
    if (const v1::Point& point = point_of(campaign, run); options.filter.selects(point)) {
      export_run(store, run, options.per, RunRows(table, subject, point, run), take);
    }
  }
}

}  // namespace discobench
