// Questions about a socket and a message, for code that stands between a library and the kernel.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <span>

#include "common/rtps/rtps.hpp"

namespace discobench {

/// Puts errno back as it was.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = number_; }

 private:
  int number_ = errno;
};

bool is_tcp(int fd);

/// IPv4 or IPv6. A stream socket's sends and receives carry no address, so this marks a datagram.
bool is_internet(const void* address, socklen_t size);

/// Of an address of either family.
inline std::uint16_t port_of(const sockaddr* address) {
  return ntohs(reinterpret_cast<const sockaddr_in*>(address)->sin_port);
}

/// An address and a port. It is false unless it is IPv4 or IPv6.
struct SocketEnd {
  explicit operator bool() const { return is_internet(&storage, size); }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] std::uint16_t port() const { return port_of(get()); }

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

SocketEnd own_end_of(int fd);
/// That which the message names, or else the one that the socket is connected to.
SocketEnd destination_of(int fd, const msghdr& message);

/// Copies as much of a message as fits, and gives the part of `room` that it filled.
std::span<std::uint8_t> copy_start(const msghdr& message, std::span<std::uint8_t> room);
ssize_t size_of(const msghdr& message);

}  // namespace discobench
