#include "manager/campaign/resume.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/error.hpp"
#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/variables.hpp"

namespace discobench {
namespace {

void require_same(const std::string& what, const std::string& before, const std::string& now) {
  if (before != now) {
    const bool brief = before.size() + now.size() < 300;
    throw bad_input({"--resume"},
                    what + (brief ? " was " + quote(before) + ", and is now " + quote(now) : " has changed"),
                    "resume with the same campaign, --set and lab, as `run --resume --out DIR` alone does, "
                    "or start again in a new folder");
  }
}

std::string hosts_of(const v1::Campaign& campaign) {
  std::vector<std::string> hosts;
  for (const v1::Host& host : campaign.hosts()) {
    hosts.push_back(fmt::format("{} ({} cores)", host.name(), host.cores()));
  }
  return join(hosts, ", ");
}

/// By name and hash.
std::string list_of_variables(const v1::Campaign& campaign) {
  std::set<std::string> all;
  for (const auto& [variable, hashes] : variables_of(campaign)) {
    for (const std::string& hash : hashes) {
      if (!hash.empty()) {
        all.insert(fmt::format("{}:{} (hash {})", variable.first, variable.second, hash));
      }
    }
  }
  return all.empty() ? "none" : join({all.begin(), all.end()}, ", ");
}

std::string libraries_of(const v1::Point& point) {
  std::string text = point.library().ShortDebugString();
  for (const v1::Library& library : point.group_libraries()) {
    text += "; " + library.ShortDebugString();
  }
  return text;
}

std::string documents_of(const v1::Campaign& campaign, const v1::Point& point) {
  std::string text;
  for (const std::uint32_t index : point.documents()) {
    text += campaign.documents().at(static_cast<int>(index)).text();
  }
  return text;
}

/// By key, what its default was before revision 2 of the method, if that is another now. `own` is the point
/// or one of its groups.
std::map<std::string, std::string> former_defaults(const v1::Settings& point, const v1::Settings& own) {
  std::map<std::string, std::string> former;
  if (is_own_system(point) && !own.has_app()) {
    former["qos"] = "benchmark";
  }
  if (!is_exchange(point.test()) && (is_own_system(point) || own.qos() != "benchmark")) {
    former["participant_ids"] = "assigned";
  }
  if (own.has_topology()) {
    former.insert({{"composition", "node"}, {"placement", "spread"}, {"ros_endpoints", "false"}});
  }
  if (!is_exchange(point.test()) && own.middleware() == "zenoh" && own.qos() == "benchmark") {
    former["discovery"] = "multicast";
  }
  if (point.test() == v1::TEST_LATENCY) {
    former["pin_cpu"] = "false";
  }
  return former;
}

/// A key that the points have several values of cannot be set for all.
std::string keys_that_repeat(const v1::Campaign& stored) {
  std::map<std::string, std::string> needed;
  for (const v1::Point& point : stored.points()) {
    const v1::Settings& settings = point.settings();
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      const v1::Settings own = settings_of_group(settings, group);
      for (const auto& [key, former] : former_defaults(settings, own)) {
        const bool groups_own = !settings.has_topology() && (key == "composition" || key == "ros_endpoints");
        if (const std::string value = to_text(value_of(own, find_key(key)));
            value.empty() || value == former) {
          needed[in_group(groups_own ? own.name() : "", key)] = former;
        }
      }
    }
  }
  std::vector<std::string> for_all;
  std::vector<std::string> for_some;
  for (const auto& [key, former] : needed) {
    const bool alike =
        std::ranges::all_of(stored.points(), [&, &name = key, &value = former](const auto& point) {
          const std::string had = to_text(value_of(point.settings(), find_key(name)));
          return had.empty() || had == value;
        });
    alike ? for_all.push_back("--set " + key + "=" + former)
          : for_some.push_back("`" + key + ": " + former + "`");
  }
  std::vector<std::string> parts;
  if (!for_all.empty()) {
    parts.push_back(join(for_all, " "));
  }
  if (!for_some.empty()) {
    parts.push_back(join(for_some, ", ") + " in the cases that give no value");
  }
  if (std::ranges::any_of(stored.points(), &v1::Settings::has_ros_distro, &v1::Point::settings)) {
    parts.emplace_back("`ros_endpoints: true` in place of any `ros_distro`");
  }
  return join(parts, ", and ");
}

}  // namespace

void check_resumable(const v1::Campaign& stored, const std::string& label) {
  if (stored.version() != version() || stored.method() != method_revision) {
    const std::string keys = stored.method() < 2 ? keys_that_repeat(stored) : "";
    throw bad_input({"--resume"},
                    fmt::format("these results are from discobench {}, with revision {} of the method, and "
                                "this is {}, with revision {}",
                                printable(stored.version()), stored.method(), version(), method_revision),
                    "run the campaign again into a new folder; " +
                        (keys.empty() ? "it needs no further key to measure the same system"
                                      : "to measure the same system, add " + printable(keys)));
  }
  if (!label.empty() && !stored.label().empty() && label != stored.label()) {
    throw bad_input(
        {"--label"},
        "the stored runs are labelled " + quote(stored.label()) + ", and would become " + quote(label),
        "leave the flag out, or measure what has changed into a new folder");
  }
}

void check_unchanged(const v1::Campaign& stored, const v1::Campaign& now) {
  require_same("the lab", stored.lab(), now.lab());
  require_same("the list of hosts", hosts_of(stored), hosts_of(now));
  require_same("the list of variables", list_of_variables(stored), list_of_variables(now));
  const auto budget = [](const v1::Campaign& one) {
    return one.has_search() ? to_text(one.search().budget_s()) + "s" : "none";
  };
  require_same("the search's budget", budget(stored), budget(now));
  const auto limits = [](const v1::Campaign& one) {
    std::vector<std::string> texts;
    for (const v1::Threshold& limit : one.search().within()) {
      texts.push_back(limit.ShortDebugString());
    }
    return join(texts, ", ");
  };
  require_same("the search's `within`", limits(stored), limits(now));
  require_same("the number of points", std::to_string(stored.points_size()),
               std::to_string(now.points_size()));
  for (int index = 0; index < now.points_size(); ++index) {
    const v1::Point& before = stored.points(index);
    const v1::Point& after = now.points(index);
    const std::string of_point = fmt::format(" of point {}", after.id());
    for (const Field* key : keys_in({&before.settings(), &after.settings()})) {
      if (key->name() == "repetitions" && !now.has_search() &&
          after.settings().repetitions() > before.settings().repetitions()) {
        continue;
      }
      require_same("`" + key->name() + "`" + of_point, to_text(value_of(before.settings(), key)),
                   to_text(value_of(after.settings(), key)));
    }
    require_same("the library" + of_point, libraries_of(before), libraries_of(after));
    require_same("the QoS, governance, topology or scenario" + of_point, documents_of(stored, before),
                 documents_of(now, after));
  }
}

}  // namespace discobench
