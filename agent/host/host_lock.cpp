#include "agent/host/host_lock.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr const char* lock_name = "discobench-lock";
constexpr std::string_view label_prefix = "discobench:";

/// No descriptor if the name is taken.
Descriptor bind_name(const std::string& name) {
  Descriptor named(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size =
      offsetof(sockaddr_un, sun_path) + 1 + name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (bind(named.get(), reinterpret_cast<sockaddr*>(&address), static_cast<socklen_t>(size)) == 0) {
    return named;
  }
  if (errno != EADDRINUSE) {
    throw system_failure("lock the host");
  }
  return {};
}

}  // namespace

std::optional<HostLock> HostLock::take(const std::string& holder) {
  HostLock taken;
  taken.lock_ = bind_name(lock_name);
  if (!taken.lock_) {
    return std::nullopt;
  }
  taken.label_ = bind_name(std::string(label_prefix) + holder);
  return taken;
}

std::string HostLock::holder() {
  const std::string mark = " @" + std::string(label_prefix);
  for (const std::string& line : split(read_if_present("/proc/self/net/unix"), '\n')) {
    if (const std::size_t at = line.find(mark); at != std::string::npos) {
      return printable(line.substr(at + mark.size()));
    }
  }
  return {};
}

}  // namespace discobench
