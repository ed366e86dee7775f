#include "manager/lab/network/lab_network.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "manager/lab/network/loss_rules.hpp"

namespace discobench {
namespace {

bool has_only_a_rate(const v1::Network& network) {
  const v1::Network::Links& link = network.links();
  return network.own_links().empty() && link.bits_per_s() > 0 &&
         link.multicast_bits_per_s() == link.bits_per_s() && link.delay_s() == 0 &&
         link.multicast_loss() == 0 && !link.shared() && !link.has_radio();
}

}  // namespace

LabNetwork::LabNetwork(Fabric& fabric, v1::Network network, lab::Page& page, Clock::time_point now)
    : fabric_(fabric), network_(std::move(network)), laid_(now) {
  // A lost segment must be one that a wire would carry.
  const bool loses_segments = network_.tcp() && network_.loss() > 0;
  fabric_.set_offloads(!network_.has_links() && !loses_segments);
  const bool by_kernel = network_.prefers_kernel() && has_only_a_rate(network_);
  fabric_.set_bridged(!network_.has_links() || by_kernel);
  for (; by_kernel && kernel_queues_ < network_.hosts(); ++kernel_queues_) {
    fabric_.tc(kernel_queues_,
               fmt::format("qdisc add dev eth0 root handle 1: tbf rate {:.0f}bit burst 3028 limit 1\n"
                           "qdisc add dev eth0 parent 1:1 pfifo limit {}\n",
                           network_.links().bits_per_s(), LinkModel::queue_limit));
  }
  if (network_.has_links() && !by_kernel) {
    v1::Network site = network_;
    site.set_hosts(network_.hosts() - network_.hosts_off_site());
    switch_.emplace(site, std::vector(fabric_.ports().begin(), fabric_.ports().begin() + site.hosts()), page);
  }
  for (std::uint32_t host = 0; network_.tcp_slowdown() > 0 && host < network_.hosts(); ++host) {
    tcp_timers_.emplace_back(fabric_, host, network_.tcp_slowdown());
  }
}

void LabNetwork::make(const Change& change) {
  switch (change.kind) {
    case v1::STEP_ACTION_OUTAGE:
      switch_ ? switch_->set_cut_off(change.host, change.on) : fabric_.set_cut_off(change.host, change.on);
      break;
    case v1::STEP_ACTION_READDRESS:
      fabric_.set_moves(change.host, change.on ? fabric_.moves(change.host) + 1 : 0);
      break;
    default:
      throw failure("the lab cannot make the fault " + v1::StepAction_Name(change.kind));
  }
  if (change.on) {
    in_force_.emplace(change.kind, change.host);
  } else {
    in_force_.erase({change.kind, change.host});
  }
}

void LabNetwork::start_loss() {
  for (std::uint32_t host = 0; host < network_.hosts(); ++host) {
    fabric_.nft(host, loss_rules(draw_losses(network_.loss(), network_.seed(), host)));
  }
  lossy_ = true;
}

void LabNetwork::schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults, Clock::time_point at) {
  for (const v1::Fault& fault : faults) {
    for (const std::uint32_t host : fault.hosts()) {
      changes_.emplace(at, Change{fault.kind(), host, true});
      if (fault.has_for_ns()) {
        changes_.emplace(at + std::chrono::nanoseconds(fault.for_ns()), Change{fault.kind(), host, false});
      }
    }
  }
}

Clock::time_point LabNetwork::next_event() const {
  constexpr Clock::time_point never = Clock::time_point::max();
  return std::min(changes_.empty() ? never : changes_.begin()->first,
                  switch_ ? switch_->next_event() : never);
}

bool LabNetwork::advance(Clock::time_point now) {
  const bool has_woken = switch_ && switch_->advance(now);
  while (!changes_.empty() && changes_.begin()->first <= now) {
    const auto due = changes_.extract(changes_.begin());
    make(due.mapped());
    lateness_ = std::max(lateness_, now - due.key());
  }
  return has_woken;
}

bool LabNetwork::may_have_lost() {
  const std::uint64_t drops = switch_ ? switch_->drops() : 0;
  return std::exchange(drops_told_, drops) != drops || lossy_ || !in_force_.empty();
}

v1::NetworkReport LabNetwork::read(Clock::time_point now) {
  v1::NetworkReport report;
  report.set_span_s(Seconds(now - laid_).count());
  for (std::uint32_t host = 0; host < network_.hosts(); ++host) {
    v1::NetworkReport::Host& counts = *report.add_hosts();
    counts.set_unreached(fabric_.is_unreached(host));
    if (lossy_) {
      read_losses(fabric_.nft_table(host, loss_table), host, network_.hosts(), counts);
    }
  }
  if (switch_) {
    switch_->report(report);
  }
  report.set_fault_lateness_ns(std::exchange(lateness_, {}).count());
  return report;
}

void LabNetwork::clear() {
  for (const auto& [kind, host] : std::set(in_force_)) {
    make({kind, host, false});
  }
  for (std::uint32_t host = 0; lossy_ && host < network_.hosts(); ++host) {
    fabric_.nft(host, fmt::format("delete table {}", loss_table));
  }
  for (std::uint32_t host = 0; host < kernel_queues_; ++host) {
    fabric_.tc(host, "qdisc delete dev eth0 root\n");
  }
  std::ranges::for_each(tcp_timers_, &SlowTcpTimers::lift);
}

}  // namespace discobench
