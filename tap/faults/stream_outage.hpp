// An outage for TCP on a lab that does not carry the frames itself. The tap cannot drop segments, so it has
// the kernels drop them by their time to live: every socket refuses a segment that has 1, and during an
// outage its own have 1 and it refuses all but 255, which only its own host's have. So TCP retransmits and
// backs off as it would, and no privilege is needed.
#pragma once

#include <netinet/in.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace discobench {

class StreamOutage {
 public:
  /// With the host's own IPv4 address.
  explicit StreamOutage(const std::string& address);

  /// That of this process, once there is one. It must then last until the process ends.
  static inline std::atomic<StreamOutage*> installed = nullptr;

  /// `peer` is null for a socket that is being bound.
  void opening(int fd, const sockaddr* peer);
  /// In place of close. A connection outlives its descriptor, without which its filters could not be lifted,
  /// so one that is cut off is only shut down, and closed when the outage ends.
  int close(int fd);
  void schedule(std::int64_t from_ns, std::int64_t until_ns);

 private:
  [[nodiscard]] bool is_own_host(const sockaddr* peer) const;
  void set_cut(bool cut);
  [[nodiscard]] bool outlives_close(int fd) const;

  in_addr own_{};
  std::mutex mutex_;
  std::atomic<bool> cut_ = false;
  std::atomic<std::int64_t> until_ns_ = 0;
  std::vector<int> closed_;  // Copies of the descriptors that the library has closed
};

}  // namespace discobench
