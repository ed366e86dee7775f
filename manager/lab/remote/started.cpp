#include "manager/lab/remote/started.hpp"

#include "common/file.hpp"
#include "common/packet.hpp"
#include "common/program/app_options.hpp"
#include "common/program/process.hpp"
#include "common/program/program.hpp"
#include "common/program/testapp_options.hpp"
#include "common/schema/hosts.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr const char* agent_program = "discobench-agent";
/// They end with the manager, but a host's clock may be ahead.
constexpr std::chrono::days throw_away_validity(365);

}  // namespace

Supplies::Supplies(const LabOptions& given)
    : options(given),
      testapps(parse_testapp_programs(given.testapps)),
      authority(throw_away_validity),
      contact(contact_for(given, authority.for_manager())),
      bundles(given.bundles) {
  parse_testapp_variables(given.testapp_variables);
  parse_apps(given.apps);
}

const std::string& Supplies::bytes_of(const std::filesystem::path& program) {
  const std::lock_guard lock(mutex_);
  std::string& bytes = programs_[program];
  if (bytes.empty()) {
    bytes = read_if_present(program);
  }
  if (bytes.empty()) {
    throw failure("cannot read " + program.string() + " to copy it");
  }
  return bytes;
}

AgentClient StartedAgent::obtain(const Reserve& reserve) {
  dismiss();
  shell_.reset();
  std::optional<AgentClient> agent;
  try {
    agent = start();
  } catch (const ShellLost& error) {
    throw failure(name_ + ": " + error.what(), hint_for(error.what()));
  } catch (const Error& error) {
    throw Error(error.status(), name_ + ": " + error.located_cause(), error.hint());
  }
  try {
    reserve(*agent);
  } catch (const Unreachable& error) {
    throw failure(error.what(), hint_for(error.what()));
  }
  return *agent;
}

void StartedAgent::dismiss() {
  if (shell_) {
    shell_->close();
  }
}

AgentClient StartedAgent::client_for(const std::string& target) const {
  return {name_, target, supplies_->contact};
}

Clock::duration StartedAgent::step_patience() const {
  return options().host_timeout + 30s;
}

AgentClient StartedAgent::start() {
  shell_ = open_shell();
  const Shell::Answers host = shell_->call({"begin"});
  const std::string agent = find_or_copy_agent(host);
  inspect(agent);
  const std::string address = listen_address(first_of(host, "address"));
  CommandLine serve{"serve",
                    supplies_->authority.for_agent(name_).text(),
                    agent,
                    "--once",
                    "--listen=" + with_port(address, 0),
                    "--credentials=-",
                    "--folder=" + first_of(host, "folder"),
                    "--manager-timeout=" + format_number(Seconds(options().host_timeout).count()),
                    "--log-level=off"};
  if (!usual_interface().empty()) {
    serve.push_back("--interface=" + usual_interface());
  }
  for (const auto& [name, path] : supplies_->testapps) {
    serve.push_back("--testapp=" + name + "=" + find_or_copy_testapp(name, path, host));
  }
  for (const std::string& app : options().apps) {
    serve.push_back("--app=" + app);
  }
  for (const std::string& variable : options().testapp_variables) {
    serve.push_back("--testapp-env=" + variable);
  }
  return connect(address, static_cast<unsigned>(parse_number(first_of(shell_->call(serve, "port"), "port"))));
}

std::string StartedAgent::find_or_copy_agent(const Shell::Answers& host) {
  if (!options().copy_programs) {
    const std::string wanted = programs_.empty() ? agent_program : programs_ + "/" + agent_program;
    if (std::string found = first_of(shell_->call({"locate", wanted}), "found"); !found.empty()) {
      return found;
    }
    if (!programs_.empty()) {
      throw failure("there is no program " + quote(wanted), "mend discobench_path, or leave it out");
    }
  }
  return send_bundle(host);
}

std::string StartedAgent::send_bundle(const Shell::Answers& host) {
  const std::string machine = first_of(host, "machine");
  if (!machine.starts_with("Linux ")) {
    throw failure("it is " + printable(machine) + ", and discobench runs only on Linux",
                  "leave it out with --limit");
  }
  const std::string hash = supplies_->bundles.hash_for(architecture_in(machine));
  if (std::string found = first_of(shell_->call({"kept", hash}), "found"); !found.empty()) {
    return found;
  }
  const std::string& archive = supplies_->bundles.archive_for(architecture_in(machine));
  spdlog::info("{}: sending it the bundle, {}", name_, format_bytes(static_cast<double>(archive.size())));
  const std::string path = first_of(host, "folder") + "/bundle.tar.gz";
  shell_->copy(archive, path);
  std::string found = first_of(shell_->call({"unpack", path, hash}), "found");
  if (found.empty()) {
    throw failure("the bundle that it was sent has no agent", "make it again with scripts/bundle");
  }
  return found;
}

std::string StartedAgent::find_or_copy_testapp(const std::string& name, const std::string& path,
                                               const Shell::Answers& host) {
  const std::string wanted = path.starts_with("~/") ? path : std::filesystem::absolute(path).string();
  if (std::string found = options().copy_programs ? "" : first_of(shell_->call({"locate", wanted}), "found");
      !found.empty()) {
    return found;
  }
  const std::filesystem::path program = checked_testapp_path(path);
  if (const std::string there = architecture_in(first_of(host, "machine")); there != own_architecture()) {
    throw failure(fmt::format("it is {}, and cannot run {}, which is for {}", printable(there), quote(path),
                              own_architecture()),
                  "build that test application there, at the same path");
  }
  std::string copy = first_of(host, "folder") + "/testapp-" + name;
  spdlog::debug("{}: copying {} to {}", name_, program.string(), copy);
  shell_->copy(supplies_->bytes_of(program), copy);
  return copy;
}

void StartedAgent::inspect(const std::string& agent) {
  const Shell::Answers answers = shell_->call({"inspect", agent});
  std::map<std::string, std::vector<std::string>> lacking;
  for (const auto& [word, library] : answers) {
    if (word.starts_with("lacks:")) {
      lacking[word.substr(word.find(':') + 1)].push_back(printable(library));
    }
  }
  const std::string fix = "install them there, or pass --copy-programs to use the bundle";
  if (const auto found = lacking.find(agent_program); found != lacking.end()) {
    throw failure("the agent lacks the libraries " + join(found->second, ", "), fix);
  }
  // A host need not have every vendor's libraries, and a campaign that uses this one is refused later.
  for (const auto& [program, libraries] : lacking) {
    spdlog::warn("{}: {} lacks the libraries {}; {}", name_, printable(program), join(libraries, ", "), fix);
  }
  const std::string said = first_of(answers, "version");
  if (const std::string there = said.substr(said.rfind(' ') + 1); there != version()) {
    throw failure(there.empty() ? printable(agent) + " does not run"
                                : fmt::format("its agent {} is version {}, and the manager is version {}",
                                              printable(agent), printable(there), version()),
                  "install the same version of discobench everywhere, or pass --copy-programs");
  }
}

}  // namespace discobench
