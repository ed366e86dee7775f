#include "agent/host/kernel_counts.hpp"
#include <unistd.h>
#include <algorithm>
#include <ctime>
#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"

namespace discobench {

namespace {

/// Datagrams that lack a fragment. The kernel calls one failed only after half a minute or more, which may be
/// in a later run, so those that it still waits for count too.
std::uint64_t unassembled(const std::string& counters) {
  const std::string waiting = read_if_present("/proc/net/sockstat") + read_if_present("/proc/net/sockstat6");
  return number_after(counters, "IpReasmFails").value_or(0) +
         number_after(counters, "Ip6ReasmFails").value_or(0) +
         number_after(waiting, "FRAG: inuse").value_or(0) + number_after(waiting, "FRAG6: inuse").value_or(0);
}

}  // namespace

UdpCounts read_udp_counts() {
  // IPv4 has a line of names and a line of numbers. This gives them IPv6's form, a pair on each line.
  std::string pairs = read_if_present("/proc/net/snmp6");
  std::vector<std::string> names;
  for (const std::string& line : split(read_if_present("/proc/net/snmp"), '\n')) {
    if (line.starts_with("Ip: ") || line.starts_with("Udp: ")) {
      const std::vector<std::string> words = split(line, ' ');
      const bool has_numbers = !names.empty() && names[0] == words[0];
      for (std::size_t i = 1; has_numbers && i < std::min(names.size(), words.size()); ++i) {
        pairs += line.substr(0, line.find(':')) + names[i] + " " + words[i] + "\n";
      }
      names = words;
    }
  }
  const auto both = [&](const std::string& name) {
    return number_after(pairs, "Udp" + name).value_or(0) + number_after(pairs, "Udp6" + name).value_or(0);
  };
  // InErrors includes the overflows of receive buffers.
  return {both("OutDatagrams"), both("InDatagrams"),
          both("InErrors") + both("SndbufErrors") + unassembled(pairs), both("MemErrors")};
}

std::uint64_t read_memory_used() {
  const std::string meminfo = read_if_present("/proc/meminfo");
  return 1024 * (number_after(meminfo, "MemTotal:").value_or(0) -
                 number_after(meminfo, "MemAvailable:").value_or(0));
}

std::uint64_t read_oom_kills() {
  return number_after(read_if_present("/proc/vmstat"), "oom_kill ").value_or(0);
}

}  // namespace discobench
