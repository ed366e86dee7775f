// What `run` was told, as the results keep it for --resume.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "manager/commands/lab_options.hpp"

namespace discobench {

struct Invocation {
  std::string file;  // The campaign's
  std::string text;
  std::filesystem::path working_folder;  // Of the paths in `sets`; empty for the present one
  std::vector<std::string> sets;
  LabOptions lab;
  bool capture = false;

  void store_in(v1::Campaign& record) const;
  /// Takes from the folder's results whatever `command` has not been given. Throws bad input.
  void recall(const std::filesystem::path& folder, const CLI::App& command);
};

/// The command that goes on with the campaign: each flag of `command`, without what may be secret.
std::string resumption(const std::filesystem::path& folder, const CLI::App& command);

}  // namespace discobench
