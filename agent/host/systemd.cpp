#include "agent/host/systemd.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>

#include "common/file.hpp"

namespace discobench {

// One datagram is not worth libsystemd, which every host that the agent is copied to would then need.
void notify_systemd(std::string_view state) {
  const char* path = secure_getenv("NOTIFY_SOCKET");
  if (path == nullptr) {
    return;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size = offsetof(sockaddr_un, sun_path) +
                           std::string_view(path).copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') {
    address.sun_path[0] = '\0';
  }
  const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(sender.get(), state.data(), state.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&address),
         static_cast<socklen_t>(size));
}

}  // namespace discobench
