#include "manager/lab/inventory/groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "manager/lab/inventory/inventory.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_name_bytes = 250;  // With an ending, it must be a file's name

bool is_number(std::string_view text) {
  return !text.empty() && text.size() <= 9 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_letter(std::string_view text) {
  return text.size() == 1 && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
}

Error too_many(const Origin& origin) {
  return bad_input(origin, fmt::format("the inventory is past the limit of {} hosts", max_inventory_hosts));
}

/// Ansible's FIRST:LAST[:STEP], or Slurm's FIRST-LAST or single number.
void append_range(const std::string& range, const Origin& origin, std::vector<std::string>& values) {
  std::vector<std::string> parts = split(range, range.find(':') != std::string::npos ? ':' : '-');
  if (parts.size() == 1) {
    parts.push_back(parts[0]);
  }
  parts.resize(std::max<std::size_t>(parts.size(), 3), "1");
  const std::string first = range.starts_with(':') ? "0" : parts[0];
  const std::string& last = parts[1];
  const bool letters = is_letter(first) && is_letter(last) && (first[0] >= 'a') == (last[0] >= 'a');
  const auto wrong = [&](const std::string& why) {
    return bad_input(origin, "the range " + quote("[" + range + "]") + " " + why,
                     "write it as node[01:12], node[1:12:2] or node[a:f]");
  };
  if (parts.size() > 3 || !(letters || (is_number(first) && is_number(last))) || !is_number(parts[2]) ||
      std::stol(parts[2]) == 0) {
    throw wrong("is not valid");
  }
  const bool padded = first.size() > 1 && first[0] == '0';
  const long from = letters ? static_cast<unsigned char>(first[0]) : std::stol(first);
  const long to = letters ? static_cast<unsigned char>(last[0]) : std::stol(last);
  if (from > to || (padded && first.size() != last.size())) {
    throw wrong(from > to ? "ends before it begins" : "has ends of different widths");
  }
  for (long value = from; value <= to; value += std::stol(parts[2])) {
    values.push_back(letters ? std::string(1, static_cast<char>(value))
                             : fmt::format("{:0{}}", value, padded ? first.size() : 1));
    if (values.size() > max_inventory_hosts) {
      throw too_many(origin);
    }
  }
}

std::vector<std::string> expand(const std::string& pattern, const Origin& origin) {
  const std::size_t open = pattern.find('[');
  const std::size_t close = pattern.find(']', open);
  if (close == std::string::npos) {
    return {pattern};
  }
  std::vector<std::string> values;
  for (const std::string& range : split(pattern.substr(open + 1, close - open - 1), ',')) {
    append_range(range, origin, values);
  }
  const std::vector<std::string> tails = expand(pattern.substr(close + 1), origin);
  if (values.size() * tails.size() > max_inventory_hosts) {
    throw too_many(origin);
  }
  std::vector<std::string> names;
  for (const std::string& value : values) {
    for (const std::string& tail : tails) {
      names.push_back(pattern.substr(0, open) + value + tail);
    }
  }
  return names;
}

/// Takes :PORT off the end. An IPv6 address has colons of its own, and so needs brackets before a port.
std::string take_port(std::string& host) {
  const std::size_t close = host.rfind(']');
  const std::size_t colon = host.find(':', close == std::string::npos ? 0 : close);
  const bool ipv6 = host.starts_with('[') && close != std::string::npos &&
                    (host.find("::") < close || std::ranges::count(host, ':') >= 7);
  std::string port;
  if (colon != std::string::npos && colon == host.rfind(':')) {
    port = host.substr(colon + 1);
    host.resize(colon);
  }
  if (ipv6 && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  return port;
}

}  // namespace

bool is_plain_word(std::string_view word, std::string_view also_allowed) {
  return !word.empty() && word.size() <= max_name_bytes && word[0] != '-' && word[0] != '.' &&
         word == printable(word) && std::ranges::all_of(word, [&](unsigned char c) {
           return std::isalnum(c) != 0 || c >= 0x80 || c == '.' || c == '-' || c == '_' ||
                  also_allowed.find(static_cast<char>(c)) != std::string_view::npos;
         });
}

void set_variable(Variables& variables, const std::string& name, Variable variable) {
  static const std::set<std::string> ansibles{"ansible_host",
                                              "ansible_ssh_host",
                                              "ansible_user",
                                              "ansible_ssh_user",
                                              "ansible_port",
                                              "ansible_ssh_port",
                                              "ansible_private_key_file",
                                              "ansible_ssh_private_key_file",
                                              "ansible_connection",
                                              "ansible_group_priority"};
  // The last two are the playbook's.
  static const std::vector<std::string> own{"discobench_interface", "discobench_port", "discobench_path",
                                            "discobench_package", "discobench_credentials"};
  if (ansibles.contains(name) || std::ranges::find(own, name) != own.end()) {
    variables[name] = std::move(variable);
  } else if (name == "ansible_ssh_args" || name == "ansible_ssh_common_args" ||
             name == "ansible_ssh_extra_args") {
    variables[name] = {"", variable.origin};  // Only to say that it is not used
  } else if (const std::string meant = replace_all(fold(name), "-", "_");
             meant.starts_with("discobench_") || ansibles.contains(meant)) {
    throw bad_input(variable.origin, "there is no variable " + quote(name),
                    suggestion(meant, ansibles.contains(meant) ? std::vector{meant} : own));
  }
}

bool Names::add(const std::string& name) {
  const bool added = known_.insert(name).second;
  if (added) {
    list_.push_back(name);
  }
  return added;
}

Groups::Groups() {
  add_child("all", "ungrouped", {});
}

Groups::Group& Groups::group(const std::string& name) {
  group_names.add(name);
  return groups[name];
}

void Groups::add_child(const std::string& parent, const std::string& child, const Origin& origin) {
  group(parent).children.add(child);
  group(child).named_as_child = origin;
}

void Groups::add_hosts(const std::string& parent, const std::string& pattern, const Origin& origin,
                       const Variables& variables) {
  if (pattern.find('=') != std::string::npos) {  // What follows it may be a secret
    throw bad_input(origin, "a variable stands where a host should",
                    "a group's variables go under [group:vars]");
  }
  const std::size_t at = pattern.rfind('@');
  std::string host = pattern.substr(at + 1);
  Variables given = variables;
  if (at != std::string::npos) {
    given.try_emplace("ansible_user", Variable{pattern.substr(0, at), origin});
  }
  const std::string port = take_port(host);
  for (const std::string& name : host.size() > max_name_bytes ? std::vector{host} : expand(host, origin)) {
    if (!is_plain_word(name, ":%")) {
      throw bad_input(origin, quote(name) + " is not a host's name or address",
                      "write one host on each line, as node1, user@node1:2222 or node[01:12]");
    }
    Variables& known = hosts[name];
    if (host_names.add(name) && !port.empty()) {
      known["ansible_port"] = {port, origin};
    } else if (const auto first = known.find("ansible_port");
               !port.empty() && (first == known.end() || first->second.value != port)) {
      warnings.push_back(
          fmt::format("{}:{}: this port is not used, as Ansible takes it only where {} is first named: write "
                      "ansible_port",
                      origin.source, origin.line, name));
    }
    for (const auto& [key, variable] : given) {
      known[key] = variable;
    }
    group(parent).hosts.add(name);
  }
  if (hosts.size() > max_inventory_hosts) {
    throw too_many(origin);
  }
}

}  // namespace discobench
