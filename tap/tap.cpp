#include "tap/tap.hpp"

#include <netinet/in.h>

#include <algorithm>

namespace discobench {
namespace {

// A probe's datagram is marked in the minor version of its RTPS header, which no security level hides. The
// receiver's tap takes the mark off again.
constexpr std::size_t minor_version_at = 5;
constexpr std::uint8_t probe_mark = 0x80;

bool unmark_probe(const msghdr& message, ssize_t size) {
  const Datagram first(static_cast<std::uint8_t*>(message.msg_iov->iov_base),
                       std::min<std::size_t>(message.msg_iov->iov_len, size));
  if (!rtps::is_rtps(first) || (first[minor_version_at] & probe_mark) == 0) {
    return false;
  }
  first[minor_version_at] ^= probe_mark;
  return true;
}

/// This thread's room for one datagram.
template <int Purpose>
DatagramBuffer& scratch() {
  thread_local const auto buffer = std::make_unique_for_overwrite<DatagramBuffer>();
  return *buffer;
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

}  // namespace

Datagram gather(const msghdr& message, std::size_t limit) {
  const std::span parts(message.msg_iov, message.msg_iovlen);
  if (parts.size() == 1) {
    return {static_cast<std::uint8_t*>(parts[0].iov_base), std::min(parts[0].iov_len, limit)};
  }
  return copy_start(message, std::span(scratch<0>()).first(std::min(limit, scratch<0>().size())));
}

Tap::Tap(Meter& counting, std::vector<std::unique_ptr<DatagramFilter>> filters)
    : meter(counting),
      filters_(std::move(filters)),
      rewrites_(std::ranges::any_of(filters_, &DatagramFilter::rewrites)),
      encrypts_(std::ranges::any_of(filters_, &DatagramFilter::encrypts)) {}

void Tap::samples_begin() {
  classifies_ = false;
  meter.end_checkpoints();
  std::ranges::for_each(filters_, &DatagramFilter::samples_begin);
}

ssize_t Tap::send(Send call, int fd, const msghdr& message, int flags) {
  const bool classifies = classifies_.load(std::memory_order_relaxed);
  const rtps::Bytes plain = classifies || rewrites_ ? gather(message, 65536) : Datagram();
  msghdr outgoing = message;
  iovec framed{};
  if (rewrites_) {
    rtps::Bytes datagram = plain;
    std::for_each(filters_.rbegin(), filters_.rend(),
                  [&](const auto& filter) { datagram = filter->outgoing(datagram); });
    framed = {const_cast<std::uint8_t*>(datagram.data()), datagram.size()};
    outgoing.msg_iov = &framed;
    outgoing.msg_iovlen = 1;
  }
  meter.note_spoken(plain);
  if (watcher != nullptr) {
    watcher->sending(plain);
  }
  answers.sending();
  const bool of_probe = probing && rtps::is_rtps(plain);
  const ssize_t sent = of_probe                ? send_probe(call, fd, outgoing, flags)
                       : outage.is_scheduled() ? outage.send(call, fd, outgoing, flags)
                                               : call(fd, &outgoing, flags);
  if (sent < 0) {
    return sent;
  }
  if (!of_probe) {
    classifies ? meter.count_sent(plain, sent, encrypts_) : meter.count_sent(sent);
  }
  return rewrites_ ? std::ssize(plain) : sent;
}

ssize_t Tap::send_probe(Send call, int fd, const msghdr& message, int flags) {
  const Datagram whole = gather(message, 65536);
  std::vector marked(whole.begin(), whole.end());
  marked[minor_version_at] |= probe_mark;
  iovec part{marked.data(), marked.size()};
  msghdr outgoing = message;
  outgoing.msg_iov = &part;
  outgoing.msg_iovlen = 1;
  const ssize_t sent = outage.send(call, fd, outgoing, flags);
  if (sent > 0) {
    const bool ipv4 = static_cast<const sockaddr*>(message.msg_name)->sa_family == AF_INET;
    meter.counters().probe.frame_bytes_sent += sent + (ipv4 ? udp4_frame_overhead : udp6_frame_overhead);
  }
  return sent;
}

ssize_t Tap::receive(Receive call, int fd, msghdr& message, int flags) {
  std::ranges::for_each(filters_, &DatagramFilter::awaiting);
  msghdr incoming = message;
  iovec whole{};
  if (rewrites_) {  // The library's buffer has no room for what a filter adds
    whole = {scratch<1>().data(), scratch<1>().size()};
    incoming.msg_iov = &whole;
    incoming.msg_iovlen = 1;
  }
  ssize_t size = call(fd, &incoming, flags);
  if (size < 0) {
    return size;
  }
  message.msg_namelen = incoming.msg_namelen;
  message.msg_controllen = incoming.msg_controllen;
  message.msg_flags = incoming.msg_flags;
  const bool is_datagram = is_internet(message.msg_name, message.msg_namelen);
  if (!is_datagram && !rewrites_) {
    return size;
  }
  answers.arrived();
  const bool of_probe = is_datagram && unmark_probe(incoming, size);
  const Datagram arrived = gather(
      incoming, rewrites_ || watcher != nullptr ? size : std::min<std::size_t>(size, rtps::header_size));
  std::optional<Datagram> left = arrived;
  if (is_datagram && outage.cuts(message.msg_name)) {
    left.reset();
  } else if (is_datagram) {
    if (rtps::is_rtps(arrived) && loss.drops()) {
      ++meter.counters().datagrams_dropped;
      left.reset();
    }
    for (const auto& filter : filters_) {
      left = left ? filter->incoming(*left) : left;
    }
    left && !of_probe ? meter.count_received(*left, size)
                      : meter.note_heard(arrived);  // The network did bring it
    if (left && watcher != nullptr) {
      watcher->received(*left);
    }
  }
  if (rewrites_ || !left) {
    size = static_cast<ssize_t>(scatter(left ? rtps::Bytes(*left) : no_message, message));
  }
  if (is_datagram) {
    std::ranges::for_each(filters_, &DatagramFilter::delivering);
  }
  return size;
}

}  // namespace discobench
