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

#include "common/error.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "manager/lab/network/local_names.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

std::string hardware_address(unsigned host) {
  return fmt::format("02:db:00:00:00:{:02x}", host);
}

Descriptor current_namespace() {
  return Descriptor(checked(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open the network namespace"));
}

void enter(const Descriptor& network) {
  checked(setns(network.get(), CLONE_NEWNET), "enter a network namespace");
}

/// In the current network namespace.
std::string run_tool(const std::string& name, const char* package, std::vector<std::string> arguments,
                     const std::string& commands) {
  const std::filesystem::path program = find_program(name);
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

std::string bridge_commands(const std::vector<Descriptor>& networks) {
  // Without snooping, multicast reaches every port whether or not anyone has queried for members.
  std::string commands = "link add br0 type bridge mcast_snooping 0\nlink set br0 up\n";
  for (unsigned host = 1; host <= networks.size(); ++host) {
    commands += fmt::format(
        "link add {0} type veth peer name eth0 address {1} netns /proc/{2}/fd/{3}\nlink set {0} master br0 "
        "up\n",
        local_host_name(host), hardware_address(host), getpid(), networks[host - 1].get());
  }
  return commands;
}

std::string host_commands(unsigned host, unsigned hosts) {
  const bool ipv6 = trim(read_if_present("/proc/sys/net/ipv6/conf/eth0/disable_ipv6")) == "0";
  std::string commands = fmt::format("link set lo up\naddress add {}/24 dev eth0\n", local_address4(host));
  if (ipv6) {
    commands += fmt::format("link set eth0 addrgenmode none\naddress add {}/64 dev eth0 nodad\n",
                            local_address6(host));
  }
  commands += "link set eth0 up\nroute add 224.0.0.0/4 dev eth0\n";
  // Fixed neighbours spare the first run from ARP, and are outside the kernel's limit of 1,024.
  for (unsigned peer = 1; peer <= hosts; ++peer) {
    for (const std::string& address : {local_address4(peer), ipv6 ? local_address6(peer) : ""}) {
      if (peer != host && !address.empty()) {
        commands += fmt::format("neighbour add {} lladdr {} dev eth0 nud permanent\n", address,
                                hardware_address(peer));
      }
    }
  }
  return commands;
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
    within(host, [&] { configure(host_commands(host + 1, hosts)); });
  }
  for (std::uint32_t host = 0; host < hosts; ++host) {
    within(host, [] { await_carrier("eth0"); });
    await_carrier(local_host_name(host + 1));
    ports_.push_back(static_cast<int>(if_nametoindex(local_host_name(host + 1).c_str())));
  }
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
