#include "manager/points/points.hpp"

#include <fmt/format.h>

#include "manager/plan/plan.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

bool needs_one_host(v1::Transport transport) {
  return transport == v1::TRANSPORT_SHM || transport == v1::TRANSPORT_INTRAPROCESS;
}

/// The least time that a run takes, whatever the library does.
double planned_seconds(const v1::Settings& settings) {
  const double paced = settings.burst_interval() * settings.sample_count() / std::max(1U, settings.burst());
  const auto in_whole_bursts = [&](double seconds) {
    return seconds > 0 ? seconds + settings.burst_interval() : 0;
  };
  return in_whole_bursts(settings.warmup()) + in_whole_bursts(settings.duration()) + paced;
}

}  // namespace

void complete_exchange(PointRequest& request, std::size_t lab_hosts) {
  v1::Settings& settings = request.settings;
  if (!settings.has_hosts()) {
    settings.set_hosts(needs_one_host(settings.transport()) || lab_hosts < 2 ? 1 : 2);
  } else if (settings.hosts() > 2) {
    throw bad_input(request.origin("hosts"),
                    fmt::format("hosts: the {} test has one sender and one receiver, and cannot use {} hosts",
                                spelling(settings.test()), settings.hosts()),
                    "use 1 or 2");
  }
  if (!settings.has_duration() && !settings.has_sample_count()) {
    settings.set_duration(20);
  }
  const double planned = planned_seconds(settings);
  if (!request.origins.contains("timeout")) {
    settings.set_timeout(planned > settings.timeout() / 2 ? planned + settings.timeout()
                                                          : settings.timeout());
  } else if (settings.timeout() <= planned) {
    throw bad_input(request.origin("timeout"),
                    fmt::format("timeout: {} s would end every run, since warming up and measuring take {} s",
                                format_number(settings.timeout()), format_number(planned)),
                    "raise it, or leave it out");
  }
}

std::string why_no_exchange(const v1::Settings& settings, const v1::Configuration& configuration) {
  const std::string transport = "the transport " + spelling(settings.transport());
  if (needs_one_host(settings.transport()) && settings.hosts() > 1) {
    return transport + " works within one host, so it needs `hosts: 1`";
  }
  if (!is_udp(settings.transport()) && settings.loss() > 0) {
    return "`loss` drops UDP datagrams, and " + transport + " has none";
  }
  if (!is_udp(settings.transport()) && configuration.protection() != v1::PROTECTION_NONE) {
    return "a pre-shared key protects UDP datagrams, and " + transport + " has none";
  }
  if (settings.transport() == v1::TRANSPORT_INTRAPROCESS && configuration.secure()) {
    return "samples that stay in one process bypass DDS Security";
  }
  return {};
}

void label_batches(v1::Point& point, const v1::Resolution& resolution) {
  if (point.settings().batch() == 0) {
    return;
  }
  if (exchange_qos(point.settings()).batch() == 0) {
    point.add_overrides("a batch has no room for two samples, so each is sent on its own");
  } else if (resolution.packs_batches()) {
    point.set_batched_by("application");
    point.add_overrides(
        point.library().vendor() +
        " has no batching: the application packs each batch into one DDS sample, of one instance");
  } else {
    point.set_batched_by("library");
  }
}

}  // namespace discobench
