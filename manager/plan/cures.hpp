// Every change of keys that discobench advises. Each takes a point's settings in force, works out the values,
// and gives an empty cure if the point would not accept them.
#pragma once

#include <algorithm>
#include <span>

#include "common/modelled_time.hpp"
#include "manager/plan/remedy.hpp"
#include "proto/participant.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Whether its participants find each other by multicast.
inline bool needs_multicast(const v1::Settings& settings) {
  return mechanism_of(settings.discovery()) == v1::DISCOVERY_MULTICAST ||
         settings.discovery() == v1::DISCOVERY_STATIC;
}

/// In percent, on the campaign's links or a group's.
inline double worst_multicast_loss(const v1::Settings& settings) {
  double percent = settings.multicast_loss();
  for (const v1::Settings& group : settings.groups()) {
    percent = std::max(percent, group.multicast_loss());
  }
  return percent;
}

}  // namespace discobench

namespace discobench::cures {

/// `real_s_left` is how much longer the run would have needed, if that is known.
Cure longer_timeout(const v1::Settings& settings, double real_s_left = 0);
Cure longer_timeout(const v1::Settings& settings, ModelledTime left);
/// A larger `slowdown`.
Cure slower_clock(const v1::Settings& settings);
Cure real_clock(const v1::Settings& settings);
/// With an `announcement_period` that fits in it several times.
Cure lease_of(const v1::Settings& settings, double seconds);
Cure frequent_announcements(const v1::Settings& settings);
Cure longer_idle(const v1::Settings& settings);
/// A second of a throughput test, in place of a `sample_count` or a shorter time.
Cure longer_exchange(const v1::Settings& settings);
Cure longer_quiet_time(const v1::Settings& settings);

/// Each way to discover that needs no multicast.
Remedy without_multicast(const v1::Settings& settings, const v1::Host& host);
Cure unicast_discovery(const v1::Settings& settings, const v1::Host& host);
Cure over_udp4(const v1::Settings& settings);
Cure assigned_ids(const v1::Settings& settings);
Cure on_one_host(const v1::Settings& settings);

/// The key of that group, which for the main one is the campaign's.
Cure for_group(const v1::Settings& settings, std::uint32_t group, const std::string& key,
               const std::string& value);
Cure without_nat(const v1::Settings& settings);
Cure no_loss(const v1::Settings& settings);
Cure no_multicast_loss(const v1::Settings& settings);
/// Empty if no radio would carry that much payload.
Cure faster_links(const v1::Settings& settings, double needed_megabits = 0);
Cure receive_buffer_of(const v1::Settings& settings, std::uint64_t bytes);
/// For a host whose buffers overflowed, and whose kernel grants at most `limit_bytes`.
Cure larger_receive_buffer(const v1::Settings& settings, const v1::HostResult& host,
                           std::uint64_t limit_bytes);

/// One that all groups' libraries can use.
Cure common_key_agreement(const v1::Settings& settings, const v1::Host& host);
/// Gives the groups the campaign's middleware, or its QoS.
Cure one_middleware(const v1::Settings& settings);
Cure one_qos(const v1::Settings& settings);

Cure one_more_server(const v1::Settings& settings);
/// The point's scenario with these steps in place of its own; empty if they are the same.
Cure other_steps(const v1::Settings& settings, std::span<const v1::Step> steps);

}  // namespace discobench::cures
