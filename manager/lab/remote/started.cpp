#include "manager/lab/remote/started.hpp"

#include <sys/utsname.h>

#include "common/file.hpp"
#include "common/packet.hpp"
#include "common/program/app_options.hpp"
#include "common/program/process.hpp"
#include "common/program/program.hpp"
#include "common/program/testapp_options.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"
#include "proto/optional_middlewares.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr const char* agent_program = "discobench-agent";
constexpr std::string_view testapp_prefix = "discobench-testapp-";
/// They end with the manager, but a host's clock may be ahead.
constexpr std::chrono::days throw_away_validity(365);

std::string this_machine() {
  utsname system{};
  uname(&system);
  return std::string(system.sysname) + " " + system.machine;
}

std::vector<std::filesystem::path> files_beside_agent(const LabOptions& options) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(program_folder())) {
    const std::string file = entry.path().filename();
    const auto* const optional = std::ranges::find_if(
        optional_middlewares,
        [&](const OptionalMiddleware& one) { return file == std::string(testapp_prefix) + one.name; });
    if (optional == optional_middlewares.end()) {
      if (file.starts_with(testapp_prefix) ||
          (file.starts_with(app_supervisor_program) && !options.apps.empty())) {
        files.push_back(entry.path());
      }
    } else if (options.middlewares.contains(optional->name)) {
      const std::filesystem::path built = program_folder() / optional->library;
      files.push_back(entry.path());
      files.push_back(std::filesystem::exists(built)
                          ? built
                          : program_folder() / "../lib/discobench" / optional->library);
    }
  }
  return files;
}

}  // namespace

Supplies::Supplies(const LabOptions& given)
    : options(given),
      testapps(parse_testapp_programs(given.testapps)),
      authority(throw_away_validity),
      contact(contact_for(given, authority.for_manager())) {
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
  for (const std::filesystem::path& file : files_beside_agent(options())) {
    copy(file, file.filename(), host);
  }
  return copy(program_folder() / agent_program, agent_program, host);
}

std::string StartedAgent::find_or_copy_testapp(const std::string& name, const std::string& path,
                                               const Shell::Answers& host) {
  const std::string wanted = path.starts_with("~/") ? path : std::filesystem::absolute(path).string();
  const std::string found =
      options().copy_programs ? "" : first_of(shell_->call({"locate", wanted}), "found");
  return found.empty() ? copy(checked_testapp_path(path), "testapp-" + name, host) : found;
}

std::string StartedAgent::copy(const std::filesystem::path& program, const std::string& as,
                               const Shell::Answers& host) {
  if (const std::string machine = first_of(host, "machine"); machine != this_machine()) {
    throw failure("it is " + printable(machine) + ", and cannot run programs copied from " + this_machine(),
                  "install discobench there");
  }
  std::string path = first_of(host, "folder") + "/" + as;
  spdlog::debug("{}: copying {} to {}", name_, program.string(), path);
  shell_->copy(supplies_->bytes_of(program), path);
  return path;
}

void StartedAgent::inspect(const std::string& agent) {
  const Shell::Answers answers = shell_->call({"inspect", agent});
  std::map<std::string, std::vector<std::string>> lacking;
  for (const auto& [word, library] : answers) {
    if (word.starts_with("lacks:")) {
      lacking[word.substr(word.find(':') + 1)].push_back(printable(library));
    }
  }
  const std::string fix = "install them there, as discobench's .deb does";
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
