#include "common/program/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <map>
#include <sstream>

#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Path = std::filesystem::path;

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

std::uint64_t left(std::optional<std::uint64_t> limit, std::uint64_t used) {
  return limit ? *limit - std::min(*limit, used) : unlimited;
}

std::optional<double> quota_of(const Path& group) {
  const std::vector<std::string> words = split(read_if_present(group / "cpu.max"), ' ');  // "quota period"
  const bool unified = words.size() == 2;
  const auto quota = unified ? number_after(words[0], "") : number_in(group / "cpu.cfs_quota_us");
  const auto period = unified ? number_after(words[1], "") : number_in(group / "cpu.cfs_period_us");
  return quota && period ? std::optional(static_cast<double>(*quota) / static_cast<double>(*period))
                         : std::nullopt;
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

std::optional<std::uint64_t> number_in(const std::filesystem::path& file) {
  return number_after(read_if_present(file), "");
}

std::vector<Path> control_groups(const Path& root, const std::string& controller) {
  std::vector<Path> folders;
  for (const std::string& line : split(read_if_present(root / "proc/self/cgroup"), '\n')) {
    // "id:controllers:path", where version 2 names no controller and the path may have colons.
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3 ||
        (!parts[1].empty() && std::ranges::count(split(parts[1], ','), controller) == 0)) {
      continue;
    }
    for (Path group = join({parts.begin() + 2, parts.end()}, ":");; group = group.parent_path()) {
      folders.push_back(root / "sys/fs/cgroup" / parts[1] / group.relative_path());
      if (!group.has_relative_path()) {
        break;
      }
    }
  }
  return folders;
}

std::uint64_t memory_available(const Path& root) {
  std::uint64_t least =
      1024 * number_after(read_if_present(root / "proc/meminfo"), "MemAvailable:").value_or(0);
  for (const Path& group : control_groups(root, "memory")) {
    // The page cache counts as used there, but gives way.
    const std::string stat = read_if_present(group / "memory.stat");
    const std::uint64_t used =
        number_after(stat, "anon ").value_or(number_after(stat, "total_rss ").value_or(0));
    // Past memory.high nothing is killed, but the kernel slows the group to a crawl.
    for (const char* limit : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      least = std::min(least, left(number_in(group / limit), used));
    }
  }
  return least;
}

std::optional<CpuQuota> cpu_quota(const Path& root) {
  std::optional<CpuQuota> tightest;
  for (const Path& group : control_groups(root, "cpu")) {
    if (const std::optional<double> cores = quota_of(group)) {
      const std::string stat = read_if_present(group / "cpu.stat");
      const std::uint64_t throttled_ns = number_after(stat, "throttled_time ").value_or(0) +
                                         (1000 * number_after(stat, "throttled_usec ").value_or(0));
      const CpuQuota so_far = tightest.value_or(CpuQuota{*cores});
      tightest = {std::min(so_far.cores, *cores),
                  so_far.throttled_s + (static_cast<double>(throttled_ns) / 1e9)};
    }
  }
  return tightest;
}

std::string cpu_model(std::string_view cpuinfo) {
  std::vector<std::string> kinds;
  for (const std::string& core : split(replace_all(std::string(cpuinfo), "\n\n", "\f"), '\f')) {
    std::map<std::string, std::string> fields;
    for (const std::string& line : split(core, '\n')) {
      if (const std::size_t colon = line.find(':'); colon != std::string::npos) {
        fields.emplace(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
      }
    }
    // An Arm core has no name, or only that of its architecture. The last two are POWER's and RISC-V's.
    std::string kind =
        fields.contains("CPU part")
            ? fmt::format("Arm implementer {} part {} variant {} revision {}", fields["CPU implementer"],
                          fields["CPU part"], fields["CPU variant"], fields["CPU revision"])
            : "";
    for (const char* field : {"model name", "cpu", "uarch"}) {
      kind = kind.empty() ? fields[field] : kind;
    }
    if (!kind.empty() && std::ranges::find(kinds, kind) == kinds.end()) {
      kinds.push_back(kind);
    }
  }
  return printable(join(kinds, " + "));
}

std::string how_to_allow_namespaces(const std::filesystem::path& program, const std::filesystem::path& root) {
  if (number_in(root / "proc/sys/kernel/apparmor_restrict_unprivileged_userns") == 1U) {
    return "AppArmor restricts them: write `abi <abi/4.0>, profile discobench-lab \"" + program.string() +
           "\" flags=(unconfined) { userns, }` to /etc/apparmor.d/discobench-lab and run `sudo "
           "apparmor_parser "
           "-r /etc/apparmor.d/discobench-lab`, or allow them to every program until the next boot with "
           "`sudo "
           "sysctl kernel.apparmor_restrict_unprivileged_userns=0`";
  }
  if (number_in(root / "proc/sys/kernel/unprivileged_userns_clone") == 0U) {
    return "allow them with `sudo sysctl kernel.unprivileged_userns_clone=1`";
  }
  return "allow them with `sudo sysctl user.max_user_namespaces=10000`; a container needs to allow unshare "
         "and mount";
}

CpuTicks read_cpu_ticks() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  CpuTicks ticks;
  for (const std::string& line : split(read_if_present("/proc/stat"), '\n')) {
    const auto core = line.starts_with("cpu ") ? std::nullopt : number_after(line, "cpu");
    if (core && CPU_ISSET(*core, &allowed)) {
      std::istringstream columns(line.substr(line.find(' ')));
      std::array<std::uint64_t, 8> spent{};  // user, nice, system, idle, iowait, irq, softirq, steal
      for (std::uint64_t& column : spent) {
        columns >> column;
        ticks.all += column;
        ticks.busy += column;
      }
      ticks.busy -= spent[3] + spent[4];
      ticks.interrupts += spent[5] + spent[6];
      ticks.cores.push_back(static_cast<std::uint32_t>(*core));
    }
  }
  return ticks;
}

std::optional<double> busy_percent(const CpuTicks& from, const CpuTicks& to) {
  if (to.all <= from.all || to.busy < from.busy) {
    return std::nullopt;
  }
  return std::min(100.0,
                  100.0 * static_cast<double>(to.busy - from.busy) / static_cast<double>(to.all - from.all));
}

std::string host_name() {
  return std::string(trim(read_if_present("/proc/sys/kernel/hostname")));
}

std::uint64_t threads_available() {
  const std::string load = read_if_present("/proc/loadavg");  // "0.1 0.2 0.3 running/all last-pid"
  const std::uint64_t all = number_after(load.substr(load.find('/') + 1), "").value_or(0);
  std::uint64_t least = std::min({left(number_in("/proc/sys/kernel/threads-max"), all),
                                  left(number_in("/proc/sys/kernel/pid_max"), all),
                                  left(soft_limit(RLIMIT_NPROC), threads_of_this_user())});
  for (const Path& group : control_groups("/", "pids")) {
    least =
        std::min(least, left(number_in(group / "pids.max"), number_in(group / "pids.current").value_or(0)));
  }
  return least;
}

std::uint64_t descriptor_limit() {
  return soft_limit(RLIMIT_NOFILE);
}

void raise_soft_limits() {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_NPROC}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

}  // namespace discobench
