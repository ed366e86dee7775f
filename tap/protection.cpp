#include "tap/protection.hpp"

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>

#include "common/error.hpp"

namespace discobench {
namespace {

// After the RTPS header: a vendor-specific submessage that runs to the end, which other RTPS
// readers skip; the sender's salt; its sequence number; the submessages; the tag.
constexpr std::array<std::uint8_t, 4> marker{0xdb, 0x00, 0x00, 0x00};
constexpr std::size_t salt_at = rtps::header_size + marker.size();
constexpr std::size_t sequence_at = salt_at + 16;
constexpr std::size_t body_at = sequence_at + 8;
constexpr std::size_t gcm_tag_size = 16;
constexpr std::size_t gcm_nonce_size = 12;
constexpr std::size_t hmac_size = 32;

using Digest = std::array<std::uint8_t, hmac_size>;

Digest hmac(rtps::Bytes key, rtps::Bytes message) {
  Digest digest{};
  // Looking the algorithm up costs more than signing a datagram, so each thread does it once.
  thread_local const auto context = [] {
    const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                           EVP_MAC_free);
    std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> made(EVP_MAC_CTX_new(mac.get()), EVP_MAC_CTX_free);
    std::string name = "SHA256";
    const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                                OSSL_PARAM_construct_end()};
    EVP_MAC_CTX_set_params(made.get(), parameters.data());
    return made;
  }();
  std::size_t size = 0;
  if (EVP_MAC_init(context.get(), key.data(), key.size(), nullptr) != 1 ||
      EVP_MAC_update(context.get(), message.data(), message.size()) != 1 ||
      EVP_MAC_final(context.get(), digest.data(), &size, digest.size()) != 1) {
    throw failure("OpenSSL cannot compute HMAC-SHA256");
  }
  return digest;
}

/// Encrypts or decrypts a framed datagram's body in place, and writes or checks its tag.
bool gcm(Protector::Cipher cipher, const std::uint8_t* key, std::span<std::uint8_t> framed, bool encrypt) {
  thread_local const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owned(EVP_CIPHER_CTX_new(),
                                                                                      EVP_CIPHER_CTX_free);
  thread_local std::optional<Protector::Cipher> loaded;
  EVP_CIPHER_CTX* context = owned.get();
  if (loaded != cipher) {
    const bool short_key = cipher == Protector::Cipher::aes128_gcm;
    EVP_CipherInit_ex(context, short_key ? EVP_aes_128_gcm() : EVP_aes_256_gcm(), nullptr, nullptr, nullptr,
                      1);
    loaded = cipher;
  }
  const std::uint8_t* nonce = &framed[body_at - gcm_nonce_size];  // The salt's end and the sequence number
  std::uint8_t* body = framed.data() + body_at;
  std::uint8_t* tag = framed.last(gcm_tag_size).data();
  int size = 0;
  return EVP_CipherInit_ex(context, nullptr, nullptr, key, nonce, encrypt ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, nullptr, &size, framed.data(), body_at) == 1 &&
         EVP_CipherUpdate(context, body, &size, body, static_cast<int>(tag - body)) == 1 &&
         (encrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, gcm_tag_size, tag) == 1) &&
         EVP_CipherFinal_ex(context, tag, &size) == 1 &&
         (!encrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, gcm_tag_size, tag) == 1);
}

}  // namespace

Protector::Protector(Cipher cipher, std::string pre_shared_key)
    : cipher_(cipher), pre_shared_key_(std::move(pre_shared_key)) {
  if (pre_shared_key_.empty()) {
    throw failure("there is no pre-shared key");
  }
  if (RAND_bytes(salt_.data(), static_cast<int>(salt_.size())) != 1) {
    throw failure("OpenSSL has no random numbers");
  }
  key_ = derive(salt_);
}

std::size_t Protector::overhead() const {
  return body_at - rtps::header_size + (encrypts() ? gcm_tag_size : hmac_size);
}

Protector::Key Protector::derive(const Salt& salt) const {
  return hmac({reinterpret_cast<const std::uint8_t*>(pre_shared_key_.data()), pre_shared_key_.size()}, salt);
}

std::size_t Protector::protect(rtps::Bytes datagram, std::span<std::uint8_t> out) {
  const auto framed = out.first(datagram.size() + overhead());
  // The key is this process's alone, so a counter is all that keeps its nonces apart.
  const std::uint64_t sequence = htobe64(sequence_++);
  std::ranges::copy(datagram.first(rtps::header_size), framed.begin());
  std::ranges::copy(marker, &framed[rtps::header_size]);
  std::ranges::copy(salt_, &framed[salt_at]);
  std::memcpy(&framed[sequence_at], &sequence, sizeof sequence);
  std::ranges::copy(datagram.subspan(rtps::header_size), &framed[body_at]);
  if (!encrypts()) {
    std::ranges::copy(hmac(key_, framed.first(framed.size() - hmac_size)), framed.last(hmac_size).begin());
  } else if (!gcm(cipher_, key_.data(), framed, true)) {
    throw failure("OpenSSL cannot encrypt with AES-GCM");
  }
  return framed.size();
}

std::optional<std::size_t> Protector::unprotect(std::span<std::uint8_t> datagram) {
  if (datagram.size() < rtps::header_size + overhead()) {
    return std::nullopt;
  }
  Salt salt{};
  std::copy_n(&datagram[salt_at], salt.size(), salt.begin());
  std::optional<Key> known;
  {
    const std::shared_lock lock(senders_mutex_);
    if (const auto found = senders_.find(salt); found != senders_.end()) {
      known = found->second;
    }
  }
  const Key key = known ? *known : derive(salt);
  const bool genuine = encrypts()
                           ? gcm(cipher_, key.data(), datagram, false)
                           : CRYPTO_memcmp(hmac(key, datagram.first(datagram.size() - hmac_size)).data(),
                                           datagram.last(hmac_size).data(), hmac_size) == 0;
  if (!genuine) {
    return std::nullopt;
  }
  if (!known) {
    const std::unique_lock lock(senders_mutex_);
    senders_.emplace(salt, key);
  }
  const std::size_t size = datagram.size() - overhead();
  std::memmove(&datagram[rtps::header_size], &datagram[body_at], size - rtps::header_size);
  return size;
}

}  // namespace discobench
