#include "agent/host/host.hpp"

#include <endian.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>

#include <array>
#include <charconv>
#include <cstring>
#include <set>
#include <sstream>

#include "agent/host/sampler.hpp"
#include "common/file.hpp"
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
constexpr std::size_t max_foreign_addresses = 100;
/// Among a domain's ports, so that a firewall treats it alike, but not one that RTPS uses.
constexpr std::uint32_t probe_offset = 3;

/// In network byte order.
struct Probe {
  std::uint64_t nonce;
  std::uint32_t index;
  std::uint32_t multicast;
};

template <typename Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  // What an interface refuses shows as probes that do not arrive.
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

Descriptor open_socket(const SocketAddress& address) {
  Descriptor opened(
      checked(socket(address.family(), SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
  set_option(opened, SOL_SOCKET, SO_REUSEADDR, 1);
  return bind(opened.get(), address.get(), SocketAddress::size()) == 0 ? std::move(opened) : Descriptor();
}

std::set<std::uint32_t> ports_bound(std::uint32_t first, std::uint32_t end) {
  std::set<std::uint32_t> ports;
  for (const char* table : {"/proc/self/net/udp", "/proc/self/net/udp6"}) {
    for (const std::string& line : split(read_if_present(table), '\n')) {
      std::string slot;
      std::string local;  // ADDRESS:PORT, in hexadecimal
      std::istringstream(line) >> slot >> local;
      std::uint32_t port = 0;
      std::from_chars(local.data() + (local.find(':') + 1), local.data() + local.size(), port, 16);
      if (port >= first && port < end) {
        ports.insert(port);
      }
    }
  }
  return ports;
}

class NetworkProbe {
 public:
  NetworkProbe(const v1::SurveyRequest& request, const v1::Host& host)
      : request_(request),
        base_(port::base + (port::usual_domain_gain * request.domain())),
        interface_(if_nametoindex(host.interface().c_str())),
        ipv6_(SocketAddress(request.addresses(0), 0).family() == AF_INET6),
        group_(ipv6_ ? "ff1e::ffff:efff:1" : "239.255.0.1") {
    for (const std::string& address : request.addresses()) {
      peers_.emplace_back(address, base_ + probe_offset);
    }
    const std::string& own = ipv6_ ? host.address6() : host.address4();
    if (own.empty() || own != request.addresses(static_cast<int>(request.index()))) {
      throw failure(host.interface() + " no longer has the address " +
                    quote(request.addresses(static_cast<int>(request.index()))));
    }
    probes_ = listen_on(ipv6_ ? "::" : "0.0.0.0", base_ + probe_offset);
    if (!probes_) {
      throw failure("another program holds UDP port " + std::to_string(base_ + probe_offset), "stop it");
    }
    announcements_ = listen_on(group_, base_);
    sender_ = open_socket({own, 0});
    if (ipv6_) {
      set_option(sender_, IPPROTO_IPV6, IPV6_MULTICAST_IF, interface_);
    } else {
      set_option(sender_, IPPROTO_IP, IP_MULTICAST_IF, ip_mreqn{.imr_ifindex = static_cast<int>(interface_)});
    }
  }

  void send_probes() const {
    for (const SocketAddress& peer : peers_) {
      send_probe(peer, false);
    }
    send_probe({group_, base_ + probe_offset}, true);
  }

  void receive_until(Clock::time_point end) {
    while (Clock::now() < end) {
      std::array<pollfd, 2> sources{{{probes_.get(), POLLIN}, {announcements_.get(), POLLIN}}};
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
      poll(sources.data(), sources.size(), static_cast<int>(std::max(left, 0ms).count()));
      receive_probe();
      receive_announcement();
    }
  }

  [[nodiscard]] v1::SurveyAnswer answer() const {
    v1::SurveyAnswer answer;
    answer.mutable_heard_by_unicast()->Add(by_unicast_.begin(), by_unicast_.end());
    answer.mutable_heard_by_multicast()->Add(by_multicast_.begin(), by_multicast_.end());
    answer.mutable_foreign_addresses()->Add(foreign_.begin(), foreign_.end());
    const auto taken = ports_bound(base_ + port::unicast_offset, base_ + port::usual_domain_gain);
    answer.mutable_ports_taken()->Add(taken.begin(), taken.end());
    return answer;
  }

 private:
  [[nodiscard]] Descriptor listen_on(const std::string& address, std::uint32_t number) const {
    Descriptor listener = open_socket({address, number});
    set_option(listener, ipv6_ ? IPPROTO_IPV6 : IPPROTO_IP, MCAST_JOIN_GROUP,
               group_req{interface_, SocketAddress(group_, 0).storage()});
    set_option(listener, IPPROTO_IP, IP_MULTICAST_ALL, 0);  // Not what others joined on other interfaces
    return listener;
  }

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

  void receive_announcement() {
    std::array<char, 4> magic{};
    SocketAddress from;
    socklen_t size = SocketAddress::size();
    if (recvfrom(announcements_.get(), magic.data(), magic.size(), 0, from.get(), &size) > 0 &&
        std::memcmp(magic.data(), "RTPS", magic.size()) == 0 && foreign_.size() < max_foreign_addresses) {
      foreign_.insert(from.text());
    }
  }

  const v1::SurveyRequest& request_;
  std::uint32_t base_;
  unsigned interface_;
  bool ipv6_;
  std::string group_;
  std::vector<SocketAddress> peers_;
  Descriptor probes_;
  Descriptor announcements_;
  Descriptor sender_;
  std::set<std::uint32_t> by_unicast_;
  std::set<std::uint32_t> by_multicast_;
  std::set<std::string> foreign_;
};

}  // namespace

v1::SurveyAnswer probe_network(const v1::SurveyRequest& request, const v1::Host& host,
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
