#include "agent/run/gauge.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "agent/run/member.hpp"
#include "agent/run/run_clock.hpp"
#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

std::optional<std::uint64_t> bytes_of(const std::string& text, std::string_view label) {
  const auto kibibytes = number_after(text, label);
  return kibibytes ? std::optional(1024 * *kibibytes) : std::nullopt;
}

}  // namespace

std::string Gauge::proc_file(const char* name) const {
  // Its own word for its id, since the configured program may be a script that starts it.
  return closed_ ? "" : read_if_present(fmt::format("/proc/{}/{}", counters.pid.load(), name));
}

v1::Totals Gauge::totals() const {
  if (at_expected_end_) {
    return *at_expected_end_;
  }
  clockid_t clock = 0;
  timespec used{};
  const auto pid = static_cast<pid_t>(counters.pid);
  if (!closed_ && pid != 0 && clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0) {
    cpu_ns_ = (used.tv_sec * 1'000'000'000ULL) + used.tv_nsec;
  }
  v1::Totals totals = traffic_of(counters);
  totals.MergeFrom(last_memory_);
  totals.set_at_ns(to_ns(run_now()));
  totals.set_cpu_ns(closed_ ? 0 : cpu_ns_);
  return totals;
}

const v1::Totals& Gauge::note_memory() {
  const std::string memory = proc_file("smaps_rollup");
  last_memory_.Clear();
  if (const auto rss = bytes_of(memory, "Rss:")) {
    last_memory_.set_rss_bytes(*rss);
    last_memory_.set_pss_bytes(bytes_of(memory, "Pss:").value_or(0));
    last_memory_.set_private_bytes(bytes_of(memory, "Private_Clean:").value_or(0) +
                                   bytes_of(memory, "Private_Dirty:").value_or(0));
  }
  return last_memory_;
}

std::uint64_t Gauge::resident_bytes() const {
  const std::string pages = proc_file("statm");
  return number_after(pages.substr(pages.find(' ') + 1), "").value_or(0) * sysconf(_SC_PAGESIZE);
}

std::optional<std::uint64_t> Gauge::exact_resident_bytes() const {
  return bytes_of(proc_file("status"), "VmRSS:");
}

void Gauge::note_ports(const PortTable& table) {
  if (!closed_) {
    std::ranges::copy(table.ports_of(static_cast<pid_t>(counters.pid)), std::inserter(ports_, ports_.end()));
  }
}

void Gauge::close(bool as_expected) {
  if (as_expected) {
    at_expected_end_ = totals();
  }
  closed_ = true;
}

}  // namespace discobench
