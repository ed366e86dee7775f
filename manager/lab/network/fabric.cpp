#include "manager/lab/network/fabric.hpp"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/if_bridge.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <thread>
#include <tuple>

#include "common/error.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "manager/lab/network/local_names.hpp"
#include "manager/lab/network/wiring.hpp"
#include "proto/network.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

Descriptor current_namespace() {
  return Descriptor(checked(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open the network namespace"));
}

void enter(const Descriptor& network) {
  checked(setns(network.get(), CLONE_NEWNET), "enter a network namespace");
}

/// In the current network namespace.
std::string run_tool(const std::string& name, const char* package, std::vector<std::string> arguments,
                     const std::string& commands) {
  const std::filesystem::path bundled = program_folder().parent_path() / "sbin" / name;
  const std::filesystem::path program = std::filesystem::exists(bundled) ? bundled : find_program(name);
  if (program.empty()) {
    throw failure(fmt::format("the program `{}` is missing: install the package {}", name, package));
  }
  const Descriptor input = memory_file(commands);
  const Descriptor output = memory_file();
  Pipe errors = make_pipe();
  Process process({.program = program,
                   .arguments = std::move(arguments),
                   .descriptors = {input.get(), output.get(), errors.write.get()}});
  errors.write.close();
  const std::string complaint = read_all(errors.read.get());
  if (process.wait_for(60s) != 0) {
    throw failure(fmt::format("`{}` failed: {}", name,
                              replace_all(std::string(trim(complaint)), "\n", "; ").substr(0, 500)));
  }
  lseek(output.get(), 0, SEEK_SET);
  return read_all(output.get());
}

void configure(const std::string& commands) {
  run_tool("ip", "iproute2", {"-batch", "-"}, commands);
}

/// Fast DDS ignores an interface without a carrier, and a bridge port without one drops all.
void await_carrier(const std::string& interface) {
  const Descriptor probe(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  ifreq request{};
  interface.copy(request.ifr_name, sizeof request.ifr_name - 1);
  const auto deadline = Clock::now() + 30s;
  while (checked(ioctl(probe.get(), SIOCGIFFLAGS, &request), "ask about " + interface),
         (request.ifr_flags & IFF_RUNNING) == 0) {
    if (Clock::now() > deadline) {
      throw failure(interface + " has no carrier");
    }
    std::this_thread::sleep_for(5ms);
  }
}

/// Of a descriptor of this process.
std::string path_of(const Descriptor& network) {
  return fmt::format("/proc/{}/fd/{}", getpid(), network.get());
}

std::string bridge_commands(const std::vector<Descriptor>& networks) {
  // Without snooping, multicast reaches every port whether or not anyone has queried for members.
  std::string commands =
      fmt::format("link add br0 address {} type bridge mcast_snooping 0\nlink set br0 up\n",
                  hardware_address(gateway_number));
  for (unsigned host = 1; host <= networks.size(); ++host) {
    commands += fmt::format(
        "link add {0} type veth peer name {1} address {2} netns {3}\nlink set {0} master br0 up\n",
        local_host_name(host), site_interface, hardware_address(host), path_of(networks[host - 1]));
  }
  return commands;
}

/// In the current network namespace, which has this machine's setting at first.
void set_forwarding(bool forwards) {
  constexpr const char* path = "/proc/sys/net/ipv4/ip_forward";
  if (const std::string wanted = forwards ? "1" : "0"; trim(read_if_present(path)) != wanted) {
    const Descriptor file(checked(open(path, O_WRONLY | O_CLOEXEC), std::string("open ") + path));
    write_all(file.get(), wanted, path);
  }
}

}  // namespace

Fabric::Fabric(unsigned hosts)
    : hub_(current_namespace()),
      netlink_(
          checked(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_ROUTE), "make a netlink socket")) {
  while (of_hosts_.size() < hosts) {
    checked(unshare(CLONE_NEWNET), "make a network namespace");
    of_hosts_.push_back(current_namespace());
  }
  enter(hub_);
  configure(bridge_commands(of_hosts_));
  for (std::uint32_t host = 0; host < hosts; ++host) {
    ports_.push_back(static_cast<int>(if_nametoindex(local_host_name(host + 1).c_str())));
  }
  moves_.resize(hosts);
  wire_hosts(hosts);
}

void Fabric::wire_hosts(std::uint32_t count) {
  for (std::uint32_t host = 0; host < count; ++host) {
    within(host, [&] {
      const bool ipv6 = trim(read_if_present("/proc/sys/net/ipv6/conf/eth0/disable_ipv6")) == "0";
      configure(address_commands(wiring_, host, hosts(), ipv6) + route_commands(wiring_, host, ""));
      if (!wiring_.hosts().empty()) {
        set_forwarding(wiring_of_host(wiring_, host).routes());
      }
    });
    if (const std::string rules = wiring_rules(wiring_, host); !rules.empty()) {
      nft(host, rules);
    }
  }
  for (std::uint32_t host = 0; host < count; ++host) {
    const v1::Wiring::Host& own = wiring_of_host(wiring_, host);
    for (const auto& [has_it, interface, port] :
         {std::tuple(own.uplink_address().empty(), site_interface, local_host_name(host + 1)),
          {own.wired_network() > 0, wired_interface, fmt::format("wire{}", host)},
          {!own.private_address().empty(), private_interface, fmt::format("private{}", host)}}) {
      if (has_it) {
        within(host, [name = interface] { await_carrier(name); });
        await_carrier(port);
      }
    }
  }
}

void Fabric::set_wiring(const v1::Wiring& wiring) {
  if (wiring.SerializeAsString() == wiring_.SerializeAsString()) {
    return;
  }
  const v1::Wiring before = std::exchange(wiring_, wiring);
  for (std::uint32_t host = 0; std::cmp_less(host, before.hosts_size()); ++host) {
    if (!wiring_rules(before, host).empty()) {
      nft(host, fmt::format("delete table {}", wiring_table));
    }
  }
  configure(remove_links(before) +
            make_links(wiring_, [this](std::uint32_t host) { return path_of(of_hosts_.at(host)); }));
  wire_hosts(std::max(before.hosts_size(), wiring_.hosts_size()));
}

// With no address left even for a moment, the host would lose its routes.
void Fabric::set_moves(std::uint32_t host, unsigned moves) {
  ip(host,
     fmt::format("address add {0}/23 dev {2} noprefixroute\naddress delete {1}/23 dev {2}\n",
                 local_address4(host + 1, moves), local_address4(host + 1, moves_.at(host)), site_interface));
  moves_[host] = moves;
  if (moves == 0) {
    nft(host, fmt::format("flush set {} reached", wiring_table));
  }
}

bool Fabric::is_unreached(std::uint32_t host) const {
  return moves_.at(host) > 0 &&
         nft_table(host, wiring_table).find('"' + local_address4(host + 1, moves_[host]) + '"') ==
             std::string::npos;
}

void Fabric::within(std::uint32_t host, const std::function<void()>& work) const {
  enter(of_hosts_.at(host));
  try {
    work();
  } catch (...) {
    enter(hub_);
    throw;
  }
  enter(hub_);
}

void Fabric::ip(std::uint32_t host, const std::string& commands) const {
  within(host, [&] { configure(commands); });
}

void Fabric::nft(std::uint32_t host, const std::string& commands) const {
  within(host, [&] { run_tool("nft", "nftables", {"--file", "-"}, commands); });
}

void Fabric::tc(std::uint32_t host, const std::string& commands) const {
  within(host, [&] { run_tool("tc", "iproute2", {"-batch", "-"}, commands); });
}

std::string Fabric::nft_table(std::uint32_t host, const std::string& table) const {
  std::string output;
  within(host,
         [&] { output = run_tool("nft", "nftables", {"--json", "--numeric", "list table " + table}, ""); });
  return output;
}

void Fabric::set_bridged(bool bridged) {
  if (std::exchange(bridged_, bridged) != bridged) {
    configure(bridged ? "link set br0 up\n" : "link set br0 down\n");
  }
}

void Fabric::set_offloads(bool on) {
  for (std::uint32_t host = 0; offloads_ != on && host < hosts(); ++host) {
    within(host, [&] {
      const Descriptor asker(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
      ethtool_value offload{ETHTOOL_STXCSUM, on ? 1U : 0U};  // Segmentation depends on it
      ifreq request{.ifr_ifrn = {"eth0"}, .ifr_ifru = {.ifru_data = reinterpret_cast<char*>(&offload)}};
      checked(ioctl(asker.get(), SIOCETHTOOL, &request), "set the offloads of a host's interface");
    });
  }
  offloads_ = on;
}

// Starting `bridge link set` would take milliseconds, and more on a busy machine.
void Fabric::set_cut_off(std::uint32_t host, bool cut_off) const {
  struct Request {
    nlmsghdr header;
    ifinfomsg port;
    rtattr attribute;
    std::array<std::uint8_t, 4> state;
  };
  const Request request{
      {.nlmsg_len = sizeof(Request), .nlmsg_type = RTM_SETLINK, .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK},
      {.ifi_family = AF_BRIDGE, .ifi_index = ports_.at(host)},
      {.rta_len = RTA_LENGTH(1), .rta_type = IFLA_PROTINFO},
      {static_cast<std::uint8_t>(cut_off ? BR_STATE_DISABLED : BR_STATE_FORWARDING)}};
  write_all(netlink_.get(), {reinterpret_cast<const char*>(&request), sizeof request}, "to the kernel");
  struct {
    nlmsghdr header;
    nlmsgerr outcome;
  } answer{};
  checked(static_cast<int>(recv(netlink_.get(), &answer, sizeof answer, 0)), "hear from the kernel");
  if (answer.outcome.error != 0) {
    throw failure("cannot set a port of the lab's bridge: " + errno_text(-answer.outcome.error));
  }
}

}  // namespace discobench
