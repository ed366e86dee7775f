#include "agent/host.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <memory>

#include "common/descriptor.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "common/version.hpp"

namespace discobench {
namespace {

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

std::optional<std::uint64_t> number_in(const std::filesystem::path& file) {
  return number_after(read_if_present(file), "");
}

std::uint64_t left(std::optional<std::uint64_t> limit, std::uint64_t used) {
  return limit ? *limit - std::min(*limit, used) : unlimited;
}

/// The least that any control group above this process has left of a resource.
std::uint64_t left_in_cgroups(const std::string& controller,
                              const std::function<std::uint64_t(const std::filesystem::path&)>& left_in) {
  std::uint64_t least = unlimited;
  for (const std::string& line : split(read_if_present("/proc/self/cgroup"), '\n')) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() == 3 && (parts[1].empty() || parts[1] == controller)) {
      for (std::filesystem::path group = parts[2];; group = group.parent_path()) {
        least = std::min(least, left_in("/sys/fs/cgroup/" + parts[1] + group.string()));
        if (!group.has_relative_path()) {
          break;
        }
      }
    }
  }
  return least;
}

std::uint64_t memory_available(const std::string& meminfo) {
  const std::uint64_t in_cgroups = left_in_cgroups("memory", [](const std::filesystem::path& group) {
    // The page cache counts as used there, but gives way.
    const std::string stat = read_if_present(group / "memory.stat");
    return std::min(
        left(number_in(group / "memory.max"), number_after(stat, "anon ").value_or(0)),
        left(number_in(group / "memory.limit_in_bytes"), number_after(stat, "total_rss ").value_or(0)));
  });
  return std::min(in_cgroups, 1024 * number_after(meminfo, "MemAvailable:").value_or(0));
}

std::uint64_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::uint64_t threads_of_this_user() {
  std::uint64_t threads = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    struct stat tasks{};
    if (!entry.is_symlink(ignored) && stat((entry.path() / "task").c_str(), &tasks) == 0 &&
        tasks.st_uid == getuid()) {
      threads += tasks.st_nlink - 2;  // A folder has two links, and one for each folder in it
    }
  }
  return threads;
}

std::uint64_t threads_available() {
  const std::string load = read_if_present("/proc/loadavg");  // "0.1 0.2 0.3 running/all last-pid"
  const std::uint64_t all = number_after(load.substr(load.find('/') + 1), "").value_or(0);
  return std::min(
      {left(number_in("/proc/sys/kernel/threads-max"), all), left(number_in("/proc/sys/kernel/pid_max"), all),
       left(soft_limit(RLIMIT_NPROC), threads_of_this_user()),
       left_in_cgroups("pids", [](const std::filesystem::path& group) {
         return left(number_in(group / "pids.max"), number_in(group / "pids.current").value_or(0));
       })});
}

std::string cpu_model() {
  for (const std::string& line : split(read_if_present("/proc/cpuinfo"), '\n')) {
    if (line.starts_with("model name")) {
      return printable(trim(line.substr(line.find(':') + 1)));
    }
  }
  return {};
}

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

}  // namespace

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label) {
  while (!text.starts_with(label)) {
    const auto end = text.find('\n');
    if (end == std::string_view::npos) {
      return std::nullopt;
    }
    text.remove_prefix(end + 1);
  }
  text = trim(text.substr(label.size()));
  std::uint64_t number = 0;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  return read ? std::optional(number) : std::nullopt;
}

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
  host.set_kernel(std::string(system.sysname) + " " + system.release + " " + system.machine);
  host.set_cpu_model(cpu_model());
  host.set_cores(CPU_COUNT(&cores));
  host.set_memory_bytes(1024 * number_after(meminfo, "MemTotal:").value_or(0));
  host.set_memory_available_bytes(memory_available(meminfo));
  host.set_threads_available(threads_available());
  host.set_descriptor_limit(soft_limit(RLIMIT_NOFILE));
  // Older kernels show these two only outside of network namespaces.
  host.set_rmem_max_bytes(number_in("/proc/sys/net/core/rmem_max").value_or(0));
  host.set_wmem_max_bytes(number_in("/proc/sys/net/core/wmem_max").value_or(0));
  host.set_first_ephemeral_port(
      static_cast<std::uint32_t>(number_in("/proc/sys/net/ipv4/ip_local_port_range").value_or(32768)));
  host.set_agent_version(version());
  return host;
}

}  // namespace discobench
