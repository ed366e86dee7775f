// An outage for TCP, whose segments the tap cannot drop. It has the kernels drop them by their time to live:
// every socket refuses a segment that has 1, and during an outage its own have 1 and it refuses all but 255,
// which only its own host's have. So TCP retransmits and backs off as it would, and no privilege is needed.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <mutex>
#include <string>

namespace discobench {

class StreamOutage {
 public:
  /// With the host's own IPv4 address.
  explicit StreamOutage(const std::string& address);

  /// `peer` is null for a socket that is being bound.
  void opening(int fd, const sockaddr* peer);
  /// It must last until the process ends.
  void schedule(std::int64_t from_ns, std::int64_t until_ns);

 private:
  [[nodiscard]] bool is_own_host(const sockaddr* peer) const;
  void set_cut(bool cut);

  in_addr own_{};
  std::mutex mutex_;
  bool cut_ = false;
};

}  // namespace discobench
