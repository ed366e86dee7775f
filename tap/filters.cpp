#include "tap/filters.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace discobench {
namespace {

// What is not RTPS is a library waking its own threads, and passes every filter as it is.

class ProtectionFilter final : public DatagramFilter {
 public:
  ProtectionFilter(Protector::Cipher cipher, std::string key, Counter& rejected)
      : protector_(cipher, std::move(key)), rejected_(rejected) {
    rewrites = true;
    encrypts = protector_.encrypts();
  }

  rtps::Bytes outgoing(rtps::Bytes datagram) override {
    thread_local const auto framed = std::make_unique_for_overwrite<DatagramBuffer>();
    return rtps::is_rtps(datagram) ? rtps::Bytes(*framed).first(protector_.protect(datagram, *framed))
                                   : datagram;
  }

  Datagram incoming(Datagram datagram) override {
    const auto size = rtps::is_rtps(datagram) ? protector_.unprotect(datagram) : datagram.size();
    if (!size) {
      ++rejected_;
      std::ranges::copy(no_message, datagram.begin());
    }
    return datagram.first(size.value_or(no_message.size()));
  }

 private:
  Protector protector_;
  Counter& rejected_;
};

class OneAtATimeFilter final : public DatagramFilter {
 public:
  void delivering() override {
    if (discovering_) {
      handling_ = std::unique_lock(mutex_);
    }
  }
  void awaiting() override { handling_ = {}; }
  void samples_begin() override { discovering_ = false; }

 private:
  std::atomic<bool> discovering_ = true;
  std::mutex mutex_;
  static inline thread_local std::unique_lock<std::mutex> handling_;
};

}  // namespace

std::unique_ptr<DatagramFilter> protection_filter(v1::Protection protection, std::string key,
                                                  Counter& rejected) {
  using enum Protector::Cipher;
  const auto cipher = protection == v1::PROTECTION_HMAC     ? hmac_sha256
                      : protection == v1::PROTECTION_AES128 ? aes128_gcm
                                                            : aes256_gcm;
  return std::make_unique<ProtectionFilter>(cipher, std::move(key), rejected);
}

std::unique_ptr<DatagramFilter> one_at_a_time_filter() {
  return std::make_unique<OneAtATimeFilter>();
}

}  // namespace discobench
