#include "manager/lab/model/groups.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <random>

#include "common/program/machine.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view top_prefix = "discobench-lab-";

bool is_unified() {
  return std::filesystem::exists("/sys/fs/cgroup/cgroup.controllers");
}

/// Empty if there is none with the controller.
Path own_cpu_group() {
  for (const Path& group : control_groups("/", "cpu")) {
    if (std::error_code ignored;
        std::filesystem::exists(group / (is_unified() ? "cgroup.controllers" : "cpu.shares"), ignored)) {
      return group;
    }
  }
  return {};
}

/// Gives the error's number, or 0.
int try_to_set(const Path& file, const std::string& text) {
  const Descriptor opened(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return opened && write(opened.get(), text.data(), text.size()) >= 0 ? 0 : errno;
}

void set(const Path& file, const std::string& text) {
  if (const int number = try_to_set(file, text)) {
    throw failure(fmt::format("cannot write {} to {}: {}", quote(text), file.string(), errno_text(number)));
  }
}

/// Invalid if another process holds it.
Descriptor lock_folder(const Path& folder, int flags) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return lock && flock(lock.get(), LOCK_EX | flags) == 0 ? std::move(lock) : Descriptor();
}

std::vector<Path> groups_in(const Path& group) {
  std::vector<Path> groups;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(group, ignored)) {
    if (entry.is_directory(ignored)) {
      groups.push_back(entry.path());
    }
  }
  return groups;
}

void remove_empty(const Path& group) {
  std::ranges::for_each(groups_in(group), remove_empty);
  rmdir(group.c_str());
}

std::vector<std::string> through_systemd() {
  const Path program = find_program("systemd-run");
  if (program.empty() || !std::filesystem::exists("/run/systemd/system")) {
    throw bad_input("this machine has control groups of version 2, and no systemd to hand one out",
                    "run discobench outside the container, or use `slowdown` alone");
  }
  std::vector<std::string> launcher{program, "--scope", "--quiet", "--collect", "--property=Delegate=yes"};
  if (geteuid() == 0) {
    return launcher;
  }
  const std::string controllers = read_if_present(
      fmt::format("/sys/fs/cgroup/user.slice/user-{0}.slice/user@{0}.service/cgroup.controllers", geteuid()));
  if (controllers.empty() || secure_getenv("XDG_RUNTIME_DIR") == nullptr) {
    throw bad_input("systemd has no session of this user's here, so it hands out no control group",
                    "log in as this user, as `su` and `sudo` do not, or run discobench as root");
  }
  if (std::ranges::count(split(trim(controllers), ' '), "cpu") == 0) {
    throw bad_input("systemd does not delegate the cpu controller to users here",
                    "write the lines `[Service]` and `Delegate=cpu memory pids` to "
                    "/etc/systemd/system/user@.service.d/delegate.conf, and restart the machine");
  }
  launcher.emplace_back("--user");
  return launcher;
}

}  // namespace

std::vector<std::string> cpu_group_launcher() {
  if (is_unified()) {
    return through_systemd();
  }
  const Path own = own_cpu_group();
  if (own.empty() || !std::filesystem::exists(own / "cpu.cfs_quota_us")) {
    throw bad_input("this machine has no control groups that limit CPU time",
                    "use a kernel with CONFIG_CFS_BANDWIDTH, or `slowdown` alone");
  }
  if (access(own.c_str(), W_OK) != 0) {
    throw bad_input(
        "this machine has control groups of version 1, and this user cannot make one in " + own.string(),
        "run discobench as root, or boot with systemd.unified_cgroup_hierarchy=1");
  }
  return {};
}

void remove_stale_cpu_groups() {
  if (is_unified()) {
    return;  // systemd removes a scope, and all below it, when its last process ends
  }
  const Path own = own_cpu_group();
  const Descriptor turn =
      lock_folder(own, LOCK_NB);  // A lab that holds it is making its group, or doing this
  for (const Path& group : turn ? groups_in(own) : std::vector<Path>()) {
    if (group.filename().string().starts_with(top_prefix) && lock_folder(group, LOCK_NB)) {
      remove_empty(group);
    }
  }
}

// Labs in two PID namespaces can have one process id, so that does not make a name.
CpuGroups::CpuGroups()
    : unified_(is_unified()),
      top_(own_cpu_group() / fmt::format("{}{}-{:08x}", top_prefix, getpid(), std::random_device()())) {
  const Descriptor turn = lock_folder(top_.parent_path(), 0);
  if (unified_) {
    set(top_.parent_path() / "cgroup.subtree_control", "+cpu");
  }
  make({}, false);
  lock_ = lock_folder(top_, LOCK_NB);
}

CpuGroups::~CpuGroups() {
  remove_empty(top_);
}

void CpuGroups::make(const Path& group, bool leaf) const {
  checked(mkdir((top_ / group).c_str(), 0755), "make the control group " + (top_ / group).string());
  if (unified_) {
    set(top_ / group / "cgroup.type", "threaded");
  }
  if (unified_ && !leaf) {
    set(top_ / group / "cgroup.subtree_control", "+cpu");
  }
}

void CpuGroups::limit(const Path& group, double cores, double period_s) const {
  const std::string period = std::to_string(std::llround(period_s * 1e6));
  const std::string quota = std::to_string(std::llround(cores * period_s * 1e6));
  if (unified_) {
    set(top_ / group / "cpu.max", quota + " " + period);
  } else {
    set(top_ / group / "cpu.cfs_period_us", period);
    set(top_ / group / "cpu.cfs_quota_us", quota);
  }
}

void CpuGroups::lift(const Path& group) const {
  set(top_ / group / (unified_ ? "cpu.max" : "cpu.cfs_quota_us"), unified_ ? "max" : "-1");
}

void CpuGroups::move(pid_t thread, const Path& group) const {
  const int number =
      try_to_set(top_ / group / (unified_ ? "cgroup.threads" : "tasks"), std::to_string(thread));
  if (number != 0 && number != ESRCH) {
    throw failure(fmt::format("cannot move a thread to {}: {}", (top_ / group).string(), errno_text(number)));
  }
}

void CpuGroups::prune() const {
  std::ranges::for_each(groups_in(top_), remove_empty);
}

}  // namespace discobench
