#include "manager/lab/inventory/files.hpp"

#include <algorithm>
#include <functional>

#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/lab/inventory/ini_syntax.hpp"
#include "manager/lab/inventory/yaml_syntax.hpp"

namespace discobench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_folder_entries = 10'000;

bool has_yaml_ending(const fs::path& file) {
  const std::string ending = lower_case(file.extension().string());
  return ending == ".yml" || ending == ".yaml" || ending == ".json";
}

/// Inventories are often just called `hosts`, so the first line that says anything decides.
bool looks_like_yaml(const std::string& text) {
  for (const std::string& whole : split(text, '\n')) {
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find('#')));
    if (!line.empty()) {
      const std::string_view first_word = line.substr(0, line.find(' '));
      return line[0] == '{' || first_word == "---" || first_word == "-" ||
             (line[0] != ';' && first_word.find(':') == first_word.size() - 1);
    }
  }
  return false;
}

using Wanted = std::function<bool(const fs::path&)>;

void collect_files(const fs::path& folder, const Wanted& wanted, std::size_t& seen,
                   std::vector<fs::path>& files) {
  std::error_code error;
  const std::set<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (seen += entries.size(); error || seen > max_folder_entries) {
    throw bad_input({folder.string()},
                    error ? "cannot read this folder: " + error.message()
                          : "the inventory is past the limit of " + count_of(max_folder_entries, "file"));
  }
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (name.starts_with('.') || name.ends_with('~') || !wanted(entry)) {
      continue;
    }
    if (fs::is_directory(entry, error)) {
      collect_files(entry, wanted, seen, files);
    } else if (fs::is_regular_file(entry, error)) {
      files.push_back(entry);
    }
  }
}

/// In the order of their names, without hidden files and backups.
std::vector<fs::path> files_under(const fs::path& folder, const Wanted& wanted) {
  std::size_t seen = 0;
  std::vector<fs::path> files;
  collect_files(folder, wanted, seen, files);
  return files;
}

bool may_hold_hosts(const fs::path& entry) {
  static const std::set<fs::path> names{"group_vars", "host_vars", "vars_plugins"};
  static const std::set<fs::path> endings{".pyc", ".pyo", ".swp",  ".bak", ".rpm",  ".md",
                                          ".txt", ".rst", ".orig", ".cfg", ".retry"};
  return !names.contains(entry.filename()) && !endings.contains(entry.extension());
}

bool may_hold_variables(const fs::path& entry) {
  std::error_code ignored;
  return !entry.has_extension() || (has_yaml_ending(entry) && !fs::is_directory(entry, ignored));
}

}  // namespace

bool is_encrypted(std::string_view text) {
  return trim(text).starts_with("$ANSIBLE_VAULT");
}

void read_inventory_file(const std::string& text, const fs::path& file, Groups& groups) {
  if (text.starts_with("#!") || is_encrypted(text) || file.extension() == ".toml") {
    throw bad_input({file.string()},
                    "this inventory is a script, is encrypted or is in TOML, which only Ansible can read",
                    "write its hosts to a file with `ansible-inventory -i FILE --list --yaml`");
  }
  if (has_yaml_ending(file) || looks_like_yaml(text)) {
    read_yaml_inventory(parse_yaml(text, file.string(), &groups.warnings), groups);
  } else {
    read_ini_inventory(text, file.string(), groups);
  }
}

void read_inventory_folder(const fs::path& folder, Groups& groups) {
  const std::vector<fs::path> files = files_under(folder, may_hold_hosts);
  const auto is_ini = [](const fs::path& file) { return file.extension() == ".ini"; };
  const bool only_ini = std::ranges::all_of(files, is_ini);
  for (const fs::path& file : files) {
    if (is_ini(file) && !only_ini) {
      groups.warnings.push_back(file.string() +
                                " is not read, as Ansible before 2.19 passes over .ini files in a folder: "
                                "take the ending off its name");
    } else {
      read_inventory_file(read_user_file(file), file, groups);
    }
  }
}

Variables read_variables_of(const std::string& name, const fs::path& folder,
                            std::vector<std::string>& warnings) {
  std::error_code ignored;
  fs::path first;
  for (const char* ending : {"", ".yml", ".yaml", ".json"}) {
    const fs::path path = folder / (name + ending);
    if (fs::exists(path, ignored) && first.empty()) {
      first = path;
    } else if (fs::exists(path, ignored)) {
      warnings.push_back(path.string() + " is not read, as Ansible takes only " + first.string());
    }
  }
  Variables variables;
  for (const fs::path& file :
       fs::is_directory(first, ignored) ? files_under(first, may_hold_variables) : std::vector{first}) {
    if (fs::is_regular_file(file, ignored)) {
      if (const std::string text = read_user_file(file); !is_encrypted(text)) {
        read_yaml_variables(parse_yaml(text, file.string(), &warnings), variables);
      }
    }
  }
  return variables;
}

}  // namespace discobench
