#include "agent/host/network_meter.hpp"

#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

#include "common/text.hpp"

namespace discobench {
namespace {

/// IPv4 is mapped into IPv6, as a socket of both families has it.
using RawAddress = std::array<std::uint32_t, 4>;

RawAddress raw_address(int family, const void* bytes) {
  RawAddress address{0, 0, htonl(0xffff), 0};
  const std::size_t words = family == AF_INET ? 1 : address.size();
  std::memcpy(address.data() + address.size() - words, bytes, sizeof address[0] * words);
  return address;
}

/// An alias, as in eth0:1, has no counters of its own.
std::string device_of(const std::string& interface) {
  return interface.substr(0, interface.find(':'));
}

std::set<RawAddress> raw_addresses_of(const std::string& device) {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list the interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::set<RawAddress> addresses;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    const int family =
        one->ifa_addr != nullptr && device_of(one->ifa_name) == device ? one->ifa_addr->sa_family : 0;
    if (family == AF_INET) {
      addresses.insert(raw_address(family, &reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr));
    } else if (family == AF_INET6) {
      addresses.insert(raw_address(family, &reinterpret_cast<const sockaddr_in6*>(one->ifa_addr)->sin6_addr));
    }
  }
  return addresses;
}

/// With the headers of Ethernet, IP and TCP.
NetworkMeter::Sent frames_of(const tcp_info& info, const RawAddress& source) {
  const std::uint64_t ip = source[2] == htonl(0xffff) && source[0] == 0 ? 20 : 40;
  const std::uint64_t tcp = (info.tcpi_options & TCPI_OPT_TIMESTAMPS) != 0 ? 32 : 20;
  return {static_cast<std::int64_t>(info.tcpi_bytes_sent + (info.tcpi_segs_out * (14 + ip + tcp))),
          info.tcpi_segs_out};
}

}  // namespace

NetworkMeter::NetworkMeter(const std::string& interface, const std::atomic<std::uint64_t>* carried)
    : interface_(device_of(interface)),
      carried_(carried),
      counters_(checked(open("/proc/net/dev", O_RDONLY | O_CLOEXEC), "open the interfaces' counters")),
      netlink_(checked(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG),
                       "ask about TCP connections")) {
  const std::set<RawAddress> own = raw_addresses_of(interface_);
  for (const std::uint8_t family : std::array<std::uint8_t, 2>{AF_INET, AF_INET6}) {
    std::ranges::copy_if(ask_kernel(family, nullptr), std::back_inserter(connections_),
                         [&](const Connection& one) {
                           return own.contains(raw_address(family, one.id.idiag_src)) &&
                                  !own.contains(raw_address(family, one.id.idiag_dst));
                         });
  }
  left_out_ = read();
}

std::vector<NetworkMeter::Connection> NetworkMeter::ask_kernel(std::uint8_t family,
                                                               const inet_diag_sockid* only) const {
  constexpr std::uint32_t established = 1U << 1U;
  struct Request {
    nlmsghdr header;
    inet_diag_req_v2 body;
  };
  const Request request{
      {.nlmsg_len = sizeof(Request),
       .nlmsg_type = SOCK_DIAG_BY_FAMILY,
       .nlmsg_flags = static_cast<std::uint16_t>(NLM_F_REQUEST | (only == nullptr ? NLM_F_DUMP : 0))},
      {.sdiag_family = family,
       .sdiag_protocol = IPPROTO_TCP,
       .idiag_ext = 1U << (INET_DIAG_INFO - 1),
       .idiag_states = established,
       .id = only == nullptr ? inet_diag_sockid{} : *only}};
  write_all(netlink_.get(), {reinterpret_cast<const char*>(&request), sizeof request}, "to the kernel");
  std::vector<Connection> found;
  alignas(nlmsghdr) std::array<char, 8192> answer{};
  do {
    std::int64_t left = checked(static_cast<int>(recv(netlink_.get(), answer.data(), answer.size(), 0)),
                                "hear about TCP connections");
    for (auto* header = reinterpret_cast<nlmsghdr*>(answer.data()); NLMSG_OK(header, left);
         header = NLMSG_NEXT(header, left)) {
      if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        return found;
      }
      auto* const message = static_cast<inet_diag_msg*>(NLMSG_DATA(header));
      auto rest = static_cast<int>(NLMSG_PAYLOAD(header, sizeof *message));
      for (auto* part = reinterpret_cast<rtattr*>(message + 1); RTA_OK(part, rest);
           part = RTA_NEXT(part, rest)) {
        if (tcp_info info{}; part->rta_type == INET_DIAG_INFO) {
          std::memcpy(&info, RTA_DATA(part), std::min<std::size_t>(sizeof info, RTA_PAYLOAD(part)));
          found.push_back({family, message->id, frames_of(info, raw_address(family, message->id.idiag_src))});
        }
      }
    }
  } while (only == nullptr);
  return found;
}

NetworkMeter::Sent NetworkMeter::read() {
  constexpr int sent_bytes_column = 9;
  lseek(counters_.get(), 0, SEEK_SET);
  Sent all;
  for (const std::string& line : split(read_all(counters_.get()), '\n')) {
    if (trim(line).starts_with(interface_ + ":")) {
      std::istringstream columns(line.substr(line.find(':') + 1));
      for (int column = 0; column < sent_bytes_column; ++column) {
        columns >> all.bytes;
      }
      columns >> all.packets;
    }
  }
  all.bytes = carried_ != nullptr ? static_cast<std::int64_t>(*carried_) : all.bytes;
  for (Connection& connection : connections_) {
    for (const Connection& now : ask_kernel(connection.family, &connection.id)) {
      connection.sent = std::ranges::max(connection.sent, now.sent, {}, &Sent::bytes);
    }
    all = all - connection.sent;
  }
  return all;
}

NetworkMeter::Sent NetworkMeter::sent(std::uint64_t less) {
  if (interface_ != "lo" && !cut_off_) {
    const Sent now = read() - left_out_ - Sent{static_cast<std::int64_t>(less)};
    sent_ = {std::max(sent_.bytes, now.bytes), std::max(sent_.packets, now.packets)};
  }
  return sent_;
}

void NetworkMeter::set_cut_off(bool cut_off, std::uint64_t less) {
  sent(less);
  if (std::exchange(cut_off_, cut_off) && !cut_off) {
    left_out_ = read() - Sent{static_cast<std::int64_t>(less)} - sent_;
  }
}

}  // namespace discobench
