#include "manager/lab/network/lab_network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <map>

#include "common/error.hpp"
#include "manager/lab/network/loss_rules.hpp"
#include "manager/lab/network/wakeups.hpp"

namespace discobench {

LabNetwork::LabNetwork(Fabric& fabric, v1::Network network) : fabric_(fabric), network_(std::move(network)) {
  // A lost segment must be one that a wire would carry.
  const bool loses_segments = network_.tcp() && network_.loss() > 0;
  fabric_.set_offloads(!network_.has_links() && !loses_segments);
  fabric_.set_bridged(!network_.has_links());
  if (network_.has_links()) {
    switch_.emplace(network_,
                    std::vector(fabric_.ports().begin(), fabric_.ports().begin() + network_.hosts()));
  }
  for (std::uint32_t host = 0; network_.tcp_slowdown() > 0 && host < network_.hosts(); ++host) {
    tcp_timers_.emplace_back(fabric_, host, network_.tcp_slowdown());
  }
}

void LabNetwork::set_fault(v1::StepAction kind, std::uint32_t host, bool on) {
  switch (kind) {
    case v1::STEP_ACTION_OUTAGE:
      switch_ ? switch_->set_cut_off(host, on) : fabric_.set_cut_off(host, on);
      break;
    default:
      throw failure("the lab cannot make the fault " + v1::StepAction_Name(kind));
  }
  const std::lock_guard lock(mutex_);
  on ? void(in_force_.emplace(kind, host)) : void(in_force_.erase({kind, host}));
}

void LabNetwork::start_loss() {
  for (std::uint32_t host = 0; host < network_.hosts(); ++host) {
    fabric_.nft(host, loss_rules(draw_losses(network_.loss(), network_.seed(), host)));
  }
  lossy_ = true;
}

void LabNetwork::schedule(std::vector<v1::Fault> faults, Clock::time_point at) {
  timer_ = {};  // Stops it, and waits
  timer_ = std::jthread([this, faults = std::move(faults), at](const std::stop_token& stop) {
    try {
      keep_schedule(stop, faults, at);
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  });
}

// Once it is stopped, it does the rest without waiting.
void LabNetwork::keep_schedule(const std::stop_token& stop, const std::vector<v1::Fault>& faults,
                               Clock::time_point at) {
  ask_for_prompt_wakeups();
  std::multimap<Clock::time_point, std::pair<const v1::Fault*, bool>> changes;
  for (const v1::Fault& fault : faults) {
    changes.emplace(at, std::pair(&fault, true));
    if (fault.has_for_ns()) {
      changes.emplace(at + std::chrono::nanoseconds(fault.for_ns()), std::pair(&fault, false));
    }
  }
  std::condition_variable_any never;
  for (const auto& [due, change] : changes) {
    std::unique_lock lock(mutex_);
    never.wait_until(lock, stop, due, [] { return false; });
    lock.unlock();
    for (const std::uint32_t host : change.first->hosts()) {
      set_fault(change.first->kind(), host, change.second);
    }
    lock.lock();
    lateness_ = std::max(lateness_, Clock::now() - due);
  }
}

v1::NetworkReport LabNetwork::read() {
  v1::NetworkReport report;
  report.set_span_s(Seconds(Clock::now() - laid_).count());
  for (std::uint32_t host = 0; host < network_.hosts(); ++host) {
    v1::NetworkReport::Host& counts = *report.add_hosts();
    if (lossy_) {
      read_losses(fabric_.nft_table(host, loss_table), host, network_.hosts(), counts);
    }
  }
  if (switch_) {
    switch_->report(report);
  }
  const std::lock_guard lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  report.set_fault_lateness_ns(std::exchange(lateness_, {}).count());
  return report;
}

void LabNetwork::clear() {
  timer_ = {};
  for (const auto& [kind, host] : std::set(in_force_)) {
    set_fault(kind, host, false);
  }
  for (std::uint32_t host = 0; lossy_ && host < network_.hosts(); ++host) {
    fabric_.nft(host, fmt::format("delete table {}", loss_table));
  }
  std::ranges::for_each(tcp_timers_, &SlowTcpTimers::lift);
}

}  // namespace discobench
