// What the kernel and the control groups allow this process. Both versions of control groups are read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace discobench {

/// The number after `label` in a file like /proc/meminfo, where each line starts with its label.
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label);
std::optional<std::uint64_t> number_in(const std::filesystem::path& file);

/// The folders of this process's control groups for a controller, each followed by all the groups above it.
/// `root` is the folder that holds proc/ and sys/.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root,
                                                  const std::string& controller);

std::uint64_t memory_available(const std::filesystem::path& root = "/");

/// The tightest CPU quota above this process.
struct CpuQuota {
  double cores = 0;
  double throttled_s = 0;  // For how long all the quotas above it have held their groups back, over all cores
};
std::optional<CpuQuota> cpu_quota(const std::filesystem::path& root = "/");

/// Clock ticks of the cores that this process may run on.
struct CpuTicks {
  std::uint64_t busy = 0;
  std::uint64_t all = 0;
  std::uint64_t interrupts = 0;  // Part of `busy`
  std::vector<std::uint32_t> cores;
};

CpuTicks read_cpu_ticks();
/// Nothing if not one tick has passed.
std::optional<double> busy_percent(const CpuTicks& from, const CpuTicks& to);

std::string host_name();

/// What tells this CPU from others, from the text of /proc/cpuinfo. Each kind of core is named once.
std::string cpu_model(std::string_view cpuinfo);

/// The remedy where `program` was refused a user namespace, or the rights in one.
std::string how_to_allow_namespaces(const std::filesystem::path& program,
                                    const std::filesystem::path& root = "/");

/// How many more processes and threads it may start.
std::uint64_t threads_available();
std::uint64_t descriptor_limit();
/// Those of descriptors and of threads, as far as the hard limits allow.
void raise_soft_limits();

}  // namespace discobench
