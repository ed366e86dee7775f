#include "manager/commands/invocation.hpp"

#include "common/program/program.hpp"
#include "monitor/results/store.hpp"

namespace discobench {
namespace {

/// The flags that say what to execute, and their values.
std::vector<std::pair<std::string, std::string>> programs_in(const LabOptions& lab) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const auto& [flag, values] : {std::pair{"--app", &lab.apps},
                                     {"--testapp", &lab.testapps},
                                     {"--testapp-env", &lab.testapp_variables}}) {
    for (const std::string& value : *values) {
      all.emplace_back(flag, value);
    }
  }
  return all;
}

/// What stands for a command or a variable's value wherever one would be shown.
constexpr std::string_view withheld = "=...";

std::vector<std::string> program_names(const LabOptions& lab) {
  std::vector<std::string> names;
  for (const auto& [flag, value] : programs_in(lab)) {
    names.push_back(flag + " " + printable(value.substr(0, value.find('='))));
  }
  return names;
}

std::string whole_path(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

/// An inventory or ssh's configuration can name commands, and a results folder may be somebody else's.
void refuse_inside(const std::filesystem::path& folder, const char* flag, const std::string& path) {
  const std::filesystem::path within = std::filesystem::weakly_canonical(folder);
  const std::filesystem::path file = std::filesystem::weakly_canonical(path);
  if (std::ranges::mismatch(within, file).in1 == within.end()) {
    throw bad_input({"--resume"}, quote(path) + " lies in the results folder, which is not trusted with it",
                    std::string("if it is yours, give it with ") + flag);
  }
}

std::string key_of(const std::string& set) {
  return fold(set.substr(0, set.find('=')));
}

}  // namespace

void Invocation::store_in(v1::Campaign& record) const {
  record.set_text(printable(text));
  for (const std::string& set : sets) {
    record.add_sets(printable(set));
  }
  v1::Invocation& kept = *record.mutable_invocation();
  kept.set_file(whole_path(file));
  kept.set_working_folder(working_folder.empty() ? std::filesystem::current_path() : working_folder);
  kept.set_lab(names_inventory(lab.lab) ? whole_path(lab.lab) : lab.lab);
  kept.set_limit(printable(lab.limit));
  kept.set_credentials(whole_path(lab.credentials));
  kept.set_ssh_config(whole_path(lab.ssh_config));
  kept.set_interface(printable(lab.interface));
  kept.set_cluster_namespace(printable(lab.cluster_namespace));
  kept.set_copy_programs(lab.copy_programs);
  kept.set_host_timeout_s(Seconds(lab.host_timeout).count());
  kept.set_capture(capture);
  std::ranges::copy(program_names(lab), RepeatedFieldBackInserter(kept.mutable_programs()));
}

void Invocation::recall(const std::filesystem::path& folder, const CLI::App& command) {
  const v1::Campaign stored = Store::open(folder).campaign();
  const v1::Invocation& kept = stored.invocation();
  const std::vector<std::string> given = program_names(lab);
  std::vector<std::string> missing;
  for (const std::string& name : kept.programs()) {
    if (std::ranges::count(given, fold(name), fold) == 0) {
      missing.push_back(name + std::string(withheld));
    }
  }
  if (!missing.empty()) {
    throw bad_input({"--resume"}, "what to execute is never taken from a results folder",
                    "add " + join(missing, " "));
  }
  for (const auto& [flag, value] : programs_in(lab)) {
    if (value.substr(std::min(value.find('='), value.size())) == withheld) {
      throw bad_input({flag}, quote(value) + " has the dots that stand for its value",
                      "put in what you gave when the campaign began");
    }
  }
  file = kept.file();
  text = stored.text();
  working_folder = kept.working_folder();
  std::vector<std::string> earlier;
  std::ranges::copy_if(stored.sets(), std::back_inserter(earlier), [&](const std::string& set) {
    return std::ranges::count(sets, key_of(set), key_of) == 0;
  });
  sets.insert(sets.begin(), earlier.begin(), earlier.end());

  const auto take = [&](const char* flag, std::string& value, const std::string& before, bool is_path) {
    if (command.count(flag) > 0 || before.empty()) {
      return;
    }
    if (is_path) {
      refuse_inside(folder, flag, before);
    }
    spdlog::info("as before: {} {}", flag, printable(shell_quoted(before)));
    value = before;
  };
  take("--lab", lab.lab, kept.lab(), names_inventory(kept.lab()));
  take("--limit", lab.limit, kept.limit(), false);
  take("--credentials", lab.credentials, kept.credentials(), true);
  take("--ssh-config", lab.ssh_config, kept.ssh_config(), true);
  take("--interface", lab.interface, kept.interface(), false);
  take("--namespace", lab.cluster_namespace, kept.cluster_namespace(), false);
  lab.copy_programs = lab.copy_programs || kept.copy_programs();
  lab.host_timeout =
      command.count("--host-timeout") > 0 ? lab.host_timeout : to_duration(kept.host_timeout_s());
  capture = capture || kept.capture();
}

std::string resumption(const std::filesystem::path& folder, const CLI::App& command) {
  std::string text = "discobench " + command.get_name() + " --resume --out " + shell_quoted(folder.string());
  for (const CLI::Option* option : command.get_options()) {
    const std::string flag = option->get_name();
    if (option->get_positional() || flag == "--resume" || flag == "--out") {
      continue;
    }
    const bool secret = flag == "--app" || flag == "--testapp-env";
    for (const std::string& value : option->results()) {
      text += " " + flag;
      if (option->get_items_expected_max() > 0) {
        text += " " + shell_quoted(secret ? value.substr(0, value.find('=')) + std::string(withheld) : value);
      }
    }
  }
  return printable(text);
}

}  // namespace discobench
