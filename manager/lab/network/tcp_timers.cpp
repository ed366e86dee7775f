#include "manager/lab/network/tcp_timers.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <numbers>
#include <tuple>

#include "manager/lab/network/wiring.hpp"

namespace discobench {
namespace {

constexpr const char* handshake_table = "inet handshakes";
constexpr double least_repeat_s = 0.2;  // Of a segment
constexpr unsigned longest_wait_s = 127;

}  // namespace

std::string handshake_rules(double slowdown, std::optional<unsigned> linear_repeats) {
  const auto set = [](const std::string& name, double seconds) {
    return fmt::format("  set {} {{ typeof tcp sequence; flags dynamic; timeout {:.0f}ms; }}\n", name,
                       1000 * seconds);
  };
  std::string sets = set("seen", 2 * longest_wait_s);
  std::string first;
  std::string later;
  for (unsigned repeat = 1, wait_s = 1, due_s = 1; due_s * slowdown <= longest_wait_s;
       ++repeat, due_s += wait_s) {
    const double real_s = linear_repeats ? (due_s * slowdown) - 0.5 : due_s * slowdown / std::numbers::sqrt2;
    sets +=
        set(fmt::format("early{}", repeat), real_s) + set(fmt::format("sent{}", repeat), 2 * longest_wait_s);
    first += fmt::format("add @early{} {{ tcp sequence }}; ", repeat);
    later += fmt::format(
        "    tcp sequence != @early{0} tcp sequence != @sent{0} add @sent{0} {{ tcp sequence }} accept\n",
        repeat);
    wait_s *= repeat > linear_repeats.value_or(0) ? 2 : 1;
  }
  return fmt::format(R"(table {} {{
{}  chain first {{ add @seen {{ tcp sequence }}; {}accept; }}
  chain opening {{
    tcp sequence != @seen goto first
{}    drop
  }}
  chain output {{ type filter hook output priority 0; tcp flags & syn != 0 goto opening; }}
}}
)",
                     handshake_table, sets, first, later);
}

SlowTcpTimers::SlowTcpTimers(const Fabric& fabric, std::uint32_t host, double slowdown)
    : fabric_(fabric), host_(host), linear_repeats_(set_linear_repeats(longest_wait_s)) {
  set_routes(fmt::format("rto_min {:.0f}ms", 1000 * least_repeat_s * slowdown));
  fabric_.nft(host_, handshake_rules(slowdown, linear_repeats_));
}

void SlowTcpTimers::lift() const {
  set_routes("");
  fabric_.nft(host_, fmt::format("delete table {}", handshake_table));
  if (linear_repeats_) {
    std::ignore = set_linear_repeats(*linear_repeats_);
  }
}

// Discovery over TCP has only IPv4.
void SlowTcpTimers::set_routes(const std::string& options) const {
  fabric_.ip(host_, route_commands(fabric_.wiring(), host_, options));
}

std::optional<unsigned> SlowTcpTimers::set_linear_repeats(unsigned count) const {
  std::optional<unsigned> before;
  fabric_.within(host_, [&] {
    const Descriptor file(
        open("/proc/sys/net/ipv4/tcp_syn_linear_timeouts", O_RDWR | O_CLOEXEC));  // Linux 6.5
    if (file) {
      before = static_cast<unsigned>(std::stoul(read_all(file.get())));
      lseek(file.get(), 0, SEEK_SET);
      write_all(file.get(), std::to_string(count), "a setting of TCP");
    }
  });
  return before;
}

}  // namespace discobench
