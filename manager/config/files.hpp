// The files that `config` writes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "manager/config/roles.hpp"

namespace discobench {

struct ConfigFile {
  std::filesystem::path path;  // Within the folder
  std::string text;
  bool is_program = false;
};

/// What README.md says of a point, beyond its settings.
struct PointWords {
  std::string name;
  std::string gives_up;  // If it is a cure's
};

/// The first is README.md, which says where the others go, and what no file can do. `folder` is absolute.
std::vector<ConfigFile> files_of(const StoredPoint& stored, const v1::Point& point,
                                 const std::vector<Role>& roles, const std::filesystem::path& folder,
                                 const PointWords& words);

}  // namespace discobench
