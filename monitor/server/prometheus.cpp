#include "monitor/server/prometheus.hpp"

#include <algorithm>
#include <array>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/server/families.hpp"

namespace discobench {
namespace {

using Labels = Families::Labels;

std::string label_of(const google::protobuf::EnumValueDescriptor* value) {
  return replace_all(spelling(value), "-", "_");
}

void add_attempt(Families& families, const v1::LiveAttempt& attempt) {
  const v1::Tally& now = attempt.now();
  families.add("run_number", "The latest run's place in the schedule.", attempt.run());
  families.add("run_point", "The latest run's point.", attempt.point());
  families.add("run_elapsed_seconds", "Real time since the run began to prepare.", now.at_s());
  families.add("run_participants", "Living participants of the run, servers included.",
               attempt.participants());
  families.add("run_participants_ready", "Participants that are ready to start.", now.ready());
  families.add("run_participants_started", "Participants that have started.", now.started());
  families.add("run_participants_complete", "Participants that have all their matches.", now.complete());
  families.add("run_matches", "Matches reached.", now.matches());
  families.add("run_matches_expected", "Matches that the plan expects.", attempt.matches_expected());
}

void add_host(Families& families, const v1::LiveHost& host, bool running) {
  const auto add = [&](const std::string& name, const std::string& help, double value) {
    families.add("host_" + name, help, value, {{"host", host.name()}});
  };
  add("memory_size_bytes", "The host's memory.", host.memory_bytes());
  add("udp_drops_total", "UDP datagrams that the kernel dropped during runs.", host.udp_drops_total());
  if (host.link() != v1::LiveHost::LINK_IDLE) {
    add("up", "Whether the host's agent is connected and on time.",
        host.link() == v1::LiveHost::LINK_CONNECTED);
  }
  // A sample that is not being renewed would pass for a reading.
  if (running && host.link() == v1::LiveHost::LINK_CONNECTED && !host.cpu_history_percent().empty()) {
    add("cpu_busy_ratio", "Share of the host's CPU time that is in use.", host.cpu_busy_percent() / 100);
    add("memory_used_bytes", "The host's memory in use.", host.memory_used_bytes());
    add("sent_bytes_per_second", "UDP or TCP payload that its participants send.", host.bytes_sent_per_s());
    add("received_bytes_per_second", "UDP or TCP payload that its participants receive.",
        host.bytes_received_per_s());
  }
}

struct Figure {
  const char* metric;
  const char* name;
  const char* help;
  double scale = 1;  // To the base unit
  const char* percentile = nullptr;
};

constexpr const char* latency_help = "Half of a round trip.";
constexpr std::array figures{
    Figure{"discovery_time_s", "discovery_time_seconds", "Time until a participant has all its matches."},
    Figure{"bytes_sent", "sent_bytes", "UDP or TCP payload that a participant sent until then."},
    Figure{"bytes_received", "received_bytes", "UDP or TCP payload that a participant received until then."},
    Figure{"cpu_s", "cpu_seconds", "CPU time that a participant used until then."},
    Figure{"rss_bytes", "resident_memory_bytes", "A participant's resident memory after discovery."},
    Figure{"latency_p50_us", "latency_seconds", latency_help, 1e-6, "50"},
    Figure{"latency_p90_us", "latency_seconds", latency_help, 1e-6, "90"},
    Figure{"latency_p99_us", "latency_seconds", latency_help, 1e-6, "99"},
    Figure{"mbit_per_s", "throughput_bytes_per_second", "Payload that the receiver took.", 1e6 / 8},
    Figure{"samples_per_s", "throughput_samples_per_second", "Samples that the receiver took."}};

void add_point(Families& families, const PointSummary& summary, const std::vector<const Field*>& axes) {
  const v1::Settings& settings = summary.point->settings();
  const auto labels = [&](Labels more) {
    more.insert(more.begin(), {{"point", std::to_string(summary.point->id())},
                               {"clock", is_slowed(settings) ? "emulated" : clock_of(settings)}});
    return more;
  };
  families.add("point_info", "The keys that tell a point from the others.", 1,
               labels({{"settings", describe(settings, axes)}}));
  for (const auto& [status, runs] : {std::pair{"complete", summary.runs_complete},
                                     std::pair{"incomplete", summary.runs - summary.runs_complete},
                                     std::pair{"invalid", summary.runs_invalid}}) {
    families.add("point_runs", "The point's runs, by the status of their last attempt.", runs,
                 labels({{"status", status}}));
  }
  for (const Figure& figure : figures) {
    const auto found = summary.metrics.find(figure.metric);
    if (found == summary.metrics.end()) {
      continue;
    }
    const auto add = [&](double value, Labels more) {
      families.add(std::string("point_") + figure.name, figure.help, value * figure.scale,
                   labels(std::move(more)));
    };
    const v1::Spread& spread = found->second;
    if (is_exchange(settings.test())) {
      add(spread.median(),
          figure.percentile != nullptr ? Labels{{"percentile", figure.percentile}} : Labels{});
    } else {
      add(spread.min(), {{"statistic", "min"}});
      add(spread.median(), {{"statistic", "median"}});
      add(spread.max(), {{"statistic", "max"}});
    }
  }
}

}  // namespace

std::string live_metrics(const v1::Live& live) {
  Families families;
  const auto* states = v1::Live::State_descriptor();
  for (int i = 1; i < states->value_count(); ++i) {
    families.add("campaign_state", "1 for the state that the campaign is in.",
                 live.state() == states->value(i)->number(), {{"state", label_of(states->value(i))}});
  }
  if (live.has_runs()) {
    families.add("campaign_runs", "Runs that the campaign is to make.", live.runs());
  }
  families.add("campaign_runs_done", "Runs that have given a finding.", live.runs_done());
  if (live.has_remaining_s()) {
    families.add("campaign_remaining_seconds", "Estimate of the time until the campaign ends.",
                 live.remaining_s());
  }
  const auto* kinds = v1::Problem::Kind_descriptor();
  for (int i = 1; i < kinds->value_count(); ++i) {
    const auto found = std::ranges::find(live.problems(), kinds->value(i)->number(), &v1::Problem::kind);
    families.add("problems_total", "Attempts at a run in which a kind of problem came up.",
                 found == live.problems().end() ? 0 : found->attempts(),
                 {{"kind", label_of(kinds->value(i))}});
  }
  if (live.has_attempt()) {
    add_attempt(families, live.attempt());
  }
  for (const v1::LiveHost& host : live.hosts()) {
    add_host(families, host, live.state() == v1::Live::STATE_RUNNING);
  }
  return families.text();
}

std::string result_metrics(const Store& store) {
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  Families families;
  families.add("campaign_info", "What is being measured, and where.", 1,
               {{"name", campaign.name()},
                {"test", spelling(test_of(campaign))},
                {"lab", campaign.lab()},
                {"version", campaign.version()}});
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const PointSummary& summary : summarise_points(campaign, runs)) {
    if (summary.runs + summary.runs_invalid > 0) {
      add_point(families, summary, axes);
    }
  }
  return families.text();
}

}  // namespace discobench
