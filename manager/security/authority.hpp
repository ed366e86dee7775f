// Certificates and signatures, made in memory with OpenSSL.
#pragma once

#include <openssl/types.h>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "proto/campaign.pb.h"

namespace discobench {

/// Both in PEM.
struct Identity {
  std::string certificate;
  std::string private_key;
};

/// X.509 extensions, by name and in the syntax of OpenSSL's configuration.
using Extensions = std::vector<std::pair<std::string, std::string>>;

/// A new self-signed certificate authority.
class Authority {
 public:
  Authority(const std::string& name, v1::Identity algorithm, std::chrono::days validity);

  [[nodiscard]] std::string certificate() const;
  /// A new key of the authority's own kind, certified for a subject with only this common name.
  [[nodiscard]] Identity issue(const std::string& name, const Extensions& extensions = {}) const;
  /// As S/MIME with a text/plain header, which is the form that DDS Security reads.
  [[nodiscard]] std::string sign(const std::string& document) const;

 private:
  v1::Identity algorithm_;
  std::chrono::days validity_;
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

std::string random_bytes(std::size_t count);

}  // namespace discobench
