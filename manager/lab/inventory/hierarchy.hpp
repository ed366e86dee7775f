// An inventory's groups, with what follows from their nesting: their members, and whose variables count.
#pragma once

#include <filesystem>

#include "manager/lab/inventory/groups.hpp"

namespace discobench {

class Hierarchy {
 public:
  /// `folder` holds group_vars/ and host_vars/. Throws bad input.
  Hierarchy(Groups groups, std::filesystem::path folder);

  [[nodiscard]] const std::vector<std::string>& hosts() const { return written_.host_names.list(); }
  [[nodiscard]] const std::vector<std::string>& groups() const { return written_.group_names.list(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return written_.warnings; }

  /// Its own hosts, then those of its children, then those of their children.
  [[nodiscard]] Names members_of(const std::string& group) const;

  /// In Ansible's order: groups from the widest to the narrowest, then group_vars/, the host, host_vars/.
  Variables variables_of(const std::string& host);

 private:
  struct Layer {
    Names members;
    Variables written;
    Variables from_files;
  };

  void adopt_orphans();
  void descend(const std::string& group, unsigned depth);

  Groups written_;
  std::filesystem::path folder_;
  std::map<std::string, unsigned> depths_;
  std::vector<Layer> layers_;  // The groups that have variables, the weakest first
};

}  // namespace discobench
