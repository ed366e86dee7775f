#include "tap/meter.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <ctime>
#include <string_view>

#include "proto/counters.hpp"
#include "proto/participant.pb.h"
#include "tap/clock/slowdown.hpp"

namespace discobench {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// `slots` is a power of two long. A full set takes no more, by when it holds plenty of strangers.
bool insert(std::span<Counter> slots, std::uint64_t hash) {
  for (std::size_t probe = 0; hash != 0 && probe < slots.size(); ++probe) {
    Counter& slot = slots[(hash + probe) & (slots.size() - 1)];
    std::uint64_t present = slot.load(relaxed);
    if ((present == 0 && slot.compare_exchange_strong(present, hash)) || present == hash) {
      return true;
    }
  }
  return hash == 0;
}

/// Handshakes name their algorithm in the clear (DDS Security 9.3.2.5).
std::uint64_t key_agreement_bit(rtps::Bytes datagram) {
  const std::string_view text(reinterpret_cast<const char*>(datagram.data()), datagram.size());
  if (text.find("ECDH+prime256v1") != std::string_view::npos) {
    return 1U << v1::KEY_AGREEMENT_ECDH;
  }
  return text.find("DH+MODP-2048") != std::string_view::npos ? 1U << v1::KEY_AGREEMENT_DH : 0;
}

int socket_option(int fd, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, option, &value, &size);
  return value;
}

/// Linux reports twice what it granted, the other half being for its own bookkeeping.
int granted_buffer(int fd, int option) {
  return socket_option(fd, option) / 2;
}

}  // namespace

std::uint64_t cpu_time_ns() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return (used.tv_sec * 1'000'000'000ULL) + used.tv_nsec;
}

Milestone Milestone::now(const Counters& counters, std::int64_t ns) {
  Milestone totals{.at_ns = ns};
  std::ranges::copy(counters.traffic.bytes_sent, totals.bytes_sent.begin());
  totals.bytes_received = counters.traffic.bytes_received;
  totals.packets_sent = counters.traffic.packets_sent;
  totals.packets_received = counters.traffic.packets_received;
  totals.cpu_ns = cpu_time_ns();
  return totals;
}

void Milestone::complete(Counters& counters) const {
  std::copy(bytes_sent.begin(), bytes_sent.end(), counters.at_complete.bytes_sent.begin());
  counters.at_complete.bytes_received = bytes_received;
  counters.at_complete.packets_sent = packets_sent;
  counters.at_complete.packets_received = packets_received;
  counters.cpu_at_complete_ns = cpu_ns;
  counters.complete_ns = at_ns;
}

Meter::Meter(std::vector<Counters*> blocks)
    : blocks_(std::move(blocks)),
      counters_(*blocks_.front()),
      heard_(heard_set(counters_, counters_.heard_offset, counters_.heard_slots)) {}

void Meter::note_spoken(rtps::Bytes header) {
  const std::uint64_t name = rtps::sender_hash(header);
  for (auto block = blocks_.begin(); block != blocks_.end() && !insert((*block)->spoken, name); ++block) {
  }
}

void Meter::note_heard(rtps::Bytes header) {
  insert(heard_, rtps::sender_hash(header));
}

void Meter::note_found(std::uint64_t name) {
  if (counters_.counts_streams != 0) {
    insert(heard_, name);
  }
}

void Meter::count_sent(rtps::Bytes plain, std::size_t wire_size, bool encrypted) {
  checkpoint();
  rtps::ClassBytes bytes = rtps::classify(plain);
  const auto of = [&](TrafficClass kind) -> std::size_t& { return bytes[static_cast<std::size_t>(kind)]; };
  if (of(TrafficClass::handshake) > 0 && counters_.key_agreements.load(relaxed) == 0) {
    counters_.key_agreements |= key_agreement_bit(plain);
  }
  if (of(TrafficClass::sedp) > 0 && announced != nullptr) {
    announced->count(plain);
  }
  if (wire_size > plain.size()) {
    if (encrypted) {
      bytes = {};
      of(TrafficClass::encrypted) = plain.size() - rtps::header_size;
      of(TrafficClass::other) = rtps::header_size;
    }
    of(TrafficClass::other) += wire_size - plain.size();
  }
  for (std::size_t kind = 0; kind < traffic_classes; ++kind) {
    if (bytes[kind] > 0) {
      counters_.traffic.bytes_sent[kind].fetch_add(bytes[kind], relaxed);
    }
  }
  counters_.traffic.packets_sent.fetch_add(1, relaxed);
}

void Meter::count_received(rtps::Bytes header, std::size_t wire_size) {
  checkpoint();
  note_heard(header);
  counters_.traffic.bytes_received.fetch_add(wire_size, relaxed);
  counters_.traffic.packets_received.fetch_add(1, relaxed);
}

void Meter::count_sent(std::size_t wire_size) {
  checkpoint();
  counters_.traffic.bytes_sent[static_cast<std::size_t>(TrafficClass::user)].fetch_add(wire_size, relaxed);
  counters_.traffic.packets_sent.fetch_add(1, relaxed);
}

void Meter::begin_checkpoints() {
  checkpoints_ = true;
  checkpoint();
}

void Meter::checkpoint() {
  if (!checkpoints_.load(relaxed)) {
    return;
  }
  const std::int64_t now = run_now_ns();
  if (now < next_checkpoint_ns_.load(relaxed)) {
    return;
  }
  const std::unique_lock lock(checkpoint_mutex_, std::try_to_lock);
  if (!lock || now < next_checkpoint_ns_) {
    return;
  }
  next_checkpoint_ns_ = now + std::max<std::int64_t>(checkpoint_interval_ns, (now - thinning_from_ns_) / 50);
  const TrafficCounters& traffic = counters_.traffic;
  Checkpoint& next = counters_.checkpoints[counters_.checkpoints_written % counters_.checkpoints.size()];
  next.at_ns = now;
  next.bytes_sent = traffic.all_bytes_sent();
  next.bytes_received = traffic.bytes_received.load();
  next.packets_sent = traffic.packets_sent.load();
  next.packets_received = traffic.packets_received.load();
  next.cpu_ns = cpu_time_ns();
  ++counters_.checkpoints_written;
}

void Meter::buffer_asked(int fd, int option, int bytes) {
  SocketBuffer& buffer = option == SO_RCVBUF ? counters_.receive_buffer : counters_.send_buffer;
  if (static_cast<std::uint64_t>(bytes) >= buffer.asked) {
    buffer.asked = bytes;
    buffer.granted = granted_buffer(fd, option);
  }
}

void Meter::bound(int fd, std::uint32_t number, bool succeeded) {
  const int fault = errno;
  // ROS 2's reader of the graph tries the ports from 7000 on until one is free, and can do without.
  const bool is_participants = number >= port::base;
  if (socket_option(fd, SO_TYPE) == SOCK_DGRAM) {
    if (succeeded) {
      if (counters_.receive_buffer.asked == 0) {
        raise_to(counters_.receive_buffer.granted, granted_buffer(fd, SO_RCVBUF));
      }
      if (counters_.send_buffer.asked == 0) {
        raise_to(counters_.send_buffer.granted, granted_buffer(fd, SO_SNDBUF));
      }
      const bool shared = socket_option(fd, SO_REUSEADDR) != 0;  // As multicast ports are
      counters_.ports_bound += is_participants && !shared ? 1 : 0;
    } else if (fault == EADDRINUSE && is_participants) {
      ++counters_.ports_refused;
    }
  }
  errno = fault;
}

}  // namespace discobench
