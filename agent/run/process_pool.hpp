// A host's processes in one run: it loads them, listens to them, and ends them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "agent/host/capture.hpp"
#include "agent/host/shared_memory.hpp"
#include "agent/run/running_process.hpp"
#include "common/file.hpp"

namespace discobench {

/// Destroying it ends them, and removes their files.
class ProcessPool {
 public:
  /// Throws bad input if the plan, which must outlast it, cannot be run here.
  ProcessPool(const v1::HostPlan& plan, const Testapps& testapps, const v1::Host& host,
              const std::filesystem::path& folder);
  ProcessPool(const ProcessPool&) = delete;
  ProcessPool& operator=(const ProcessPool&) = delete;
  ~ProcessPool();

  /// Starts as many as may be loading at once.
  void load_more();
  [[nodiscard]] bool all_ready() const { return ready_ >= plan_.processes_size(); }
  [[nodiscard]] const v1::Ready& first_ready() const { return first_ready_; }
  [[nodiscard]] std::uint32_t participants_ready() const { return participants_ready_; }

  /// Readable when `attend` has something to do.
  [[nodiscard]] int fd() const { return epoll_.get(); }
  std::vector<v1::Crash> attend();

  /// Null if it is another host's.
  RunningProcess* find(std::uint32_t participant);
  /// Throws bad input if it is.
  RunningProcess& at(std::uint32_t participant);
  /// Whether the first phase acts on the process of that index.
  [[nodiscard]] bool is_initial(std::uint32_t process) const { return initial_.contains(process); }

  /// It is about to go for good.
  void remove(RunningProcess& process);
  /// If the plan asks for them.
  void note_ports();
  [[nodiscard]] std::vector<v1::LogGroup> log_groups() const { return log_groups_.groups(); }

  /// Their counters stay.
  void end_all();
  /// For good.
  void suspend_all();
  /// After that. It hands the capture over in pieces, if there is one.
  void clear(const std::function<void(std::string)>& deliver);

  [[nodiscard]] Processes& processes() { return processes_; }
  [[nodiscard]] const Processes& processes() const { return processes_; }

 private:
  void load_next();
  void note_shared_files(const RunningProcess& process);
  void signal_all();

  const v1::HostPlan& plan_;
  std::vector<const Testapp*> testapps_;         // For each program
  std::vector<Secrets> secrets_;                 // Likewise
  v1::Assignment common_;                        // What all of its participants' assignments have
  std::map<std::uint32_t, std::size_t> places_;  // Of each participant's process
  std::set<std::uint32_t> initial_;
  TemporaryFolder folder_;
  Descriptor epoll_;
  std::optional<SharedMemoryFiles> shared_files_;  // Before the processes, so that it outlasts them
  std::optional<Capture> capture_;
  LogGroups log_groups_;
  Processes processes_;
  int ready_ = 0;
  std::uint32_t participants_ready_ = 0;
  v1::Ready first_ready_;
};

}  // namespace discobench
