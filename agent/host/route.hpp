// Socket addresses, and which of the host's own leads where. Nothing here sends a packet.
#pragma once

#include <sys/socket.h>
#include <cstdint>
#include <string>

namespace discobench {

class SocketAddress {
 public:
  SocketAddress() = default;
  /// Throws bad input unless `address` is IPv4 or IPv6 in numbers.
  SocketAddress(const std::string& address, std::uint32_t port);

  [[nodiscard]] int family() const { return storage_.ss_family; }
  [[nodiscard]] const sockaddr_storage& storage() const { return storage_; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
  [[nodiscard]] static socklen_t size() { return sizeof(sockaddr_storage); }
  /// Without the port.
  [[nodiscard]] std::string text() const;

 private:
  sockaddr_storage storage_{};
};

bool is_loopback(const std::string& address);

/// The address that this host would send from, to reach `peer`.
std::string address_towards(const std::string& peer);

}  // namespace discobench
