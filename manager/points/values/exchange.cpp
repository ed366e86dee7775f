#include "manager/points/values/exchange.hpp"

#include <algorithm>

namespace discobench {

double planned_seconds(const v1::Settings& settings) {
  const double paced = settings.burst_interval() * settings.sample_count() / std::max(1U, settings.burst());
  const auto in_whole_bursts = [&](double seconds) {
    return seconds > 0 ? seconds + settings.burst_interval() : 0;
  };
  return in_whole_bursts(settings.warmup()) + in_whole_bursts(settings.duration()) + paced;
}

void complete_exchange_times(PointRequest& request) {
  v1::Settings& settings = request.settings;
  if (!settings.has_duration() && !settings.has_sample_count()) {
    settings.set_duration(20);
  }
  if (const double planned = planned_seconds(settings);
      !request.origins.contains("timeout") && planned > settings.timeout() / 2) {
    settings.set_timeout(planned + settings.timeout());
  }
}

void complete_exchange_hosts(v1::Settings& settings, std::span<const v1::Host> hosts) {
  if (!settings.has_hosts()) {
    settings.set_hosts(needs_one_host(settings.transport()) || hosts.size() < 2 ? 1 : 2);
  }
}

}  // namespace discobench
