#include "manager/lab/credentials.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace discobench {
namespace {

TlsCredentials issue(const Authority& authority, const std::string& name, Extensions extensions) {
  extensions.emplace_back("basicConstraints", "critical,CA:FALSE");
  Identity identity = authority.issue(name, extensions);
  return {std::move(identity.private_key), std::move(identity.certificate), authority.certificate()};
}

}  // namespace

LabAuthority::LabAuthority(std::chrono::days validity)
    : authority_("discobench lab", v1::IDENTITY_ECDSA_P256, validity) {}

TlsCredentials LabAuthority::for_manager() const {
  return issue(authority_, "discobench manager", {{"extendedKeyUsage", "clientAuth"}});
}

TlsCredentials LabAuthority::for_agent(const std::string& host) const {
  return issue(authority_, "discobench agent",
               {{"extendedKeyUsage", "serverAuth"}, {"subjectAltName", "DNS:" + certified_name(host)}});
}

std::string certified_name(const std::string& host) {
  constexpr std::size_t max_bytes = 200;  // TLS carries 255
  std::string name;
  for (const unsigned char c : lower_case(host)) {
    name += std::isalnum(c) != 0 || c == '-' || (c == '.' && !name.empty())
                ? std::string(1, static_cast<char>(c))
                : fmt::format("x{:02x}", c);
  }
  return name.substr(0, max_bytes) + ".discobench.invalid";
}

}  // namespace discobench
