// The mutual TLS between a manager and its agents.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "common/program/tls.hpp"
#include "manager/security/issuer.hpp"

namespace discobench {

/// A lab's own authority. Its key is never written anywhere.
class LabAuthority {
 public:
  explicit LabAuthority(std::chrono::days validity);

  /// Good only for calling agents.
  [[nodiscard]] TlsCredentials for_manager() const;
  /// Good only for answering as this host, so that one host's key opens no other.
  [[nodiscard]] TlsCredentials for_agent(const std::string& host) const;

 private:
  Authority authority_;
};

/// The name in a host's certificate. It is never looked up.
std::string certified_name(const std::string& host);

// The files in a folder of lasting credentials.
inline std::filesystem::path manager_credentials_in(const std::filesystem::path& folder) {
  return folder / "manager.pem";
}

inline std::filesystem::path agent_credentials_in(const std::filesystem::path& folder,
                                                  const std::string& host) {
  return folder / "hosts" / (host + ".pem");
}

}  // namespace discobench
