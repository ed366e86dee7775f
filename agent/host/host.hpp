// The agent's host: what it is, and where its network leads.
#pragma once

#include <sys/socket.h>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include "proto/lab.pb.h"
#include "proto/results.pb.h"

namespace discobench {

/// Only its name, and its interface and addresses for DDS traffic. Throws bad input if it has no such one.
v1::Host describe_interface(const std::string& name, const std::string& interface);

/// All but the test applications. `interface` is the name or an address of the one for DDS traffic.
v1::Host describe_host(const std::string& name, const std::string& interface);

/// Takes as long as the request says, unless it is `cancelled`. Throws bad input for a wrong request.
v1::SurveyAnswer probe_network(const v1::SurveyRequest& request, const v1::Host& host,
                               const std::function<bool()>& cancelled);

// Socket addresses, and which of the host's own leads where. Nothing here sends a packet.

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

/// Tells systemd a state such as READY=1, as sd_notify(3) describes. Does nothing outside of a unit.
void notify_systemd(std::string_view state);

}  // namespace discobench
