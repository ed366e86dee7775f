// Writes the records of proto/socket_log.hpp. It works with or without a Tap.
#pragma once

#include <sys/socket.h>

#include <array>
#include <atomic>
#include <string>

#include "proto/socket_log.hpp"

namespace discobench {

/// For any thread. It leaves errno alone.
class SocketLog {
 public:
  /// The file is opened for each record, since a program may close any descriptor.
  explicit SocketLog(std::string path) : path_(std::move(path)) {}

  /// That of this process, if the run is captured. It must then last until the process ends.
  static inline std::atomic<SocketLog*> installed = nullptr;

  void bound(int fd);
  void connecting(int fd, const sockaddr* peer);
  /// With the bytes that will leave.
  void sending(int fd, const msghdr& message);

 private:
  void append(const SocketRecord& record) const;
  /// Binds a socket that has no port yet, as the kernel is about to.
  std::uint16_t port_for(int fd);

  std::string path_;
  std::array<std::atomic<std::uint64_t>, 1024> recent_{};  // Hashes of datagrams' records
};

}  // namespace discobench
