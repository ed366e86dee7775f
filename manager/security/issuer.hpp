// The credentials that a run's participants are given.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "manager/security/authority.hpp"
#include "manager/security/level.hpp"
#include "proto/agent.pb.h"
#include "proto/campaign.pb.h"

namespace discobench {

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
