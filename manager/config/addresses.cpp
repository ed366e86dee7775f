#include "manager/config/addresses.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

bool is_of_family(int family, const std::string& text) {
  in6_addr ignored{};
  return inet_pton(family, text.c_str(), &ignored) == 1;
}

/// No file that it goes into gives any of its letters a meaning.
bool is_host_name(const std::string& text) {
  constexpr std::size_t longest = 253;
  const auto is_label = [](const std::string& label) {
    return !label.empty() && label.front() != '-' &&
           std::ranges::all_of(label, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; });
  };
  return text.size() <= longest && text.find_first_not_of("0123456789.") != std::string::npos &&
         std::ranges::all_of(split(text, '.'), is_label);
}

UserAddress read_address(std::string_view text, bool ipv6) {
  const auto refusal = [&](const std::string& cause) {
    return bad_input({"--address"}, quote(text) + cause,
                     ipv6 ? "write it as fd00::5, base.example or [fd00::5]:11811"
                          : "write it as 10.0.0.5, base.example or 10.0.0.5:11811");
  };
  UserAddress address{std::string(text)};
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']') &&
                                                 (text.starts_with('[') || colon == text.find(':'))) {
    address.host = text.substr(0, colon);
    if (std::from_chars(text.begin() + colon + 1, text.end(), address.port).ptr != text.end() ||
        address.port == 0 || address.port > UINT16_MAX) {
      throw refusal(" has no port from 1 to 65535 after its colon");
    }
  }
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  if (is_of_family(ipv6 ? AF_INET : AF_INET6, address.host)) {
    throw refusal(ipv6 ? " is of IPv4, and the point ran on IPv6" : " is of IPv6, and the point ran on IPv4");
  }
  if (!is_of_family(ipv6 ? AF_INET6 : AF_INET, address.host) && !is_host_name(address.host)) {
    throw refusal(" is neither an address nor a host's name");
  }
  return address;
}

}  // namespace

UserAddresses read_addresses(const std::vector<std::string>& flags, bool ipv6) {
  UserAddresses all;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos) {
      throw bad_input({"--address"}, quote(flag) + " is not ROLE=ADDRESS", "write it as server=10.0.0.5");
    }
    std::vector<UserAddress>& of_role = all[fold(trim(flag.substr(0, equals)))];
    for (const std::string& text : split(flag.substr(equals + 1), ',')) {
      const UserAddress address = read_address(trim(text), ipv6);
      if (std::ranges::count(of_role, address) > 0) {
        throw bad_input({"--address"}, quote(text) + " is given twice for one role",
                        "give each its own address, or its own port");
      }
      of_role.push_back(address);
    }
  }
  return all;
}

}  // namespace discobench
