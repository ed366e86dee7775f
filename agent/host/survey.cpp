#include "agent/host/survey.hpp"

#include <endian.h>
#include <net/if.h>
#include <poll.h>

#include <set>

#include "agent/host/kernel_counts.hpp"
#include "agent/host/udp_socket.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto probe_period = 100ms;
constexpr int max_addresses = 10'000;
constexpr double max_duration_s = 100;
constexpr std::uint32_t max_domain = 232;

/// In network byte order.
struct Probe {
  std::uint64_t nonce;
  std::uint32_t index;
  std::uint32_t multicast;
};

class NetworkProbe {
 public:
  NetworkProbe(const v1::SurveyRequest& request, const v1::Host& host)
      : request_(request),
        port_(port::base + (port::usual_domain_gain * request.domain()) + network_probe_offset),
        ipv6_(SocketAddress(request.addresses(0), 0).family() == AF_INET6),
        group_(announcement_groups.at(ipv6_ ? 1 : 0)) {
    for (const std::string& address : request.addresses()) {
      peers_.emplace_back(address, port_);
    }
    const std::string& own = ipv6_ ? host.address6() : host.address4();
    if (own.empty() || own != request.addresses(static_cast<int>(request.index()))) {
      throw failure(host.interface() + " no longer has the address " +
                    quote(request.addresses(static_cast<int>(request.index()))));
    }
    const unsigned interface = if_nametoindex(host.interface().c_str());
    probes_ = open_group_socket({ipv6_ ? "::" : "0.0.0.0", port_}, group_, interface);
    if (!probes_) {
      throw failure("another program holds UDP port " + std::to_string(port_), "stop it");
    }
    sender_ = open_udp_socket({own, 0}, interface);
  }

  void send_probes() const {
    for (const SocketAddress& peer : peers_) {
      send_probe(peer, false);
    }
    send_probe({group_, port_}, true);
  }

  void receive_until(Clock::time_point end) {
    while (Clock::now() < end) {
      pollfd source{probes_.get(), POLLIN};
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
      poll(&source, 1, static_cast<int>(std::max(left, 0ms).count()));
      receive_probe();
    }
  }

  [[nodiscard]] v1::SurveyAnswer answer() const {
    v1::SurveyAnswer answer;
    answer.mutable_heard_by_unicast()->Add(by_unicast_.begin(), by_unicast_.end());
    answer.mutable_heard_by_multicast()->Add(by_multicast_.begin(), by_multicast_.end());
    return answer;
  }

 private:
  void send_probe(const SocketAddress& to, bool multicast) const {
    const Probe probe{htobe64(request_.nonce()), htobe32(request_.index()), htobe32(multicast ? 1 : 0)};
    sendto(sender_.get(), &probe, sizeof probe, 0, to.get(), SocketAddress::size());
  }

  void receive_probe() {
    Probe probe{};
    if (recv(probes_.get(), &probe, sizeof probe, MSG_TRUNC) == sizeof probe &&
        be64toh(probe.nonce) == request_.nonce() && be32toh(probe.index) < peers_.size()) {
      (probe.multicast != 0 ? by_multicast_ : by_unicast_).insert(be32toh(probe.index));
    }
  }

  const v1::SurveyRequest& request_;
  std::uint32_t port_;
  bool ipv6_;
  std::string group_;
  std::vector<SocketAddress> peers_;
  Descriptor probes_;
  Descriptor sender_;
  std::set<std::uint32_t> by_unicast_;
  std::set<std::uint32_t> by_multicast_;
};

}  // namespace

v1::SurveyAnswer survey_network(const v1::SurveyRequest& request, const v1::Host& host,
                                const std::function<bool()>& cancelled) {
  const bool timely = request.duration_s() > 0 && request.duration_s() <= max_duration_s;
  if (!timely || request.addresses_size() > max_addresses || request.domain() > max_domain ||
      request.index() >= static_cast<std::uint32_t>(request.addresses_size())) {
    throw bad_input("a probe's duration, domain, index or number of addresses is out of range");
  }
  NetworkProbe probe(request, host);
  const CpuTicks before = read_cpu_ticks();
  const auto end = Clock::now() + to_duration(request.duration_s());
  while (Clock::now() < end && !cancelled()) {
    probe.send_probes();
    probe.receive_until(Clock::now() + probe_period);
  }
  v1::SurveyAnswer answer = probe.answer();
  answer.set_cpu_busy_percent(busy_percent(before, read_cpu_ticks()).value_or(0));
  return answer;
}

}  // namespace discobench
