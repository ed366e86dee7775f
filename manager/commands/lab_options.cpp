// From --lab and the flags that go with it to a lab of that kind.
#include "manager/commands/lab_options.hpp"
#include <charconv>
#include "common/program/program.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "manager/lab/lab.hpp"
#include "manager/lab/local.hpp"
#include "manager/lab/remote/kubernetes.hpp"
#include "manager/lab/remote/remote.hpp"
#include "manager/lab/remote/slurm.hpp"
#include "manager/lab/remote/ssh.hpp"
#include "manager/lab/remote/standing.hpp"
#include "manager/plan/limits.hpp"
#include "manager/points/values/model_keys.hpp"

namespace discobench {

namespace {

constexpr unsigned default_hosts = 7;

bool is_of_kind(const std::string& lab, const std::string& kind) {
  const std::string word = replace_all(fold(lab), "-", "");
  return word == kind || word.starts_with(kind + ":");
}

/// The N of KIND:N.
unsigned hosts_in(const std::string& lab, const std::string& kind, unsigned most) {
  const std::string word = replace_all(fold(lab), "-", "");
  if (word == kind) {
    return default_hosts;
  }
  unsigned hosts = 0;
  const char* end = word.data() + word.size();
  if (lab.find('-') != std::string::npos ||
      std::from_chars(word.data() + kind.size() + 1, end, hosts).ptr != end || hosts == 0 || hosts > most) {
    throw bad_input({"--lab"}, quote(lab) + " is not a lab",
                    fmt::format("use {}:N, with N from 1 to {}", kind, most));
  }
  return hosts;
}

/// A flag that the lab would ignore is refused, since its user expects something of it.
void refuse_idle_flags(const LabOptions& options) {
  const bool inventory = names_inventory(options.lab);
  const bool remote = names_real_hosts(options.lab);
  const bool standing = !options.credentials.empty();
  const auto require = [](bool given, const char* flag, bool applies, const std::string& where) {
    if (given && !applies) {
      throw bad_input({flag}, "this flag applies only to " + where, "leave it out, or change --lab");
    }
  };
  require(standing, "--credentials", inventory, "an inventory");
  require(!options.limit.empty(), "--limit", inventory, "an inventory");
  require(!options.interface.empty(), "--interface", remote, "an inventory, Slurm and Kubernetes");
  require(!options.ssh_config.empty(), "--ssh-config", inventory && !standing, "agents that SSH starts");
  require(options.copy_programs, "--copy-programs", remote && !standing,
          "agents that SSH, Slurm or Kubernetes starts");
  require(!options.bundles.empty(), "--bundles", remote && !standing,
          "agents that SSH, Slurm or Kubernetes starts");
  require(!options.cluster_namespace.empty(), "--namespace", is_of_kind(options.lab, "kubernetes"),
          "--lab kubernetes:N");
  require(!options.image.empty(), "--image", is_of_kind(options.lab, "kubernetes"), "--lab kubernetes:N");
  if (standing && !(options.apps.empty() && options.testapps.empty() && options.testapp_variables.empty())) {
    throw bad_input({!options.apps.empty()      ? "--app"
                     : options.testapps.empty() ? "--testapp-env"
                                                : "--testapp"},
                    "a standing agent runs only the programs that it was started with",
                    "add the flag to OPTIONS in /etc/default/discobench-agent on each host");
  }
}

std::unique_ptr<Lab> open_inventory_lab(const LabOptions& options) {
  std::error_code ignored;
  if (!std::filesystem::exists(options.lab, ignored)) {
    throw bad_input({"--lab"}, quote(options.lab) + " is not a lab: there is no such file",
                    "give an inventory file, slurm, kubernetes:N, or local:N");
  }
  const Inventory inventory = read_inventory_aloud(options.lab, options.limit);
  return options.credentials.empty() ? open_ssh_lab(inventory, options)
                                     : open_standing_lab(inventory, options);
}

std::unique_ptr<Lab> open_default_lab(const LabOptions& options) {
  try {
    return open_local_lab(default_hosts, options);
  } catch (const NamespacesForbidden& forbidden) {
    auto lab = open_loopback_lab(options);
    lab->warnings.push_back(notice("loopback-lab", forbidden.what(), forbidden.hint()));
    return lab;
  }
}

}  // namespace

Inventory read_inventory_aloud(const std::string& path, const std::string& limit) {
  Inventory inventory = read_inventory(path, limit);
  for (const std::string& warning : inventory.warnings) {
    spdlog::warn("{}", printable(warning));
  }
  return inventory;
}

bool names_inventory(const std::string& lab) {
  return !lab.empty() && fold(lab) != "slurm" && !is_of_kind(lab, "local") && !is_of_kind(lab, "kubernetes");
}

bool names_real_hosts(const std::string& lab) {
  return !lab.empty() && !is_of_kind(lab, "local");
}

std::unique_ptr<Lab> open_lab(const LabOptions& options) {
  refuse_idle_flags(options);
  if (options.lab.empty()) {
    return open_default_lab(options);
  }
  if (names_inventory(options.lab)) {
    return open_inventory_lab(options);
  }
  if (is_of_kind(options.lab, "kubernetes")) {
    return open_kubernetes_lab(hosts_in(options.lab, "kubernetes", max_pods), options);
  }
  return fold(options.lab) == "slurm"
             ? open_slurm_lab(options)
             : open_local_lab(hosts_in(options.lab, "local", max_local_hosts), options);
}

void fit_lab_to_points(LabOptions& options, const std::vector<PointRequest>& requests) {
  std::uint32_t hosts = 0;
  for (const PointRequest& request : requests) {
    if (request.settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST) {
      hosts = std::max(hosts, all_hosts(request.settings) + (request.settings.has_hosts() ? 0 : 1));
    }
  }
  if (hosts > default_hosts && (options.lab.empty() || fold(options.lab) == "local")) {
    options.lab = "local:" + std::to_string(std::min(hosts, max_local_hosts));
  }
  const auto models = [](const PointRequest& one) {
    return model_key(one, v1::Key::CPUS) != nullptr || model_key(one, v1::Key::LINKS) != nullptr ||
           has_own_wiring(one.settings);
  };
  if (options.lab.empty() && std::ranges::any_of(requests, models)) {
    options.lab = "local";  // One host on loopback cannot stand in for it
  }
}

Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int min_seconds,
                                    int max_seconds) {
  double seconds = 0;
  try {
    seconds = parse_seconds(text);
  } catch (const Error& error) {
    throw bad_input({flag}, error.what(), error.hint());
  }
  if (seconds < min_seconds || seconds > max_seconds) {
    throw bad_input(
        {flag}, quote(text) + " is out of range",
        "give a time from " + std::to_string(min_seconds) + "s to " + std::to_string(max_seconds) + "s");
  }
  return to_duration(seconds);
}

void declare_lab_options(CLI::App& command, LabOptions& options) {
  command
      .add_option("--lab", options.lab,
                  "An inventory's file or folder, slurm, kubernetes:N for N pods, or local:N for N emulated "
                  "hosts; local:7 by default")
      ->type_name("LAB");
  command
      .add_option(
          "--limit", options.limit,
          "Only these groups and hosts of the inventory, as in Ansible: !NAME leaves out, &NAME narrows")
      ->type_name("NAME,...");
  command
      .add_option("--interface", options.interface,
                  "The hosts' interface for DDS traffic, where the inventory names none")
      ->type_name("NAME");
  command
      .add_option("--ssh-config", options.ssh_config, "A configuration for ssh, in place of ~/.ssh/config")
      ->type_name("FILE");
  command.add_flag("--copy-programs", options.copy_programs,
                   "Use the bundle even on hosts where discobench is installed");
  command.add_option("--bundles", options.bundles, "The folder with the bundles to send to the hosts")
      ->type_name("DIR");
  command
      .add_option("--namespace", options.cluster_namespace,
                  "Where the pods are made; by default, the context's")
      ->type_name("NAME");
  command.add_option("--image", options.image, "The pods' image, from scripts/bundle")
      ->type_name("REFERENCE");
  command
      .add_option("--credentials", options.credentials,
                  "Use the hosts' standing agents, with what `discobench credentials` issued")
      ->type_name("DIR");
  add_repeatable(command, "--testapp", options.testapps, "NAME=PATH",
                 "Make another test application a value of `middleware`");
  add_repeatable(command, "--app", options.apps, "NAME=COMMAND",
                 "Make a program of your own a value of `app`");
  add_repeatable(command, "--testapp-env", options.testapp_variables, "NAME:VAR=VALUE",
                 "Give a test application a variable");
  const auto add_duration = [&](const char* flag, auto& duration, int most_s, const char* help) {
    const auto read = [flag, &duration, most_s](const std::string& text) {
      duration = parse_duration_flag(flag, text, 1, most_s);  // Agents beat twice a second
    };
    command.add_option_function<std::string>(flag, read, help)->type_name("DURATION");
  };
  add_duration("--host-timeout", options.host_timeout, 3600,
               "How long a host may be silent before it counts as lost; 30s by default");
  add_duration("--listen-for", options.listen_for, 100,
               "How long to listen for other programs' participants on real hosts; 10s by default");
}

}  // namespace discobench
