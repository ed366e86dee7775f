#include "manager/security/authority.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/pkcs7.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <functional>

#include "common/error.hpp"

namespace discobench {
namespace {

void require(bool succeeded, const std::string& action) {
  if (!succeeded) {
    std::array<char, 256> reason{};
    ERR_error_string_n(ERR_get_error(), reason.data(), reason.size());
    throw failure("OpenSSL cannot " + action + ": " + reason.data());
  }
}

template <typename Object, typename Free>
std::shared_ptr<Object> owned(Object* object, Free free, const std::string& action) {
  require(object != nullptr, action);
  return {object, free};
}

std::string written_by(const std::function<int(BIO*)>& write) {
  const auto memory = owned(BIO_new(BIO_s_mem()), BIO_free, "make a buffer");
  require(write(memory.get()) == 1, "encode a credential");
  char* data = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

std::string to_pem(X509* certificate) {
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

std::shared_ptr<EVP_PKEY> new_key(v1::Identity algorithm) {
  return owned(algorithm == v1::IDENTITY_RSA_2048
                   ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048})
                   : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
               EVP_PKEY_free, "make a key");
}

/// Self-signed if there is no issuer.
std::shared_ptr<X509> certify(const std::string& name, EVP_PKEY* key, const Extensions& extensions,
                              std::chrono::days validity, X509* issuer, EVP_PKEY* issuer_key) {
  constexpr int backdating_days = 30;  // The hosts' wall clocks need not agree
  const auto certificate = owned(X509_new(), X509_free, "make a certificate");
  X509* made = certificate.get();
  issuer = issuer != nullptr ? issuer : made;
  std::uint64_t serial = 0;
  require(
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
          X509_set_version(made, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), (serial >> 2U) | (1ULL << 62U)) == 1 &&
          X509_time_adj_ex(X509_getm_notBefore(made), -backdating_days, 0, nullptr) != nullptr &&
          X509_time_adj_ex(X509_getm_notAfter(made), static_cast<int>(validity.count()), 0, nullptr) !=
              nullptr &&
          X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_UTF8,
                                     reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
          X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 && X509_set_pubkey(made, key) == 1,
      "fill in a certificate for " + name);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [field, value] : extensions) {
    const auto extension = owned(X509V3_EXT_nconf(nullptr, &context, field.c_str(), value.c_str()),
                                 X509_EXTENSION_free, "make the extension " + field);
    require(X509_add_ext(made, extension.get(), -1) == 1, "add the extension " + field);
  }
  require(X509_sign(made, issuer_key, EVP_sha256()) > 0, "sign a certificate");
  return certificate;
}

}  // namespace

Authority::Authority(const std::string& name, v1::Identity algorithm, std::chrono::days validity)
    : algorithm_(algorithm),
      validity_(validity),
      key_(new_key(algorithm)),
      certificate_(certify(name, key_.get(), {{"basicConstraints", "critical,CA:TRUE"}}, validity, nullptr,
                           key_.get())) {}

std::string Authority::certificate() const {
  return to_pem(certificate_.get());
}

Identity Authority::issue(const std::string& name, const Extensions& extensions) const {
  const auto key = new_key(algorithm_);
  return {to_pem(certify(name, key.get(), extensions, validity_, certificate_.get(), key_.get()).get()),
          written_by([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string Authority::sign(const std::string& document) const {
  constexpr int flags = PKCS7_TEXT | PKCS7_DETACHED | PKCS7_STREAM;
  const auto content =
      owned(BIO_new_mem_buf(document.data(), static_cast<int>(document.size())), BIO_free, "make a buffer");
  const auto signature = owned(PKCS7_sign(certificate_.get(), key_.get(), nullptr, content.get(), flags),
                               PKCS7_free, "sign a document");
  return written_by([&](BIO* out) { return SMIME_write_PKCS7(out, signature.get(), content.get(), flags); });
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_priv_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) == 1,
          "make random bytes");
  return bytes;
}

}  // namespace discobench
