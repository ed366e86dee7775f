// discobench-lab HOSTS [--pin] [AGENT-ARGUMENT]...: builds the local lab, and keeps it until standard input
// closes. It is a program of its own because only a process with one thread can enter a user namespace.
//
// Nothing of the lab has a name outside of it, so the kernel removes it all when its processes end:
// the agents die with this process, and the test applications with their agents.
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "common/file.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "manager/lab/lab.hpp"
#include "manager/lab/model/server.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

// 198.18.0.0/15 and 2001:2::/48 are set aside for benchmarks (RFC 2544, RFC 5180).
std::string address4(unsigned host) {
  return fmt::format("198.18.0.{}", host);
}

std::string address6(unsigned host) {
  return fmt::format("2001:2::{}", host);
}

std::string hardware_address(unsigned host) {
  return fmt::format("02:db:00:00:00:{:02x}", host);
}

void write_setting(const char* path, const std::string& text) {
  const Descriptor file(checked(open(path, O_WRONLY | O_CLOEXEC), std::string("open ") + path));
  write_all(file.get(), text, path);
}

void enter_namespaces() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  // The machine's real root needs no user namespace, and in one could not read other users' files.
  const bool real_root = user == 0 && trim(read_if_present("/proc/self/uid_map")).ends_with(" 4294967295");
  if (!real_root || unshare(CLONE_NEWNET | CLONE_NEWNS) != 0) {
    checked(unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS), "make a user namespace");
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", fmt::format("0 {} 1", user));
    write_setting("/proc/self/gid_map", fmt::format("0 {} 1", group));
  }
  checked(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  checked(mount("discobench", lab_folder, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0700"),
          "mount the lab's folder");
}

Descriptor current_network() {
  return Descriptor(checked(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open the network namespace"));
}

void enter(const Descriptor& network) {
  checked(setns(network.get(), CLONE_NEWNET), "enter a network namespace");
}

/// Runs commands of iproute2's in the current network namespace.
void configure(const std::string& commands) {
  const std::filesystem::path ip = find_program("ip");
  if (ip.empty()) {
    throw failure("the program `ip` is missing: install the package iproute2");
  }
  const Descriptor input = memory_file(commands);
  Pipe output = make_pipe();
  Process process(
      {.program = ip, .arguments = {"-batch", "-"}, .descriptors = {input.get(), -1, output.write.get()}});
  output.write.close();
  const std::string complaint = read_all(output.read.get());
  if (process.wait_for(60s) != 0) {
    throw failure("`ip` failed: " + replace_all(std::string(trim(complaint)), "\n", "; "));
  }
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
  std::string commands = fmt::format("link set lo up\naddress add {}/24 dev eth0\n", address4(host));
  if (ipv6) {
    commands +=
        fmt::format("link set eth0 addrgenmode none\naddress add {}/64 dev eth0 nodad\n", address6(host));
  }
  commands += "link set eth0 up\nroute add 224.0.0.0/4 dev eth0\n";
  // Fixed neighbours spare the first run from ARP, and are outside the kernel's limit of 1,024.
  for (unsigned peer = 1; peer <= hosts; ++peer) {
    for (const std::string& address : {address4(peer), ipv6 ? address6(peer) : ""}) {
      if (peer != host && !address.empty()) {
        commands += fmt::format("neighbour add {} lladdr {} dev eth0 nud permanent\n", address,
                                hardware_address(peer));
      }
    }
  }
  return commands;
}

/// Gives the agent a /dev/shm of its own, which also holds its folder. From Fast DDS 3.2 on, participants
/// with the same machine id take each other to be on one host, so it has its own of that too.
Process start_with_own_files(const Launch& launch, unsigned host) {
  constexpr const char* id = "/etc/machine-id";
  const std::filesystem::path shared = lab_folder;
  const std::string name = local_host_name(host);
  const std::filesystem::path own = "files-of-" + name;
  std::filesystem::create_directories(shared / own / name);
  std::filesystem::permissions(shared / own / name, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(own / name, shared / name);
  const bool has_id = std::filesystem::exists(id);
  if (has_id) {
    const std::string own_id = fmt::format("{}/machine-id{}", lab_folder, host);
    replace_file(own_id, fmt::format("db{:030x}\n", host));
    checked(mount(own_id.c_str(), id, nullptr, MS_BIND, nullptr), "give a host its own machine id");
  }
  checked(mount((shared / own).c_str(), lab_folder, nullptr, MS_BIND, nullptr),
          "give a host its own shared memory");
  Process agent(launch);
  checked(unshare(CLONE_NEWNS), "make a mount namespace");  // The agent keeps the old one
  checked(umount2(lab_folder, MNT_DETACH), "take a host's shared memory away");
  if (has_id) {
    checked(umount2(id, MNT_DETACH), "take a host's machine id away");
  }
  return agent;
}

/// The manager cannot see an agent end, and would wait for it in vain.
void await_socket(Process& agent, const std::string& name) {
  const auto deadline = Clock::now() + 60s;
  while (!std::filesystem::exists(fmt::format("{}/{}/agent.sock", lab_folder, name)) &&
         Clock::now() < deadline) {
    if (pollfd manager{STDIN_FILENO, POLLIN}; poll(&manager, 1, 0) > 0) {
      throw failure("the manager has gone");
    }
    if (const std::optional<int> status = agent.wait_for(2ms)) {
      throw failure("the agent of " + name + " " + describe_exit(*status));
    }
  }
}

struct Networks {
  Descriptor hub = current_network();
  std::vector<Descriptor> of_hosts;
};

Networks make_networks(unsigned hosts) {
  Networks networks;
  for (unsigned host = 1; host <= hosts; ++host) {
    checked(unshare(CLONE_NEWNET), "make a network namespace");
    networks.of_hosts.push_back(current_network());
  }
  enter(networks.hub);
  configure(bridge_commands(networks.of_hosts));
  for (unsigned host = 1; host <= hosts; ++host) {
    enter(networks.of_hosts[host - 1]);
    configure(host_commands(host, hosts));
  }
  return networks;
}

/// The bridge passes on frames of 64 KiB with no checksum. Without it, hosts must send what a wire would
/// carry.
void use_bridge(const Networks& networks, bool bridged) {
  for (const Descriptor& network : networks.of_hosts) {
    enter(network);
    const Descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    enter(networks.hub);
    ethtool_value offload{ETHTOOL_STXCSUM, bridged ? 1U : 0U};  // Segmentation depends on it
    ifreq request{.ifr_ifrn = {"eth0"}, .ifr_ifru = {.ifru_data = reinterpret_cast<char*>(&offload)}};
    checked(ioctl(probe.get(), SIOCETHTOOL, &request), "set the offloads of a host's interface");
  }
  configure(bridged ? "link set br0 up\n" : "link set br0 down\n");
}

/// For this thread, and what it starts from now on.
void keep_to(const std::vector<std::uint32_t>& cores) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const std::uint32_t core : cores) {
    CPU_SET(core, &allowed);
  }
  checked(sched_setaffinity(0, sizeof allowed, &allowed), "keep a host to its core");
}

std::vector<Process> start_agents(const Networks& networks, bool pinned,
                                  const std::vector<std::string>& agent_arguments) {
  const std::vector<std::uint32_t> cores = read_cpu_ticks().cores;
  const auto hosts = static_cast<unsigned>(networks.of_hosts.size());
  std::vector<Process> agents;
  for (unsigned host = 1; host <= hosts; ++host) {
    const std::string name = local_host_name(host);
    enter(networks.of_hosts[host - 1]);
    await_carrier("eth0");
    if (pinned) {
      keep_to({cores.at(host - 1)});
    }
    Launch launch{
        .program = program_folder() / "discobench-agent",
        .arguments = {"--name=" + name, "--interface=eth0", fmt::format("--folder={}/{}", lab_folder, name)},
        .environment = own_environment(),
        .descriptors = {-1, -1, STDERR_FILENO}};
    launch.arguments.insert(launch.arguments.end(), agent_arguments.begin(), agent_arguments.end());
    agents.push_back(start_with_own_files(launch, host));
    enter(networks.hub);
    await_carrier(name);
  }
  for (unsigned host = 1; host <= hosts; ++host) {
    await_socket(agents[host - 1], local_host_name(host));
  }
  return agents;
}

int keep(const std::vector<std::string>& arguments) {
  bool entered = false;
  try {
    if (arguments.empty() || arguments[0].find_first_not_of("0123456789") != std::string::npos) {
      throw failure("this program is started by `discobench run`");
    }
    enter_namespaces();
    entered = true;
    prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that it can wait for the agents' children too
    remove_stale_cpu_groups();
    const Networks networks = make_networks(std::stoi(arguments[0]));
    const bool pinned = arguments.size() > 1 && arguments[1] == "--pin";
    std::vector<Process> agents =
        start_agents(networks, pinned, {arguments.begin() + (pinned ? 2 : 1), arguments.end()});
    std::vector<pid_t> ids;
    std::vector<int> ports;
    for (const Process& agent : agents) {
      ids.push_back(agent.pid());
      ports.push_back(
          static_cast<int>(if_nametoindex(local_host_name(static_cast<unsigned>(ids.size())).c_str())));
    }
    std::signal(SIGPIPE,
                SIG_IGN);  // An answer to a manager that has gone must not keep this from clearing up
    ModelServer server(ids, ports, [&](bool bridged) { use_bridge(networks, bridged); });
    checked(dup2(STDERR_FILENO, STDOUT_FILENO), "close standard output");
    server.serve();
    agents.clear();
    while (wait(nullptr) > 0 || errno == EINTR) {
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print("{}\n", error.what());
    return entered ? 1 : namespaces_forbidden_status;
  }
}

}  // namespace
}  // namespace discobench

int main(int argc, char** argv) {
  return discobench::guarded_main(
      [&] { return static_cast<discobench::ExitStatus>(discobench::keep({argv + 1, argv + argc})); });
}
