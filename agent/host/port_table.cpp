#include "agent/host/port_table.hpp"

#include <array>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "common/file.hpp"
#include "common/processes.hpp"
#include "common/text.hpp"
#include "proto/network.hpp"

namespace discobench {

PortTable::PortTable() {
  constexpr std::array<std::pair<const char*, std::uint32_t>, 4> tables{
      {{"udp", IPPROTO_UDP}, {"udp6", IPPROTO_UDP}, {"tcp", IPPROTO_TCP}, {"tcp6", IPPROTO_TCP}}};
  constexpr std::size_t own_end = 1;
  constexpr std::size_t inode = 9;
  for (const auto& [name, protocol] : tables) {
    for (const std::string& line : split(read_if_present(std::string("/proc/net/") + name), '\n')) {
      std::istringstream words(line);
      const std::vector<std::string> columns(std::istream_iterator<std::string>(words), {});
      if (columns.size() > inode && columns[0].ends_with(':')) {
        const auto port = std::stoul(columns[own_end].substr(columns[own_end].find(':') + 1), nullptr, 16);
        ports_["socket:[" + columns[inode] + "]"] = port_key(protocol, static_cast<std::uint32_t>(port));
      }
    }
  }
}

std::vector<std::uint32_t> PortTable::ports_of(pid_t process) const {
  const std::filesystem::path folder = "/proc/" + std::to_string(process) + "/fd";
  std::vector<std::uint32_t> ports;
  for (const int fd : numbered_entries(folder)) {
    std::error_code closed;
    if (const auto found = ports_.find(std::filesystem::read_symlink(folder / std::to_string(fd), closed));
        found != ports_.end()) {
      ports.push_back(found->second);
    }
  }
  return ports;
}

}  // namespace discobench
