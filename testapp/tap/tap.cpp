#include "testapp/tap/tap.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <string_view>

#include "proto/participant.pb.h"
#include "testapp/clock/slowdown.hpp"

namespace discobench {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// A bare header from nobody is how to drop a datagram: reading again would block Cyclone's thread,
/// and an empty read floods its log.
constexpr std::array<std::uint8_t, rtps::header_size> nothing{'R', 'T', 'P', 'S', 2, 1};

using Buffer = std::array<std::uint8_t, 65536 + Protector::max_overhead>;

/// This thread's room for one datagram. Its pages cost no memory until they are used.
template <int Purpose>
Buffer& scratch() {
  thread_local const auto buffer = std::make_unique_for_overwrite<Buffer>();
  return *buffer;
}

/// The first `limit` bytes of a message in one piece. Cyclone DDS passes a dozen.
rtps::Bytes gather(const msghdr& message, std::size_t limit) {
  const std::span parts(message.msg_iov, message.msg_iovlen);
  if (parts.size() == 1) {
    return {static_cast<const std::uint8_t*>(parts[0].iov_base), std::min(parts[0].iov_len, limit)};
  }
  Buffer& whole = scratch<0>();
  std::size_t size = 0;
  for (const iovec& part : parts) {
    const std::size_t taken = std::min(part.iov_len, limit - size);
    std::copy_n(static_cast<const std::uint8_t*>(part.iov_base), taken, whole.data() + size);
    size += taken;
  }
  return {whole.data(), size};
}

std::size_t scatter(rtps::Bytes bytes, msghdr& message) {
  std::size_t size = 0;
  for (const iovec& part : std::span(message.msg_iov, message.msg_iovlen)) {
    const std::size_t given = std::min(part.iov_len, bytes.size() - size);
    std::copy_n(bytes.data() + size, given, static_cast<std::uint8_t*>(part.iov_base));
    size += given;
  }
  message.msg_flags |= size < bytes.size() ? MSG_TRUNC : 0;
  return size;
}

/// `slots` is a power of two long. A full set takes no more, by when it holds plenty of strangers.
void insert(std::span<Counter> slots, std::uint64_t hash) {
  for (std::size_t probe = 0; hash != 0 && probe < slots.size(); ++probe) {
    Counter& slot = slots[(hash + probe) & (slots.size() - 1)];
    std::uint64_t present = slot.load(relaxed);
    if ((present == 0 && slot.compare_exchange_strong(present, hash)) || present == hash) {
      return;
    }
  }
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

void raise_to(Counter& counter, std::uint64_t value) {
  std::uint64_t present = counter;
  while (present < value && !counter.compare_exchange_weak(present, value)) {
  }
}

}  // namespace

std::uint64_t cpu_time_ns() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return (used.tv_sec * 1'000'000'000ULL) + used.tv_nsec;
}

bool is_internet(const void* address, socklen_t size) {
  if (address == nullptr || size < sizeof(sockaddr_in)) {
    return false;
  }
  const sa_family_t family = static_cast<const sockaddr*>(address)->sa_family;
  return family == AF_INET || family == AF_INET6;
}

Tap::Tap(Counters& counters, std::unique_ptr<Protector> protector)
    : counters_(counters),
      heard_(heard_set(counters, counters.heard_offset, counters.heard_slots)),
      protector_(std::move(protector)) {
  counters_.tells_type_lookup = 1;
}

ssize_t Tap::send(Send call, int fd, const msghdr& message, int flags) {
  if (count_only_.load(relaxed) && !protector_) {
    const ssize_t sent = call(fd, &message, flags);
    count_unclassified(sent);
    return sent;
  }
  const rtps::Bytes plain = gather(message, 65536);
  msghdr outgoing = message;
  iovec framed{};
  // What is not RTPS is a library waking its own threads, and passes as it is.
  if (protector_ && rtps::is_rtps(plain)) {
    framed = {scratch<1>().data(), protector_->protect(plain, scratch<1>())};
    outgoing.msg_iov = &framed;
    outgoing.msg_iovlen = 1;
  }
  // Before the datagram leaves, so that no peer can have heard a name that nobody owns up to.
  insert(counters_.spoken, rtps::sender_hash(plain));
  const ssize_t sent = call(fd, &outgoing, flags);
  if (sent < 0) {
    return sent;
  }
  if (count_only_.load(relaxed)) {
    count_unclassified(sent);
  } else {
    count_sent(plain, sent);
  }
  return std::ssize(plain);
}

ssize_t Tap::receive(Receive call, int fd, msghdr& message, int flags) {
  // A receiving thread handles a datagram between two calls, so it holds the lock between them.
  thread_local bool handling = false;
  if (handling) {
    handling_.unlock();
    handling = false;
  }
  ssize_t size = protector_ ? receive_protected(call, fd, message, flags) : call(fd, &message, flags);
  if (size < 0 || !is_internet(message.msg_name, message.msg_namelen)) {
    return size;
  }
  if (!protector_) {
    const rtps::Bytes header = gather(message, std::min<std::size_t>(size, rtps::header_size));
    if (drops(header)) {
      size = static_cast<ssize_t>(scatter(nothing, message));
    } else {
      count_received(header, size);
    }
  }
  if (serialised_) {
    handling_.lock();
    handling = true;
  }
  return size;
}

ssize_t Tap::receive_protected(Receive call, int fd, msghdr& message, int flags) {
  // The library's buffer has no room for the overhead.
  Buffer& buffer = scratch<1>();
  iovec whole{buffer.data(), buffer.size()};
  msghdr incoming = message;
  incoming.msg_iov = &whole;
  incoming.msg_iovlen = 1;
  const ssize_t wire_size = call(fd, &incoming, flags);
  if (wire_size < 0) {
    return wire_size;
  }
  message.msg_namelen = incoming.msg_namelen;
  message.msg_controllen = incoming.msg_controllen;
  message.msg_flags = incoming.msg_flags;

  std::span datagram(buffer.data(), wire_size);
  if (drops(datagram)) {
    return static_cast<ssize_t>(scatter(nothing, message));
  }
  if (rtps::is_rtps(datagram)) {
    const auto size = protector_->unprotect(datagram);
    if (!size) {
      counters_.datagrams_rejected.fetch_add(1, relaxed);

      std::ranges::copy(nothing, buffer.begin());
    }
    datagram = datagram.first(size.value_or(rtps::header_size));
  }
  if (is_internet(message.msg_name, message.msg_namelen)) {
    count_received(datagram, wire_size);
  }
  return static_cast<ssize_t>(scatter(datagram, message));
}

void Tap::count_sent(rtps::Bytes plain, std::size_t wire_size) {
  checkpoint();
  rtps::ClassBytes bytes = rtps::classify(plain);
  const auto of = [&](TrafficClass kind) -> std::size_t& { return bytes[static_cast<std::size_t>(kind)]; };
  if (of(TrafficClass::handshake) > 0 && counters_.key_agreements.load(relaxed) == 0) {
    counters_.key_agreements |= key_agreement_bit(plain);
  }
  if (wire_size > plain.size()) {
    if (protector_->encrypts()) {
      bytes = {};
      of(TrafficClass::encrypted) = plain.size() - rtps::header_size;
      of(TrafficClass::other) = rtps::header_size;
    }
    of(TrafficClass::other) += wire_size - plain.size();
  }
  of(TrafficClass::other) += of(TrafficClass::type_lookup);
  for (std::size_t kind = 0; kind < traffic_classes; ++kind) {
    if (bytes[kind] > 0) {
      counters_.traffic.bytes_sent[kind].fetch_add(bytes[kind], relaxed);
    }
  }
  if (of(TrafficClass::type_lookup) > 0) {
    counters_.type_lookup_bytes_sent += of(TrafficClass::type_lookup);
  }
  counters_.traffic.packets_sent.fetch_add(1, relaxed);
}

void Tap::count_received(rtps::Bytes header, std::size_t wire_size) {
  checkpoint();
  insert(heard_, rtps::sender_hash(header));
  counters_.traffic.bytes_received.fetch_add(wire_size, relaxed);
  counters_.traffic.packets_received.fetch_add(1, relaxed);
}

void Tap::count_unclassified(ssize_t sent) {
  if (sent >= 0) {
    counters_.traffic.bytes_sent[static_cast<std::size_t>(TrafficClass::user)].fetch_add(sent, relaxed);
    counters_.traffic.packets_sent.fetch_add(1, relaxed);
  }
}

void Tap::count_only() {
  count_only_ = true;
  serialised_ = false;
  checkpoints_ = false;
}

void Tap::begin_loss(const v1::Conditions& conditions, std::uint32_t participant) {
  loss_state_ = rtps::mix(rtps::mix(conditions.loss_seed()) + participant);
  loss_threshold_ = static_cast<std::uint64_t>(conditions.loss_percent() / 100 * 0x1p32);
}

bool Tap::drops(rtps::Bytes header) {
  const std::uint64_t threshold = loss_threshold_.load(relaxed);
  // What is not RTPS is a library waking its own threads. The draws are SplitMix64's.
  if (threshold == 0 || !rtps::is_rtps(header) ||
      rtps::mix(loss_state_.fetch_add(0x9e3779b97f4a7c15U, relaxed)) >> 32U >= threshold) {
    return false;
  }
  counters_.datagrams_dropped.fetch_add(1, relaxed);
  insert(heard_, rtps::sender_hash(header));  // The network did bring it
  return true;
}

void Tap::begin_checkpoints() {
  checkpoints_ = true;
  checkpoint();
}

void Tap::checkpoint() {
  if (!checkpoints_.load(relaxed)) {
    return;
  }
  const std::int64_t now = real_now_ns();
  if (now < next_checkpoint_ns_.load(relaxed)) {
    return;
  }
  const std::unique_lock lock(checkpoint_mutex_, std::try_to_lock);
  if (!lock || now < next_checkpoint_ns_) {
    return;
  }
  next_checkpoint_ns_ = now + static_cast<std::int64_t>(checkpoint_interval_ns);
  const Traffic& traffic = counters_.traffic;
  Checkpoint& next = counters_.checkpoints[counters_.checkpoints_written % counters_.checkpoints.size()];
  next.at_ns = now;
  next.bytes_sent = traffic.all_bytes_sent();
  next.bytes_received = traffic.bytes_received.load();
  next.packets_sent = traffic.packets_sent.load();
  next.packets_received = traffic.packets_received.load();
  next.cpu_ns = cpu_time_ns();
  ++counters_.checkpoints_written;
}

void Tap::buffer_asked(int fd, int option, int bytes) {
  SocketBuffer& buffer = option == SO_RCVBUF ? counters_.receive_buffer : counters_.send_buffer;
  if (static_cast<std::uint64_t>(bytes) >= buffer.asked) {
    buffer.asked = bytes;
    buffer.granted = granted_buffer(fd, option);
  }
}

void Tap::bound(int fd, bool chosen_port, bool succeeded) {
  const int number = errno;
  if (socket_option(fd, SO_TYPE) == SOCK_DGRAM) {
    if (succeeded) {
      if (counters_.receive_buffer.asked == 0) {
        raise_to(counters_.receive_buffer.granted, granted_buffer(fd, SO_RCVBUF));
      }
      if (counters_.send_buffer.asked == 0) {
        raise_to(counters_.send_buffer.granted, granted_buffer(fd, SO_SNDBUF));
      }
      const bool shared = socket_option(fd, SO_REUSEADDR) != 0;  // As multicast ports are
      counters_.ports_bound += chosen_port && !shared ? 1 : 0;
    } else if (number == EADDRINUSE) {
      ++counters_.ports_refused;
    }
  }
  errno = number;
}

}  // namespace discobench
