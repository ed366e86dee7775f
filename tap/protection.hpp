// Pre-shared-key protection of whole RTPS datagrams. docs/security.md gives the format.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>

#include "common/rtps/rtps.hpp"

namespace discobench {

/// Safe to use from many threads.
class Protector {
 public:
  enum class Cipher : std::uint8_t { hmac_sha256, aes128_gcm, aes256_gcm };

  /// The most that `protect` adds to a datagram.
  static constexpr std::size_t max_overhead = 60;

  Protector(Cipher cipher, std::string pre_shared_key);

  [[nodiscard]] bool encrypts() const { return cipher_ != Cipher::hmac_sha256; }
  [[nodiscard]] std::size_t overhead() const;

  /// `datagram` must be RTPS, and `out` have room for it and the overhead. Gives the size written.
  std::size_t protect(rtps::Bytes datagram, std::span<std::uint8_t> out);
  /// Restores a datagram in place and gives its size, or nothing if it is forged or damaged.
  std::optional<std::size_t> unprotect(std::span<std::uint8_t> datagram);

 private:
  using Salt = std::array<std::uint8_t, 16>;
  using Key = std::array<std::uint8_t, 32>;

  [[nodiscard]] Key derive(const Salt& salt) const;

  Cipher cipher_;
  std::string pre_shared_key_;
  Salt salt_{};
  Key key_{};
  std::atomic<std::uint64_t> sequence_ = 0;
  std::shared_mutex senders_mutex_;
  std::map<Salt, Key> senders_;  // Only those that have proved their key, so forgeries take no memory
};

}  // namespace discobench
