// Agents that the manager starts itself, in a shell on each host, with throw-away credentials.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/program/process.hpp"
#include "manager/lab/credentials.hpp"
#include "manager/lab/remote/bundles.hpp"
#include "manager/lab/remote/remote.hpp"
#include "manager/lab/remote/shell.hpp"

namespace discobench {

/// What all the started agents of a lab have in common.
class Supplies {
 public:
  /// Throws bad input for a wrong --testapp or --testapp-env.
  explicit Supplies(const LabOptions& given);

  /// A program of this machine's, which is read once however many hosts need it.
  const std::string& bytes_of(const std::filesystem::path& program);

  const LabOptions options;
  const std::map<std::string, std::string> testapps;  // Paths by name
  const LabAuthority authority;
  const Contact contact;
  Bundles bundles;

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, std::string> programs_;
};

class StartedAgent : public AgentSource {
 public:
  /// `programs` is the folder that discobench is installed in there; if it is empty, PATH is searched.
  StartedAgent(std::string name, std::string programs, std::shared_ptr<Supplies> supplies)
      : name_(std::move(name)), programs_(std::move(programs)), supplies_(std::move(supplies)) {}

  AgentClient obtain(const Reserve& reserve) final;
  void dismiss() override;

 protected:
  [[nodiscard]] virtual std::unique_ptr<Shell> open_shell() = 0;
  /// Where the agent listens. `login_address` is the host's end of an SSH connection, if there is one.
  [[nodiscard]] virtual std::string listen_address(const std::string& login_address) const = 0;
  /// For DDS traffic, unless the user names one. If it is empty, the agent takes the one towards the manager.
  [[nodiscard]] virtual std::string usual_interface() const { return {}; }
  virtual AgentClient connect(const std::string& listen_address, unsigned port) = 0;
  /// What to do about a shell that ended with these words, or an agent that cannot be reached.
  [[nodiscard]] virtual std::string hint_for(const std::string& cause) const = 0;

  [[nodiscard]] AgentClient client_for(const std::string& target) const;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const LabOptions& options() const { return supplies_->options; }
  /// For a step of starting, which may include a login and the loading of programs.
  [[nodiscard]] Clock::duration step_patience() const;

 private:
  AgentClient start();
  std::string find_or_copy_agent(const Shell::Answers& host);
  std::string find_or_copy_testapp(const std::string& name, const std::string& path,
                                   const Shell::Answers& host);
  std::string send_bundle(const Shell::Answers& host);
  void inspect(const std::string& agent);

  std::string name_;
  std::string programs_;
  std::shared_ptr<Supplies> supplies_;
  std::unique_ptr<Shell> shell_;
};

}  // namespace discobench
