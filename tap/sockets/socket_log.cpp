#include "tap/sockets/socket_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "tap/clock/slowdown.hpp"
#include "tap/sockets/sockets.hpp"

namespace discobench {

void SocketLog::append(const SocketRecord& record) const {
  const int fd = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  std::ignore = write(fd, &record, sizeof record);
  close(fd);
}

void SocketLog::bound(int fd) {
  const KeptErrno kept;
  append({.port = own_end_of(fd).port(),
          .kind = is_tcp(fd) ? SocketRecord::Kind::tcp_port : SocketRecord::Kind::udp_port});
}

std::uint16_t SocketLog::port_for(int fd) {
  const SocketEnd own = own_end_of(fd);
  if (own.port() == 0 && in_libc<"bind">(bind)(fd, own.get(), own.size) == 0) {
    if (!is_tcp(fd)) {
      bound(fd);
    }
    return own_end_of(fd).port();
  }
  return own.port();
}

void SocketLog::connecting(int fd, const sockaddr* peer) {
  const KeptErrno kept;
  const std::uint16_t port = port_for(fd);
  if (is_tcp(fd)) {
    append({static_cast<std::uint64_t>(machine_ns(CLOCK_REALTIME)), port, port_of(peer),
            SocketRecord::Kind::connection});
  }
}

void SocketLog::sending(int fd, const msghdr& message) {
  const KeptErrno kept;
  const SocketEnd peer = is_tcp(fd) ? SocketEnd() : destination_of(fd, message);
  if (!peer) {
    return;
  }
  std::array<std::uint8_t, digested_bytes> room{};
  const SocketRecord record{payload_digest(copy_start(message, room)), port_for(fd), peer.port(),
                            SocketRecord::Kind::datagram};
  const std::uint64_t hash = rtps::mix(record.value + (std::uint64_t{record.port} << 16U) + record.peer_port);
  if (std::atomic<std::uint64_t>& slot = recent_[hash % recent_.size()]; slot != hash) {
    append(record);
    slot = hash;
  }
}

}  // namespace discobench
