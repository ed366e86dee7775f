#include "agent/rpc/metrics.hpp"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <mutex>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

/// A run whose manager went away ends without an event, so its last heartbeat must lapse.
constexpr auto heartbeat_life = std::chrono::seconds(10);

/// Left to itself, the server takes a bare port for every interface, and a list for several ports.
std::string checked_address(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string::npos || colon + 1 == address.size() ||
      address.find_first_not_of("0123456789", colon + 1) != std::string::npos ||
      address.find(',') != std::string::npos) {
    throw bad_input({"--metrics"}, quote(address) + " is not ADDRESS:PORT",
                    "write 127.0.0.1:9465, or 0.0.0.0:9465 for every interface");
  }
  return address;
}

}  // namespace

class AgentMetrics::Readings final : public prometheus::Collectable {
 public:
  explicit Readings(std::string host) : host_(std::move(host)) {}

  void observe(const v1::Event& event) {
    const std::lock_guard lock(mutex_);
    if (event.has_progress()) {
      // A run's count only rises, so a lower one belongs to the next run.
      const std::uint64_t drops = event.progress().sample().udp_drops();
      udp_drops_ += drops >= latest_.sample().udp_drops() ? drops - latest_.sample().udp_drops() : drops;
      latest_ = event.progress();
      lapses_ = Clock::now() + heartbeat_life;
    } else if (event.has_stopped()) {
      const std::uint64_t drops = event.stopped().udp_drops();
      udp_drops_ += drops - std::min(drops, latest_.sample().udp_drops());
      ++runs_;
      latest_.Clear();
      lapses_ = {};
    } else if (event.has_crash()) {
      ++crashes_;
    } else if (event.has_failure()) {
      ++failures_;
      latest_.Clear();
      lapses_ = {};
    }
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families;
    const auto add = [&](const std::string& name, const char* help, auto value) {
      prometheus::ClientMetric metric;
      metric.label = {{"host", host_}};
      metric.counter.value = metric.gauge.value = static_cast<double>(value);
      families.push_back(
          {"discobench_agent_" + name,
           help,
           name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge,
           {metric}});
    };
    const std::lock_guard lock(mutex_);
    const bool running = Clock::now() < lapses_;
    const v1::Progress& now = running ? latest_ : v1::Progress::default_instance();
    add("running", "Whether a run is under way.", running);
    add("runs_total", "Runs that were stopped in good order.", runs_);
    add("failures_total", "Runs that the agent could not go on with.", failures_);
    add("crashes_total", "Participants that ended before they were told to.", crashes_);
    add("udp_drops_total", "UDP datagrams that the kernel dropped during runs.", udp_drops_);
    add("participants", "Living participants of the current run.", now.participants());
    add("participants_ready", "Participants that are ready to start.",
        std::min(now.ready(), now.participants()));
    add("participants_started", "Participants that have started.", now.started());
    add("participants_complete", "Participants that have all their matches.", now.complete());
    add("matches", "Matches reached in the current run.", now.matches());
    add("matches_expected", "Matches that the plan expects.", now.matches_expected());
    if (running) {
      const v1::HostSample& sample = now.sample();
      add("cpu_busy_ratio", "Share of the host's CPU time that is in use.", sample.cpu_busy_percent() / 100);
      add("memory_used_bytes", "The host's memory in use.", sample.memory_used_bytes());
      add("sent_bytes_per_second", "UDP or TCP payload that the participants send.",
          sample.bytes_sent_per_s());
      add("received_bytes_per_second", "UDP or TCP payload that they receive.",
          sample.bytes_received_per_s());
    }
    return families;
  }

 private:
  std::string host_;
  mutable std::mutex mutex_;
  v1::Progress latest_;
  Clock::time_point lapses_;
  std::uint64_t runs_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t crashes_ = 0;
  std::uint64_t udp_drops_ = 0;
};

AgentMetrics::AgentMetrics(const std::string& listen_address, const std::string& host_name)
    : readings_(std::make_shared<Readings>(printable(host_name))) {
  const std::string& address = checked_address(listen_address);
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address);
  } catch (const std::exception&) {
    throw bad_input({"--metrics"}, "cannot listen on " + quote(address),
                    "name an address of this host, and a port that is free");
  }
  exposer_->RegisterCollectable(readings_);
}

AgentMetrics::~AgentMetrics() = default;

void AgentMetrics::observe(const v1::Event& event) {
  readings_->observe(event);
}

}  // namespace discobench
