#include "manager/security/issuer.hpp"

#include <fmt/format.h>

namespace discobench {
namespace {

constexpr std::chrono::days validity(365);

/// The whole signed file travels in every handshake, so it has one grant and nothing more. Its dates
/// are far apart because Fast DDS reads them as local time; the certificate limits its life.
std::string permissions_for(const std::string& name) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<dds>
<permissions>
<grant name="{0}">
<subject_name>CN={0}</subject_name>
<validity><not_before>2020-01-01T00:00:00</not_before><not_after>2100-01-01T00:00:00</not_after></validity>
<allow_rule>
<domains><id_range><min>0</min><max>{1}</max></id_range></domains>
<publish><topics><topic>*</topic></topics><partitions><partition>*</partition></partitions></publish>
<subscribe><topics><topic>*</topic></topics><partitions><partition>*</partition></partitions></subscribe>
</allow_rule>
<default>DENY</default>
</grant>
</permissions>
</dds>
)",
                     name, max_domain_id);
}

}  // namespace

Issuer::Authorities::Authorities(v1::Identity algorithm)
    : identity("discobench identity CA", algorithm, validity),
      permissions("discobench permissions CA", algorithm, validity) {}

v1::Credentials Issuer::tls_credentials() {
  const Authority& authority =
      authorities_.try_emplace(v1::IDENTITY_ECDSA_P256, v1::IDENTITY_ECDSA_P256).first->second.identity;
  const Identity identity = authority.issue("participant");
  v1::Credentials credentials;
  credentials.set_identity_ca(authority.certificate());
  credentials.set_certificate(identity.certificate);
  credentials.set_private_key(identity.private_key);
  return credentials;
}

v1::Credentials Issuer::credentials(const SecurityLevel& level, v1::Identity algorithm,
                                    std::uint32_t participant) {
  v1::Credentials credentials;
  if (level.governance) {
    Authorities& authorities = authorities_.try_emplace(algorithm, algorithm).first->second;
    const auto [own, is_new] = authorities.participants.try_emplace(participant);
    if (is_new) {
      // Names of one length, so that no participant's handshakes are larger than another's.
      const std::string name = fmt::format("participant{:06}", participant);
      const Identity identity = authorities.identity.issue(name);
      own->second.set_identity_ca(authorities.identity.certificate());
      own->second.set_certificate(identity.certificate);
      own->second.set_private_key(identity.private_key);
      own->second.set_permissions_ca(authorities.permissions.certificate());
      own->second.set_permissions(authorities.permissions.sign(permissions_for(name)));
    }
    std::string& governance = authorities.signed_governance[level.governance->xml];
    if (governance.empty()) {
      governance = authorities.permissions.sign(level.governance->xml);
    }
    credentials = own->second;
    credentials.set_governance(governance);
  }
  if (level.protection != v1::PROTECTION_NONE) {
    credentials.set_pre_shared_key(pre_shared_key_);
  }
  return credentials;
}

}  // namespace discobench
