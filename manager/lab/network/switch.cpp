#include "manager/lab/network/switch.hpp"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "manager/lab/network/wiring.hpp"

namespace discobench {
namespace {

// Frames come in through a ring, which net.core.rmem_max does not limit as it does a socket's buffer.
constexpr unsigned slot_bytes = 2048;
constexpr unsigned block_bytes = 64 << 10;
constexpr unsigned ring_slots = 16384;
constexpr std::size_t ring_bytes = std::size_t{slot_bytes} * ring_slots;
/// A long delay at no stated rate could hold any number. These take 400 MB at most.
constexpr std::size_t most_frames_under_way = 250'000;
constexpr unsigned frames_in_a_turn = 256;

}  // namespace

Switch::Switch(const v1::Network& network, std::vector<int> ports, lab::Page& page)
    : ports_(std::move(ports)),
      page_(page),
      socket_(checked(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), "make a packet socket")),
      links_(network, std::bind_front(&Switch::deliver, this),
             std::bind_front(&Charges::release, &charges_)) {
  const int version = TPACKET_V2;
  const tpacket_req layout{block_bytes, ring_bytes / block_bytes, slot_bytes, ring_slots};
  checked(setsockopt(socket_.get(), SOL_PACKET, PACKET_VERSION, &version, sizeof version),
          "choose a ring's format");
  checked(setsockopt(socket_.get(), SOL_PACKET, PACKET_RX_RING, &layout, sizeof layout),
          "make a ring for frames");
  void* memory = mmap(nullptr, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, socket_.get(), 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map the ring for frames");
  }
  ring_ = {static_cast<char*>(memory), [](char* mapped) { munmap(mapped, ring_bytes); }};
  const sockaddr_ll every_port{.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL)};
  checked(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&every_port), sizeof every_port),
          "listen on the lab's ports");
}

bool Switch::advance(Clock::time_point now) {
  const std::uint64_t before = delivered_;
  if (!take_frames(now)) {
    return true;
  }
  links_.advance(now);
  return charges_.note_look() || delivered_ != before;
}

// The lockstep clock stands meanwhile, so nothing can be late.
bool Switch::take_frames(Clock::time_point now) {
  for (unsigned taken = 0; taken < (page_.has_clock ? ring_slots : frames_in_a_turn); ++taken) {
    char* const slot = ring_.get() + (next_slot_ * slot_bytes);
    auto& header = *reinterpret_cast<tpacket2_hdr*>(slot);
    const std::atomic_ref status(header.tp_status);
    if ((status.load(std::memory_order_acquire) & TP_STATUS_USER) == 0) {
      return true;
    }
    const auto& source = *reinterpret_cast<const sockaddr_ll*>(slot + TPACKET_ALIGN(sizeof header));
    const auto port = std::ranges::find(ports_, source.sll_ifindex);
    if (port != ports_.end() && source.sll_pkttype != PACKET_OUTGOING) {
      // The kernel's stamp, so that the time which a frame waited for this thread counts towards its delay.
      const auto age = std::chrono::system_clock::now().time_since_epoch() -
                       std::chrono::seconds(header.tp_sec) - std::chrono::nanoseconds(header.tp_nsec);
      Frame frame{.from = static_cast<std::uint32_t>(port - ports_.begin()),
                  .sent = page_.has_clock ? now : Clock::now() - std::max<Clock::duration>(age, {}),
                  .bytes = {slot + header.tp_mac, header.tp_snaplen}};
      if ((frame.bytes[0] & 1) == 0) {
        const unsigned number = (256U * static_cast<unsigned char>(frame.bytes[ETH_ALEN - 2])) +
                                static_cast<unsigned char>(frame.bytes[ETH_ALEN - 1]);
        frame.to =
            number == gateway_number ? frame.from : number - 1;  // The links hand none back to its sender
      }
      if (header.tp_len > header.tp_snaplen || links_.events_pending() >= most_frames_under_way) {
        ++missed_;
      } else if (frame.to.value_or(0) < ports_.size()) {
        charges_.take(frame);
        links_.send(std::move(frame));
      }
    }
    status.store(TP_STATUS_KERNEL, std::memory_order_release);
    next_slot_ = (next_slot_ + 1) % ring_slots;
  }
  return false;
}

void Switch::deliver(const Frame& frame, std::uint32_t host, Clock::time_point due) {
  const sockaddr_ll port{.sll_family = AF_PACKET, .sll_ifindex = ports_[host]};
  ++delivered_;
  transit_ += due - frame.sent;
  lateness_ += page_.has_clock ? Clock::duration() : Clock::now() - due;
  if (sendto(socket_.get(), frame.bytes.data(), frame.bytes.size(), 0,
             reinterpret_cast<const sockaddr*>(&port), sizeof port) < 0) {
    ++missed_;
  }
  page_.host(host).got_traffic = true;
}

void Switch::report(v1::NetworkReport& report) {
  tpacket_stats statistics{};
  socklen_t size = sizeof statistics;
  checked(getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &statistics, &size),
          "count the missed frames");
  missed_ += statistics.tp_drops;
  report.set_frames_missed(missed_);
  const auto frames = static_cast<double>(std::max<std::uint64_t>(delivered_, 1));
  report.set_transit_s(transit_.count() / frames);
  report.set_lateness_s(lateness_.count() / frames);
  for (int host = 0; std::cmp_less(host, ports_.size()); ++host) {
    report.mutable_hosts(host)->MergeFrom(links_.counts(host));
    report.mutable_hosts(host)->set_send_blocked_s(
        Seconds(std::chrono::nanoseconds(page_.host(host).send_blocked_ns)).count());
  }
}

}  // namespace discobench
