#include "tap/app/lab_interface.hpp"

#include <linux/filter.h>
#include <net/if.h>
#include <unistd.h>

#include <cstring>

#include "tap/clock/libc_function.hpp"

namespace discobench::app {
namespace {

constexpr unsigned loopback_index = 1;  // In every network namespace

/// An alias, as in eth0:1, is no device of its own.
std::string device_of(const std::string& interface) {
  return interface.substr(0, interface.find(':'));
}

template <typename Plain>
rtps::Address mapped(const Plain& address) {
  return rtps::address_of({reinterpret_cast<const std::uint8_t*>(&address), sizeof address});
}

rtps::Address address_in(const sockaddr* end) {
  return end->sa_family == AF_INET ? mapped(reinterpret_cast<const sockaddr_in*>(end)->sin_addr)
                                   : mapped(reinterpret_cast<const sockaddr_in6*>(end)->sin6_addr);
}

bool is_ipv4(const rtps::Address& address) {
  return std::equal(address.begin(), address.begin() + 12, mapped(in_addr{}).begin());
}

bool is_multicast(const rtps::Address& address) {
  return is_ipv4(address) ? address[12] >> 4U == 0xe : address[0] == 0xff;
}

template <typename Info>
void append_control(std::vector<std::uint8_t>& controls, int level, int type, const Info& info) {
  const std::size_t at = CMSG_ALIGN(controls.size());
  const cmsghdr header{.cmsg_len = CMSG_LEN(sizeof info), .cmsg_level = level, .cmsg_type = type};
  controls.resize(at + CMSG_SPACE(sizeof info));
  std::memcpy(&controls[at], &header, sizeof header);
  std::memcpy(&controls[at + CMSG_LEN(0)], &info, sizeof info);
}

}  // namespace

LabInterface::LabInterface(const std::string& name)
    : name_(device_of(name)), index_(if_nametoindex(name_.c_str())) {}

void LabInterface::hide_others(ifaddrs* list) const {
  const auto is_hidden = [&](const ifaddrs* one) {
    return one != nullptr && (one->ifa_flags & IFF_LOOPBACK) == 0 && device_of(one->ifa_name) != name_;
  };
  for (ifaddrs* one = list; one != nullptr; one = one->ifa_next) {
    while (is_hidden(one->ifa_next)) {
      one->ifa_next = one->ifa_next->ifa_next;
    }
  }
  if (is_hidden(list) && list->ifa_next != nullptr) {
    *list = *list->ifa_next;  // The list is one block, which is freed by its first entry
  }
}

void LabInterface::close_to_others(int fd) const {
  constexpr std::uint32_t payload_at = 8;
  constexpr std::uint32_t magic = 'R' << 16U | 'T' << 8U | 'P';  // RTPS, and RTI's RTPX
  std::array<sock_filter, 10> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_IFINDEX)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, index_, 7, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, loopback_index, 6, 0),
      BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, payload_at + rtps::header_size, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, payload_at),
      BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 8),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, magic, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, 0),
      BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
  }};
  const sock_fprog program{steps.size(), steps.data()};
  setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
}

LabInterface::Way LabInterface::holder_of(const rtps::Address& address) {
  if (is_ipv4(address) && address[12] == IN_LOOPBACKNET) {
    return Way::loopback;
  }
  if (ifaddrs* list = nullptr; holders_.empty() && in_libc<"getifaddrs">(getifaddrs)(&list) == 0) {
    for (const ifaddrs* one = list; one != nullptr; one = one->ifa_next) {
      if (is_internet(one->ifa_addr, sizeof(sockaddr_in))) {
        holders_[address_in(one->ifa_addr)] = device_of(one->ifa_name) == name_      ? Way::lab
                                              : (one->ifa_flags & IFF_LOOPBACK) != 0 ? Way::loopback
                                                                                     : Way::other;
      }
    }
    freeifaddrs(list);
  }
  const auto found = holders_.find(address);
  return found == holders_.end() ? Way::any : found->second;
}

// Connecting a UDP socket sends nothing, and gives it an address of the interface that leads there.
LabInterface::Way LabInterface::route_to(const SocketEnd& destination) {
  const rtps::Address address = address_in(destination.get());
  if (holder_of(address) != Way::any) {
    return Way::loopback;
  }
  if (const auto known = routes_.find(address); known != routes_.end()) {
    return known->second;
  }
  const int fd = socket(destination.get()->sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool leads_there = in_libc<"connect">(connect)(fd, destination.get(), destination.size) == 0;
  const bool by_lab = leads_there && holder_of(address_in(own_end_of(fd).get())) == Way::lab;
  close(fd);
  if (!leads_there) {
    return Way::other;  // It may be asked again
  }
  return routes_[address] = by_lab ? Way::lab : Way::other;
}

LabInterface::Way LabInterface::multicast_way(int fd, bool ipv4) {
  std::uint32_t chosen = 0;  // An address, or an index
  socklen_t size = sizeof chosen;
  getsockopt(fd, ipv4 ? IPPROTO_IP : IPPROTO_IPV6, ipv4 ? IP_MULTICAST_IF : IPV6_MULTICAST_IF, &chosen,
             &size);
  if (ipv4 || chosen == 0) {
    return holder_of(mapped(chosen));
  }
  return chosen == index_ ? Way::lab : chosen == loopback_index ? Way::loopback : Way::other;
}

std::optional<std::vector<std::uint8_t>> LabInterface::controls_for(int fd, const msghdr& message) {
  const KeptErrno kept;
  const SocketEnd destination = destination_of(fd, message);
  const rtps::Address to = address_in(destination.get());
  const rtps::Address from = address_in(own_end_of(fd).get());
  const std::lock_guard lock(mutex_);
  const Way bound = holder_of(from);
  Way way = is_multicast(to) ? multicast_way(fd, is_ipv4(to)) : route_to(destination);
  way = way != Way::any ? way : bound != Way::any ? bound : Way::lab;
  if (way == Way::other || (way == Way::lab && bound == Way::other) || index_ == 0) {
    return std::nullopt;
  }
  const auto* const given = static_cast<const std::uint8_t*>(message.msg_control);
  std::vector controls(given, given + (given != nullptr ? message.msg_controllen : 0));
  if (way == Way::loopback && !is_multicast(to)) {
    return controls;
  }
  // This outweighs the socket's options and the routes.
  const unsigned index = way == Way::lab ? index_ : loopback_index;
  if (is_ipv4(to)) {
    in_pktinfo info{.ipi_ifindex = static_cast<int>(index)};
    if (bound != Way::any) {
      std::memcpy(&info.ipi_spec_dst, &from[12], sizeof info.ipi_spec_dst);
    }
    append_control(controls, IPPROTO_IP, IP_PKTINFO, info);
  } else {
    append_control(controls, IPPROTO_IPV6, IPV6_PKTINFO, in6_pktinfo{.ipi6_ifindex = index});
  }
  return controls;
}

}  // namespace discobench::app

extern "C" {

int getifaddrs(ifaddrs** ifap) noexcept {
  const int result = discobench::in_libc<"getifaddrs">(getifaddrs)(ifap);
  if (const auto* lab = discobench::app::LabInterface::installed.load(); lab != nullptr && result == 0) {
    lab->hide_others(*ifap);
  }
  return result;
}

int socket(int domain, int type, int protocol) noexcept {
  const int fd = discobench::in_libc<"socket">(socket)(domain, type, protocol);
  if (const auto* lab = discobench::app::LabInterface::installed.load();
      lab != nullptr && fd >= 0 && (domain == AF_INET || domain == AF_INET6) &&
      (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) == SOCK_DGRAM) {
    lab->close_to_others(fd);
  }
  return fd;
}

}  // extern "C"
