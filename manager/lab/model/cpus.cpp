#include "manager/lab/model/cpus.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "common/processes.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

/// The kernel counts idle time in steps of 10 ms.
constexpr double shortest_window_s = 0.1;
constexpr double shortest_look_period_s = 0.01;
/// Of the machine. With less idle time than this, work may have been left waiting.
constexpr double least_idle_share = 0.03;

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t process : numbered_entries("/proc")) {
    children.emplace(parent_of(process), process);
  }
  return children;
}

void add_descendants(const std::multimap<pid_t, pid_t>& children, pid_t parent,
                     std::map<pid_t, double>& found) {
  for (auto [child, end] = children.equal_range(parent); child != end; ++child) {
    found[child->second] = 0;
    add_descendants(children, child->second, found);
  }
}

/// 0 once it has ended.
double cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) {
    clock_gettime(clock, &used);
  }
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

}  // namespace

CpuModel::CpuModel(const CpuGroups& groups, const std::string& name, const v1::LabModel& model,
                   const std::vector<pid_t>& agents)
    : groups_(groups), period_s_(model.cpus().period_s()) {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  for (const pid_t agent : agents) {
    const auto own = model.own_cpus().find(static_cast<std::uint32_t>(hosts_.size()));
    Host& host =
        hosts_.emplace_back(Host{.group = fmt::format("{}-host{}", name, hosts_.size() + 1),
                                 .cpus = own == model.own_cpus().end() ? model.cpus() : own->second});
    groups_.make(host.group, false);
    groups_.limit(host.group, host.cpus.host_cores(), host.cpus.period_s());
    add_descendants(children, agent, host.cpu_s);
    confine_new_threads(host);
    may_fork_ = may_fork_ || host.cpu_s.size() > children.count(agent);
  }
  for (const auto& [parent, child] : children) {
    processes_.insert(child);
  }
  take_usage();
  for (Host& host : hosts_) {
    host.used_s = 0;
  }
  applied_ = window_began_ = Clock::now();
  ticks_ = read_cpu_ticks();
  thread_ = std::jthread(std::bind_front(&CpuModel::watch, this));
}

// Somebody's own program may start others. Those are born in its group, so only their accounts are missing.
void CpuModel::adopt_new_processes() {
  std::set<pid_t> present;
  for (const pid_t process : numbered_entries("/proc")) {
    present.insert(process);
    const pid_t parent = processes_.contains(process) ? 0 : parent_of(process);
    for (Host& host : hosts_) {
      if (host.cpu_s.contains(parent)) {
        host.cpu_s[process] = 0;
      }
    }
  }
  processes_ = std::move(present);
}

// A new thread is born in its maker's group, and shares that one's core until it is found.
void CpuModel::confine_new_threads(Host& host) {
  for (const auto& [process, cpu_s] : host.cpu_s) {
    for (const pid_t thread : numbered_entries(fmt::format("/proc/{}/task", process))) {
      if (!host.threads.insert(thread).second) {
        continue;
      }
      if (host.cpus.thread_cores() >= host.cpus.host_cores()) {
        groups_.move(thread, host.group);
        continue;
      }
      const std::filesystem::path& group = thread_groups_.emplace_back(host.group / std::to_string(thread));
      groups_.make(group, true);
      groups_.limit(group, host.cpus.thread_cores(), host.cpus.period_s());
      groups_.move(thread, group);
    }
  }
}

double CpuModel::take_usage() {
  double all = 0;
  for (Host& host : hosts_) {
    for (auto& [process, before] : host.cpu_s) {
      const double used = std::max(0.0, cpu_seconds(process) - before);
      before += used;
      host.used_s += used;
      all += used;
    }
  }
  return all;
}

void CpuModel::judge_window() {
  const Clock::time_point from = std::exchange(window_began_, Clock::now());
  const CpuTicks before = std::exchange(ticks_, read_cpu_ticks());
  const double span_s = Seconds(window_began_ - from).count();
  const double idle_s = static_cast<double>((ticks_.all - ticks_.busy) - (before.all - before.busy)) /
                        static_cast<double>(sysconf(_SC_CLK_TCK));
  const double used_s = take_usage();
  double allowed_s = 0;
  for (const Host& host : hosts_) {
    allowed_s += host.cpu_s.empty() ? 0 : span_s * host.cpus.host_cores();
  }
  if (idle_s < least_idle_share * span_s * static_cast<double>(ticks_.cores.size()) && used_s < allowed_s) {
    v1::ModelReport::Shortfall& shortfall = *found_.add_shortfalls();
    shortfall.set_from_ns(to_ns(from));
    shortfall.set_to_ns(to_ns(window_began_));
    shortfall.set_share(1 - (used_s / allowed_s));
  }
}

void CpuModel::watch(const std::stop_token& stop) {
  const Clock::duration look_period = to_duration(std::max(shortest_look_period_s, period_s_ / 2));
  const Clock::duration window = to_duration(std::max(shortest_window_s, period_s_));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  try {
    while (!never.wait_for(lock, stop, look_period, [&] { return stop.stop_requested(); })) {
      if (may_fork_) {
        adopt_new_processes();
      }
      for (Host& host : hosts_) {
        if (host.cpus.thread_cores() < host.cpus.host_cores()) {
          confine_new_threads(host);
        }
      }
      if (Clock::now() - window_began_ >= window) {
        judge_window();
      }
    }
    judge_window();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void CpuModel::free() {
  const Clock::time_point freed = Clock::now();
  thread_ = {};  // Stops it, and waits
  found_.set_span_s(Seconds(freed - applied_).count());
  for (const std::filesystem::path& group : thread_groups_) {
    groups_.lift(group);
  }
  for (const Host& host : hosts_) {
    groups_.lift(host.group);
  }
}

v1::ModelReport CpuModel::report() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  v1::ModelReport report = found_;
  for (const Host& host : hosts_) {
    report.add_hosts()->set_cpu_s(host.used_s);
  }
  return report;
}

}  // namespace discobench
