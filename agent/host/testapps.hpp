// The only programs that an agent ever starts.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "agent/host/secrets.hpp"
#include "common/program/process.hpp"
#include "proto/participant.pb.h"

namespace discobench {

struct Testapp {
  std::filesystem::path program;
  std::vector<std::string> environment;  // All that it gets
  bool may_be_missing = false;
  /// From --app: the command of somebody's own program. `program` is then its supervisor.
  std::optional<std::string> app;

  /// In one of the protocol's modes: describe, resolve or run.
  [[nodiscard]] Launch launch(const std::string& mode, const std::filesystem::path& folder) const;
  [[nodiscard]] v1::Description describe(const std::filesystem::path& folder) const;
  [[nodiscard]] v1::Resolution resolve(const v1::Configuration& configuration,
                                       const std::filesystem::path& folder) const;
  /// What must be hidden in all that it says.
  [[nodiscard]] Secrets secrets() const;
};

using Testapps = std::map<std::string, Testapp>;

/// Each discobench-testapp-NAME beside this program, then each NAME=PATH, and each NAME=COMMAND, with each
/// NAME:VAR=VALUE.
Testapps configure_testapps(const std::vector<std::string>& programs, const std::vector<std::string>& apps,
                            const std::vector<std::string>& variables);

/// Throws bad input unless the agent was configured with that name.
const Testapp& find_testapp(const Testapps& testapps, const std::string& name);

}  // namespace discobench
