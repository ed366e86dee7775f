#include "tap/sockets/sockets.hpp"

#include <algorithm>
#include <cstring>

namespace discobench {

bool is_tcp(int fd) {
  const KeptErrno kept;
  int protocol = 0;
  socklen_t size = sizeof protocol;
  getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size);
  return protocol == IPPROTO_TCP;
}

bool is_internet(const void* address, socklen_t size) {
  if (address == nullptr || size < sizeof(sockaddr_in)) {
    return false;
  }
  const sa_family_t family = static_cast<const sockaddr*>(address)->sa_family;
  return family == AF_INET || family == AF_INET6;
}

SocketEnd own_end_of(int fd) {
  SocketEnd end;
  getsockname(fd, end.get(), &end.size);
  return end;
}

SocketEnd destination_of(int fd, const msghdr& message) {
  SocketEnd end;
  if (message.msg_name == nullptr || message.msg_namelen == 0) {
    getpeername(fd, end.get(), &end.size);
  } else {
    end.size = std::min(end.size, message.msg_namelen);
    std::memcpy(&end.storage, message.msg_name, end.size);
  }
  return end;
}

std::span<std::uint8_t> copy_start(const msghdr& message, std::span<std::uint8_t> room) {
  std::size_t size = 0;
  for (const iovec& part : std::span(message.msg_iov, message.msg_iovlen)) {
    const std::size_t taken = std::min(part.iov_len, room.size() - size);
    std::copy_n(static_cast<const std::uint8_t*>(part.iov_base), taken, room.data() + size);
    size += taken;
  }
  return room.first(size);
}

ssize_t size_of(const msghdr& message) {
  ssize_t size = 0;
  for (const iovec& part : std::span(message.msg_iov, message.msg_iovlen)) {
    size += static_cast<ssize_t>(part.iov_len);
  }
  return size;
}

}  // namespace discobench
