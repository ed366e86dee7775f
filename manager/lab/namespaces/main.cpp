// discobench-lab HOSTS [--pin] [AGENT-ARGUMENT]...: builds the local lab, and keeps it until standard input
// closes. It is a program of its own because only a process with one thread can enter a user namespace.
//
// Nothing of the lab has a name outside of it, so the kernel removes it all when its processes end:
// the agents die with this process, and the test applications with their agents.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/program/output.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "manager/lab/model/server.hpp"
#include "manager/lab/network/local_names.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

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

/// For this thread, and what it starts from now on.
void keep_to(const std::vector<std::uint32_t>& cores) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const std::uint32_t core : cores) {
    CPU_SET(core, &allowed);
  }
  checked(sched_setaffinity(0, sizeof allowed, &allowed), "keep a host to its core");
}

std::vector<Process> start_agents(const Fabric& fabric, bool pinned,
                                  const std::vector<std::string>& agent_arguments) {
  const std::vector<std::uint32_t> cores = read_cpu_ticks().cores;
  const unsigned hosts = fabric.hosts();
  std::vector<Process> agents;
  for (unsigned host = 1; host <= hosts; ++host) {
    const std::string name = local_host_name(host);
    if (pinned) {
      keep_to({cores.at(host - 1)});
    }
    Launch launch{
        .program = program_folder() / "discobench-agent",
        .arguments = {"--name=" + name, "--interface=eth0", fmt::format("--folder={}/{}", lab_folder, name)},
        .environment = own_environment(),
        .descriptors = {-1, -1, STDERR_FILENO}};
    launch.arguments.insert(launch.arguments.end(), agent_arguments.begin(), agent_arguments.end());
    fabric.within(host - 1, [&] { agents.push_back(start_with_own_files(launch, host)); });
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
    Fabric fabric(std::stoi(arguments[0]));
    const bool pinned = arguments.size() > 1 && arguments[1] == "--pin";
    std::vector<Process> agents =
        start_agents(fabric, pinned, {arguments.begin() + (pinned ? 2 : 1), arguments.end()});
    std::vector<pid_t> ids;
    std::ranges::transform(agents, std::back_inserter(ids), &Process::pid);
    std::signal(SIGPIPE,
                SIG_IGN);  // An answer to a manager that has gone must not keep this from clearing up
    raise_soft_limits();   // The lockstep clock has a descriptor for each thread
    checked(dup2(STDERR_FILENO, STDOUT_FILENO), "close standard output");
    serve_manager(fabric, ids);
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
