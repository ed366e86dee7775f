// Certificates and signatures, made in memory with OpenSSL.
#pragma once

#include <openssl/types.h>
#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>
#include "manager/security/level.hpp"
#include "proto/agent.pb.h"
#include "proto/campaign.pb.h"

namespace discobench {

// Certificates and signatures, made in memory with OpenSSL.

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

/// A campaign's DDS Security credentials. Each is made when it is first needed, and kept in memory only.
class Issuer {
 public:
  v1::Credentials credentials(const SecurityLevel& level, v1::Identity algorithm, std::uint32_t participant);
  /// A new identity for the TLS transport alone. With DDS Security, TLS uses that identity.
  v1::Credentials tls_credentials();

 private:
  /// Fast DDS takes the signature algorithm from a certificate's issuer, so each kind of key has its own.
  struct Authorities {
    explicit Authorities(v1::Identity algorithm);

    Authority identity;
    Authority permissions;
    std::map<std::string, std::string> signed_governance;  // By its XML
    std::map<std::uint32_t, v1::Credentials> participants;
  };

  std::map<v1::Identity, Authorities> authorities_;
  std::string pre_shared_key_ = random_bytes(32);
};

}  // namespace discobench
