#include "testapp/tap/tap.hpp"

#include <netinet/in.h>

#include <algorithm>

namespace discobench {
namespace {

/// This thread's room for one datagram.
template <int Purpose>
DatagramBuffer& scratch() {
  thread_local const auto buffer = std::make_unique_for_overwrite<DatagramBuffer>();
  return *buffer;
}

/// The first `limit` bytes of a message in one piece. A library may pass a dozen.
Datagram gather(const msghdr& message, std::size_t limit) {
  const std::span parts(message.msg_iov, message.msg_iovlen);
  if (parts.size() == 1) {
    return {static_cast<std::uint8_t*>(parts[0].iov_base), std::min(parts[0].iov_len, limit)};
  }
  DatagramBuffer& whole = scratch<0>();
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

}  // namespace

bool is_internet(const void* address, socklen_t size) {
  if (address == nullptr || size < sizeof(sockaddr_in)) {
    return false;
  }
  const sa_family_t family = static_cast<const sockaddr*>(address)->sa_family;
  return family == AF_INET || family == AF_INET6;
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
  const ssize_t sent = call(fd, &outgoing, flags);
  if (sent < 0) {
    return sent;
  }
  classifies ? meter.count_sent(plain, sent, encrypts_) : meter.count_sent(sent);
  return rewrites_ ? std::ssize(plain) : sent;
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
  const Datagram arrived =
      gather(incoming, rewrites_ ? size : std::min<std::size_t>(size, rtps::header_size));
  std::optional<Datagram> left = arrived;
  const bool is_datagram = is_internet(message.msg_name, message.msg_namelen);
  if (is_datagram) {
    for (const auto& filter : filters_) {
      left = left ? filter->incoming(*left) : left;
    }
    left ? meter.count_received(*left, size) : meter.note_heard(arrived);  // The network did bring it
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
