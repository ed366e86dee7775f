// The properties that turn DDS Security on, and what a release cannot do with it.
#include "testapp/fastdds/security.hpp"

#include <filesystem>

#include "proto/counters.hpp"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

void enable_security(Qos& qos, Profile& profile, const v1::Tuning& wanted) {
  auto& properties = qos.participant.properties().properties();
  const std::string authentication = "dds.sec.auth.builtin.PKI-DH.";
  const std::string access = "dds.sec.access.builtin.Access-Permissions.";
  const std::string folder = "file://" + std::filesystem::current_path().string() + "/";
  properties.emplace_back("dds.sec.auth.plugin", "builtin.PKI-DH");
  properties.emplace_back("dds.sec.access.plugin", "builtin.Access-Permissions");
  properties.emplace_back("dds.sec.crypto.plugin", "builtin.AES-GCM-GMAC");
  properties.emplace_back(authentication + "identity_ca", folder + credential_file::identity_ca);
  properties.emplace_back(authentication + "identity_certificate", folder + credential_file::certificate);
  properties.emplace_back(authentication + "private_key", folder + credential_file::private_key);
  properties.emplace_back(access + "permissions_ca", folder + credential_file::permissions_ca);
  properties.emplace_back(access + "governance", folder + credential_file::governance);
  properties.emplace_back(access + "permissions", folder + credential_file::permissions);

  v1::Resolution& resolution = qos.resolution;
  if (wanted.has_key_agreement()) {
    properties.emplace_back(authentication + "preferred_key_agreement",
                            wanted.key_agreement() == v1::KEY_AGREEMENT_ECDH ? "ECDH" : "DH");
    resolution.mutable_in_force()->set_key_agreement(wanted.key_agreement());
  } else if (!key_agreement_follows_identity) {
    resolution.mutable_in_force()->set_key_agreement(v1::KEY_AGREEMENT_DH);
  }
  if (!has_thread_safe_security) {
    profile.note(
        "received datagrams are handled one at a time, without which secure discovery stalls below "
        "Fast DDS 2.10");
  }
  const std::string library = release_name();
  const v1::Discovery mode = resolution.in_force().discovery();
  if (mode == v1::DISCOVERY_STATIC) {
    resolution.set_unsupported("static discovery on Fast DDS gives endpoints no security attributes");
  } else if (mode == v1::DISCOVERY_SERVER && !has_secure_server) {
    resolution.mutable_known_limit()->set_reason(library + " has no secure Discovery Server");
  } else if (wanted.transport() == v1::TRANSPORT_UDP4_PLUS_SHM && !has_thread_safe_security) {
    resolution.mutable_known_limit()->set_reason(
        library + " can stall in secure discovery over shared memory, which the wire tap cannot serialise");
  } else if (!frees_handshakes) {
    resolution.mutable_known_limit()->set_participants(101);
    resolution.mutable_known_limit()->set_reason(
        library + " cannot finish secure discovery past 101 participants: it keeps at most 100 handshakes");
  }
}

}  // namespace discobench::fastdds
