#include "agent/host/host.hpp"

#include <gnu/libc-version.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <memory>

#include "agent/host/route.hpp"
#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

void find_addresses(v1::Host& host, const std::string& wanted) {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owned(first, freeifaddrs);
  struct Address {
    std::string interface;
    std::string text;
  };
  std::vector<Address> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    const int family = entry->ifa_addr != nullptr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if ((family == AF_INET || family == AF_INET6) &&
        getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      addresses.push_back({entry->ifa_name, text.data()});
    }
  }
  std::ranges::stable_partition(addresses, [&](const Address& one) { return one.text == wanted; });
  const auto chosen = std::ranges::find_if(
      addresses, [&](const Address& one) { return one.text == wanted || one.interface == wanted; });
  if (chosen == addresses.end()) {
    std::vector<std::string> known;
    for (const Address& one : addresses) {
      known.push_back(one.interface + " (" + one.text + ")");
    }
    throw bad_input("no interface with an address is called or has " + quote(wanted),
                    "there are: " + join(known, ", "));
  }
  host.set_interface(chosen->interface);
  for (const Address& one : addresses) {
    const bool ipv6 = one.text.find(':') != std::string::npos;
    // A link-local address means nothing to a peer, and ::1 has no multicast.
    const bool usable = one.text.find('%') == std::string::npos && one.text != "::1";
    std::string& address = ipv6 ? *host.mutable_address6() : *host.mutable_address4();
    if (one.interface == host.interface() && usable && address.empty()) {
      address = one.text;
    }
  }
}

std::string distribution() {
  const std::string key = "PRETTY_NAME=";
  for (const std::string& line : split(read_if_present("/etc/os-release"), '\n')) {
    if (line.starts_with(key)) {
      return printable(replace_all(line.substr(key.size()), "\"", ""));
    }
  }
  return {};
}

}  // namespace

v1::Host describe_interface(const std::string& name, const std::string& interface) {
  v1::Host host;
  host.set_name(name);
  find_addresses(host, interface);
  return host;
}

v1::Host describe_host(const std::string& name, const std::string& interface) {
  v1::Host host = describe_interface(name, interface);
  utsname system{};
  uname(&system);
  cpu_set_t cores;
  checked(sched_getaffinity(0, sizeof cores, &cores), "count the cores");
  const std::string meminfo = read_if_present("/proc/meminfo");

  host.set_machine(std::string(trim(read_if_present("/proc/sys/kernel/random/boot_id"))));
  if (const std::string id = read_if_present("/etc/machine-id"); !trim(id).empty()) {
    host.set_machine_id_hash(std::hash<std::string_view>()(trim(id)));
  }
  host.set_kernel(std::string(system.sysname) + " " + system.release + " " + system.machine);
  host.set_system(distribution());
  host.set_c_library(std::string("glibc ") + gnu_get_libc_version());
  host.set_cpu_model(cpu_model(read_if_present("/proc/cpuinfo")));
  host.set_cores(CPU_COUNT(&cores));
  if (const std::optional<CpuQuota> quota = cpu_quota(); quota && quota->cores < host.cores()) {
    host.set_cpu_quota_cores(quota->cores);
  }
  host.set_memory_bytes(1024 * number_after(meminfo, "MemTotal:").value_or(0));
  host.set_memory_available_bytes(memory_available());
  host.set_threads_available(threads_available());
  host.set_descriptor_limit(descriptor_limit());
  // Older kernels show these two only outside of network namespaces.
  host.set_rmem_max_bytes(number_in("/proc/sys/net/core/rmem_max").value_or(0));
  host.set_wmem_max_bytes(number_in("/proc/sys/net/core/wmem_max").value_or(0));
  host.set_first_ephemeral_port(
      static_cast<std::uint32_t>(number_in("/proc/sys/net/ipv4/ip_local_port_range").value_or(32768)));
  host.set_agent_version(version());
  return host;
}

}  // namespace discobench
