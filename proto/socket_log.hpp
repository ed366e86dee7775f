// What a participant tells its agent of its sockets while a run is captured, so that the capture can hold
// their packets and no others. Each record is appended before the packet that it is about can leave.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace discobench {

inline constexpr int testapp_sockets_fd = 5;

struct SocketRecord {
  enum class Kind : std::uint8_t {
    udp_port,   // It receives datagrams on `port`
    tcp_port,   // It may accept connections on `port`
    datagram,   // It sends datagrams from `port` to `peer_port` whose `payload_digest` is `value`
    connection  // It connects from `port` to `peer_port`, after the instant `value` of CLOCK_REALTIME, in ns
  };

  std::uint64_t value = 0;
  std::uint16_t port = 0;
  std::uint16_t peer_port = 0;
  Kind kind = Kind::udp_port;

  auto operator<=>(const SocketRecord&) const = default;
};
static_assert(sizeof(SocketRecord) == 16);

/// As much of a payload as counts. The first fragment of any datagram holds that.
inline constexpr std::size_t digested_bytes = 256;

/// FNV-1a. Of RTPS only the header counts, which names the sender, so that one record serves all that follow.
inline std::uint64_t payload_digest(std::span<const std::uint8_t> payload) {
  constexpr std::size_t rtps_header_bytes = 20;
  const std::string_view text(reinterpret_cast<const char*>(payload.data()), payload.size());
  std::uint64_t digest = 0xcbf29ce484222325U;
  for (const char byte : text.substr(0, text.starts_with("RTPS") ? rtps_header_bytes : digested_bytes)) {
    digest = (digest ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3U;
  }
  return digest;
}

}  // namespace discobench
