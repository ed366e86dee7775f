#include "tap/app/domain_guard.hpp"

#include <algorithm>

#include "common/rtps/announcement.hpp"
#include "proto/counters.hpp"

namespace discobench::app {

bool DomainGuard::is_well_known(std::uint32_t port) const {
  return port >= port::base && (port - port::base) / port::usual_domain_gain == domain_;
}

void DomainGuard::received(rtps::Bytes datagram) {
  const std::uint64_t name = rtps::sender_hash(datagram);
  const std::lock_guard lock(mutex_);
  if (members_.contains(name)) {
    return;
  }
  for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
    const auto data = one->kind == TrafficClass::spdp ? assembler_.add(*one) : std::nullopt;
    const auto said = data ? rtps::participant_in(data->payload) : std::nullopt;
    if (said && (said->domain ? said->domain == domain_
                              : std::ranges::any_of(said->unicast, [&](const rtps::Locator& locator) {
                                  return is_well_known(locator.port);
                                }))) {
      members_.insert(name);
      for (const rtps::Locator& locator : said->unicast) {
        members_ports_.insert(locator.port);
      }
    }
  }
}

DomainGuard::Ruling DomainGuard::sending(rtps::Bytes datagram, std::uint32_t port) {
  const std::uint64_t name = rtps::sender_hash(datagram);
  const std::lock_guard lock(mutex_);
  const bool within = is_well_known(port) || members_ports_.contains(port);
  const bool is_member = announced_ != 0 && name == announced_;
  if (served_ && port == port::base + (port::usual_domain_gain * domain_)) {
    return {
        false,
        "it announces itself by multicast, though the run has `discovery: server`; it must use Fast DDS, and "
        "keep ROS_DISCOVERY_SERVER"};
  }
  if (within && is_member) {
    return {};
  }
  for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
    if (one->kind == TrafficClass::spdp && !within) {
      return {false, trespass(*one, port)};
    }
    if (one->kind == TrafficClass::spdp && announced_ == 0) {
      announced_ = name;
    }
  }
  return {within || is_member};
}

std::string DomainGuard::trespass(const rtps::Submessage& announcement, std::uint32_t port) const {
  const std::optional<rtps::Data> data = announcement.data();
  const auto said = data ? rtps::participant_in(data->payload) : std::nullopt;
  std::optional<std::uint32_t> joined;
  if (said && said->domain) {
    joined = said->domain;
  } else if (port >= port::base && (port - port::base) % port::usual_domain_gain == 0) {
    joined = (port - port::base) / port::usual_domain_gain;  // Its port for multicast
  }
  const std::string own = std::to_string(domain_);
  if (joined && joined != domain_) {
    return "it joins domain " + std::to_string(*joined) + " and not the run's domain " + own +
           ", so it was stopped before it reached anybody; make it join {domain} or $ROS_DOMAIN_ID, or set "
           "`domain: " +
           std::to_string(*joined) + "`";
  }
  return "it announces itself to port " + std::to_string(port) + ", outside the run's domain " + own +
         ", so it was stopped before it reached anybody there; make it join {domain} or $ROS_DOMAIN_ID, "
         "without ports or a discovery server of its own";
}

}  // namespace discobench::app
