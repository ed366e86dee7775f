// The credentials of one end of the mutual TLS between a manager and its agents.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/program/user_file.hpp"

namespace discobench {

/// Below the ports of DDS, and of those that the kernel hands out.
inline constexpr unsigned default_agent_port = 7380;
/// The gRPC metadata in which a manager names itself.
inline constexpr const char* token_metadata = "discobench-token";

/// All in PEM. A file holds them in this order.
struct TlsCredentials {
  std::string private_key;
  std::string certificate;
  std::string authority;  // The only one that this end trusts

  [[nodiscard]] std::string text() const { return private_key + certificate + authority; }
};

inline TlsCredentials parse_tls_credentials(const std::string& text, const std::string& source) {
  std::vector<std::string> blocks;
  for (std::size_t begin = text.find("-----BEGIN "); begin != std::string::npos;) {
    const std::size_t next = text.find("-----BEGIN ", begin + 1);
    blocks.push_back(text.substr(begin, next - begin) + "\n");
    begin = next;
  }
  const auto holds = [&](std::size_t block, const std::string& what) {
    return blocks[block].find("-----END " + what + "-----") != std::string::npos;
  };
  if (blocks.size() != 3 || !holds(0, "PRIVATE KEY") || !holds(1, "CERTIFICATE") ||
      !holds(2, "CERTIFICATE")) {
    throw bad_input({source}, "this is not a key, its certificate and the authority's certificate, in PEM",
                    "`discobench credentials` makes such files");
  }
  return {blocks[0], blocks[1], blocks[2]};
}

/// Throws bad input, also for a file that everyone may read.
inline TlsCredentials read_tls_credentials(const std::filesystem::path& file) {
  using std::filesystem::perms;
  const std::string text = read_user_file(file, {"--credentials"});
  if ((std::filesystem::status(file).permissions() & perms::others_read) != perms::none) {
    throw bad_input({file.string()}, "every user may read this private key", "run `chmod 600` on it");
  }
  return parse_tls_credentials(text, file.string());
}

}  // namespace discobench
