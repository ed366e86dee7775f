// Which files make up an inventory, by Ansible's rules.
#pragma once

#include <filesystem>

#include "manager/lab/inventory/groups.hpp"

namespace discobench {

bool is_encrypted(std::string_view text);

/// `text` is that of `file`, in either syntax.
void read_inventory_file(const std::string& text, const std::filesystem::path& file, Groups& groups);
void read_inventory_folder(const std::filesystem::path& folder, Groups& groups);

/// Those of a group or a host, in a folder such as group_vars. Encrypted files are passed over.
Variables read_variables_of(const std::string& name, const std::filesystem::path& folder,
                            std::vector<std::string>& warnings);

}  // namespace discobench
