#include "monitor/watch/ring.hpp"

#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "common/error.hpp"

namespace discobench::watch {
namespace {

using Octets = std::vector<std::uint8_t>;

constexpr std::size_t file_header_size = 24;
constexpr std::size_t record_header_size = 16;
constexpr std::size_t cooked_header_size = 16;
/// What a frame takes in memory besides its bytes, which is more than it takes in a file.
constexpr std::size_t overhead = 64;

/// What is not known to be discovery is dropped, since it may be a sample in a vendor's own form.
bool is_of_discovery(const rtps::Submessage& submessage, const captures::Capture& capture) {
  if (submessage.kind != TrafficClass::user) {
    return submessage.kind != TrafficClass::other && submessage.kind != TrafficClass::encrypted;
  }
  if (const auto acknowledgement = submessage.acknowledgement()) {
    return acknowledgement->next == 1;  // A reader's first, which proves a match
  }
  const captures::Participant* sender = capture.find(submessage.source);
  return sender != nullptr && sender->graph_writer == submessage.writer && submessage.has_samples();
}

void append_words(Octets& bytes, std::initializer_list<std::size_t> words) {
  for (const std::size_t word : words) {
    bytes.push_back(static_cast<std::uint8_t>(word >> 8U));
    bytes.push_back(static_cast<std::uint8_t>(word));
  }
}

Octets frame_of(const captures::Datagram& datagram, const Octets& payload, bool outgoing,
                std::uint16_t ip_id) {
  constexpr std::size_t hops = 64;
  constexpr std::size_t longest_headers = cooked_header_size + 40 + udp_header_size;
  const bool ipv4 = datagram.source.address == rtps::address_of(std::span(datagram.source.address).last(4));
  const std::size_t udp_size = udp_header_size + payload.size();
  Octets frame;
  frame.reserve(longest_headers + payload.size());
  append_words(frame, {std::size_t{outgoing} * PACKET_OUTGOING, ARPHRD_ETHER, 0, 0, 0, 0, 0,
                       static_cast<std::size_t>(ipv4 ? ETHERTYPE_IP : ETHERTYPE_IPV6)});
  if (ipv4) {
    append_words(frame, {0x4500, 20 + udp_size, ip_id, 0, hops << 8U | IPPROTO_UDP, 0});
  } else {
    append_words(frame, {0x6000, 0, udp_size, IPPROTO_UDP << 8U | hops});
  }
  for (const rtps::Locator& end : {datagram.source, datagram.destination}) {
    frame.insert(frame.end(), end.address.end() - (ipv4 ? 4 : 16), end.address.end());
  }
  append_words(frame, {datagram.source.port, datagram.destination.port, udp_size, 0});
  frame.insert(frame.end(), payload.begin(), payload.end());
  return frame;
}

}  // namespace

void Ring::add(const captures::Datagram& datagram, const captures::Participant* sender,
               const captures::Capture& capture) {
  payload_.assign(datagram.payload.begin(), datagram.payload.begin() + rtps::header_size);
  bool has_discovery = false;
  for (rtps::Submessages all(datagram.payload); const rtps::Submessage* one = all.next();) {
    const bool wanted = one->whole && is_of_discovery(*one, capture);
    if (wanted || (one->whole && one->is_context())) {
      payload_.insert(payload_.end(), one->fields.bytes.begin(), one->fields.bytes.end());
    }
    has_discovery = has_discovery || wanted;
  }
  if (sender != nullptr) {
    std::int64_t& kept_ns = last_kept_ns_[sender->id];
    if (!has_discovery &&
        captures::to_seconds(datagram.at_ns - kept_ns) < std::min(1.0, sender->lease_s() / 4)) {
      return;
    }
    kept_ns = datagram.at_ns;
  } else if (!has_discovery) {
    return;
  }
  ip_id_ = std::max<std::uint16_t>(1, ip_id_ + 1);  // So that no repeat is taken for a copy
  frames_.push_back({datagram.at_ns, frame_of(datagram, payload_,
                                              capture.hosts().is_captured(datagram.source.address), ip_id_)});
  bytes_ += frames_.back().bytes.size() + overhead;
  while (bytes_ > most_bytes_) {
    drop_oldest();
  }
}

void Ring::drop_oldest() {
  bytes_ -= frames_.front().bytes.size() + overhead;
  frames_.pop_front();
}

void Ring::drop_before(std::int64_t unix_ns) {
  std::erase_if(last_kept_ns_, [&](const auto& entry) { return entry.second < unix_ns; });
  while (oldest_unix_ns() < unix_ns) {
    drop_oldest();
  }
}

std::size_t Ring::file_size() const {
  return file_header_size + bytes_ - (frames_.size() * (overhead - record_header_size)) + record_header_size +
         cooked_header_size;
}

void Ring::write(int fd, std::int64_t unix_ns, std::int64_t shift_ns) const {
  constexpr int whole_frames = 262'144;
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format(
      pcap_open_dead_with_tstamp_precision(DLT_LINUX_SLL, whole_frames, PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  FILE* const stream = fdopen(dup(fd), "wb");
  const std::unique_ptr<pcap_dumper_t, void (*)(pcap_dumper_t*)> file(
      stream != nullptr ? pcap_dump_fopen(format.get(), stream) : nullptr, pcap_dump_close);
  if (!file) {
    throw system_failure("write it");
  }
  const auto put = [&](const Kept& frame) {
    const auto size = static_cast<bpf_u_int32>(frame.bytes.size());
    const std::int64_t at_ns = frame.at_ns + shift_ns;
    const pcap_pkthdr header{{at_ns / captures::second_ns, at_ns % captures::second_ns}, size, size};
    pcap_dump(reinterpret_cast<u_char*>(file.get()), &header, frame.bytes.data());
  };
  std::ranges::for_each(frames_, put);
  put({unix_ns, Octets(cooked_header_size)});  // An empty frame, so that the silence before it shows
  if (pcap_dump_flush(file.get()) != 0 || std::ferror(stream) != 0) {
    throw system_failure("write it");
  }
}

}  // namespace discobench::watch
