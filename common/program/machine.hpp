// What the kernel and the control groups allow this process. Both versions of control groups are read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace discobench {

/// The number after `label` in a file like /proc/meminfo, where each line starts with its label.
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label);
std::optional<std::uint64_t> number_in(const std::filesystem::path& file);

/// `root` is the folder that holds proc/ and sys/.
std::uint64_t memory_available(const std::filesystem::path& root = "/");

/// The tightest CPU quota above this process.
struct CpuQuota {
  double cores = 0;
  double throttled_s = 0;  // For how long all the quotas above it have held their groups back, over all cores
};
std::optional<CpuQuota> cpu_quota(const std::filesystem::path& root = "/");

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
