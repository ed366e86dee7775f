// The hosts of a lab, from a plain list or an Ansible inventory. Reading one contacts nobody.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/error.hpp"

namespace discobench {

inline constexpr std::size_t max_inventory_hosts = 10'000;

/// All that is kept of a host. Its other variables may be secrets.
struct InventoryHost {
  std::string name;     // In results
  std::string address;  // For control traffic, as `ssh` is given it
  std::string user;     // Empty, like the port and the key, leaves it to SSH's configuration
  std::uint16_t ssh_port = 0;
  std::string key_file;
  bool local = false;            // It is the manager's machine, and needs no SSH
  std::string interface;         // For DDS traffic: a name or an address
  std::uint16_t agent_port = 0;  // Of a standing agent
  std::string programs;          // The folder that discobench is installed in

  bool operator==(const InventoryHost&) const = default;
};

struct Inventory {
  std::vector<InventoryHost> hosts;  // In the order in which the file first names them
  std::vector<std::string> warnings;
};

/// A file, beside which group_vars/ and host_vars/ are read, or a folder that holds those and files of hosts.
/// `limit` is a host pattern of Ansible's; if it is empty, all hosts are taken. Throws bad input.
Inventory read_inventory(const std::filesystem::path& path, const std::string& limit = {});

/// The same for a file whose text is at hand.
Inventory parse_inventory(const std::string& text, const std::filesystem::path& file,
                          const std::string& limit = {});

}  // namespace discobench
