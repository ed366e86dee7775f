#include "monitor/analysis/compare/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/variables.hpp"

namespace discobench {
namespace {

using Keys = std::vector<const Field*>;
using Member = Side::Member;

std::string abridged(std::vector<std::string> names) {
  constexpr std::size_t most_named = 5;
  if (names.size() > most_named) {
    names.resize(most_named);
    names.emplace_back("...");
  }
  return join(names, "; ");
}

class Warnings {
 public:
  explicit Warnings(std::vector<std::string>& lines) : lines_(lines) {}

  void add(const std::string& text) {
    if (seen_.insert(text).second) {
      lines_.push_back(text);
    }
  }

  void if_different(const std::string& what, const std::string& before, const std::string& after) {
    if (before != after) {
      add(fmt::format("{}: {} in the base, {} in the new", what, before.empty() ? "unset" : before,
                      after.empty() ? "unset" : after));
    }
  }

  void on_points(const std::string& what, const std::vector<std::string>& names) {
    if (!names.empty()) {
      add(fmt::format("{} {}: {}", count_of(names.size(), "point"), what, abridged(names)));
    }
  }

 private:
  std::vector<std::string>& lines_;
  std::set<std::string> seen_;
};

/// Each distinct text once.
template <typename Describe>
std::string over_hosts(const v1::Campaign& campaign, Describe describe_host) {
  std::set<std::string> texts;
  for (const v1::Host& host : campaign.hosts()) {
    texts.insert(describe_host(host));
  }
  return join({texts.begin(), texts.end()}, " and ");
}

void warn_about_labs(const v1::Campaign& base, const v1::Campaign& next, Warnings& warnings) {
  const auto check = [&](const std::string& what, auto describe_host) {
    warnings.if_different("the labs differ in " + what, over_hosts(base, describe_host),
                          over_hosts(next, describe_host));
  };
  warnings.if_different("the labs differ", base.lab(), next.lab());
  check("their CPUs",
        [](const v1::Host& host) { return count_of(host.cores(), "core") + " of " + host.cpu_model(); });
  check("their CPU quotas", [](const v1::Host& host) {
    return host.has_cpu_quota_cores() ? format_number(host.cpu_quota_cores()) + " cores" : "none";
  });
  check("their memory", [](const v1::Host& host) {
    return fmt::format("{:.0f} GiB", static_cast<double>(host.memory_bytes()) / (1 << 30));
  });
  check("their kernels", [](const v1::Host& host) { return host.kernel(); });
  check("net.core.rmem_max", [](const v1::Host& host) { return std::to_string(host.rmem_max_bytes()); });
  check("net.core.wmem_max", [](const v1::Host& host) { return std::to_string(host.wmem_max_bytes()); });
  warnings.if_different("discobench's version differs", base.version(), next.version());
  warnings.if_different("the revision of discobench's method differs (docs/results.md)",
                        std::to_string(base.method()), std::to_string(next.method()));
}

void warn_about_documents(const Side& base, const Side& next, const Pair& pair, Warnings& warnings) {
  const auto document = [](const Side& side, std::uint32_t index) {
    return index < static_cast<std::uint32_t>(side.campaign->documents_size())
               ? &side.campaign->documents(static_cast<int>(index))
               : &v1::Campaign::Document::default_instance();
  };
  for (const std::uint32_t i : pair.base->point->documents()) {
    for (const std::uint32_t j : pair.next->point->documents()) {
      const auto* before = document(base, i);
      const auto* after = document(next, j);
      if (before->name() == after->name() && before->text() != after->text()) {
        warnings.add("the text of " + quote(before->name()) + " differs");
      }
    }
  }
}

void warn_about_keys(const v1::Settings& before, const v1::Settings& after, const Field* by,
                     Warnings& warnings) {
  for (const Field* key : keys_in({&before, &after})) {
    const v1::Key& rules = rules_of(key);
    const Value was = value_of(before, key);
    const Value is = value_of(after, key);
    const Field* leader = sibling(key, rules.depends_on());
    // A key that applies to one side only is explained by the one that it depends on.
    const bool explained = (was == Value{} || is == Value{}) && leader != nullptr &&
                           value_of(before, leader) != value_of(after, leader);
    if (key != by && !rules.harmless() && !explained) {
      warnings.if_different(column_of(key) + " differs", to_text(was), to_text(is));
    }
  }
}

void warn_about_overrides(const v1::Point& point, const v1::Point& other, const char* side,
                          Warnings& warnings) {
  for (const std::string& text : point.overrides()) {
    if (std::ranges::count(other.overrides(), text) == 0) {
      warnings.add(fmt::format("an override is only in the {}: {}", side, text));
    }
  }
}

/// By name.
std::map<std::string, std::string> describe_variables(const v1::Campaign& campaign,
                                                      const std::string& program) {
  std::map<std::string, std::string> texts;
  for (const auto& [variable, hashes] : variables_of(campaign)) {
    std::set<std::string> parts;
    for (const std::string& hash : hashes) {
      parts.insert(hash.empty() ? "unset" : "hash " + hash);
    }
    if (variable.first == program) {
      texts[variable.second] = join({parts.begin(), parts.end()}, " and ");
    }
  }
  return texts;
}

void warn_about_variables(const Side& base, const Side& next, const Pair& pair, Warnings& warnings) {
  const v1::Settings& before = pair.base->point->settings();
  const v1::Settings& after = pair.next->point->settings();
  for (std::uint32_t group = 0; group < std::min(group_count(before), group_count(after)); ++group) {
    auto was = describe_variables(*base.campaign, settings_of_group(before, group).middleware());
    auto is = describe_variables(*next.campaign, settings_of_group(after, group).middleware());
    for (const auto& entry : is) {
      was[entry.first];
    }
    for (const auto& [name, hashes] : was) {
      warnings.if_different("the variable " + name + " differs", hashes, is[name]);
    }
  }
}

void warn_about_pair(const Side& base, const Side& next, const Pair& pair, const Field* by,
                     Warnings& warnings) {
  const v1::Point& before = *pair.base->point;
  const v1::Point& after = *pair.next->point;
  warn_about_keys(before.settings(), after.settings(), by, warnings);
  if (base.campaign != next.campaign) {
    const auto name = [](const v1::Library& library) {
      return fmt::format("{} {} (build {:.8})", library.vendor(), library.version(), library.build_id());
    };
    warnings.if_different("the library differs", name(before.library()), name(after.library()));
    for (int place = 0; place < std::min(before.group_libraries_size(), after.group_libraries_size());
         ++place) {
      warnings.if_different("the library of the group " + before.settings().groups(place).name() + " differs",
                            name(before.group_libraries(place)), name(after.group_libraries(place)));
    }
    if (before.settings().security() != "none" && after.settings().security() != "none") {
      warnings.if_different("OpenSSL differs", before.library().openssl_version(),
                            after.library().openssl_version());
    }
    warn_about_documents(base, next, pair, warnings);
  }
  warn_about_variables(base, next, pair, warnings);
  warn_about_overrides(before, after, "base", warnings);
  warn_about_overrides(after, before, "new", warnings);
}

std::vector<std::string> unpaired(const Side& side, const Pairing& pairing, const Member* Pair::* which) {
  std::set<const Member*> paired;
  for (const Pair& pair : pairing.pairs) {
    paired.insert(pair.*which);
  }
  std::vector<std::string> names;
  for (const Member& one : side.members) {
    if (!paired.contains(&one)) {
      Keys keys = axes_of(*side.campaign);
      if (const Field* clock = find_key(is_modelled(one.point->settings()) ? "host_cores" : "slowdown");
          is_emulated(one.point->settings()) && std::ranges::count(keys, clock) == 0) {
        keys.push_back(clock);
      }
      names.push_back(describe(one.point->settings(), keys));
    }
  }
  return names;
}

std::vector<std::string> warnings_of(const Member& member) {
  std::vector<std::string> texts = merge_warnings({&member.point, 1}, member.runs);
  std::size_t stalls = 0;
  std::set<std::string> causes;
  for (const v1::Run* run : member.runs) {
    if (run->status() == v1::STATUS_INCOMPLETE) {
      ++stalls;
      causes.insert(run->has_diagnosis() ? run->diagnosis().cause() : "see `reason`");
    }
  }
  if (stalls > 0) {
    texts.push_back(fmt::format("{} of {} stalled ({}), and only times and stalls take account of them",
                                stalls, count_of(member.runs.size(), "run"),
                                join({causes.begin(), causes.end()}, ", ")));
  }
  return texts;
}

}  // namespace

bool is_skipped(const Pair& pair) {
  return !pair.base->point->skipped().empty() && !pair.next->point->skipped().empty();
}

std::vector<std::string> warnings_of(const Pair& pair) {
  const std::vector<std::string> before = warnings_of(*pair.base);
  const std::vector<std::string> after = warnings_of(*pair.next);
  std::vector<std::string> texts;
  for (const std::string& text : before) {
    texts.push_back((std::ranges::count(after, text) > 0 ? "on both sides, " : "in the base, ") + text);
  }
  for (const std::string& text : after) {
    if (std::ranges::count(before, text) == 0) {
      texts.push_back("in the new, " + text);
    }
  }
  return texts;
}

std::vector<std::string> name_differences(const Side& base, const Side& next, const Pairing& pairing,
                                          const Field* by) {
  std::vector<std::string> lines;
  Warnings warnings(lines);
  warn_about_labs(*base.campaign, *next.campaign, warnings);
  for (const v1::Campaign* campaign : {base.campaign, next.campaign}) {
    for (const std::string& warning : campaign->warnings()) {
      warnings.add(warning);
    }
  }
  warnings.on_points("only in the base", unpaired(base, pairing, &Pair::base));
  warnings.on_points("only in the new", unpaired(next, pairing, &Pair::next));

  std::vector<std::string> skipped;
  std::map<std::string, std::vector<std::string>> points_by_warning;
  for (const Pair& pair : pairing.pairs) {
    const std::string name = describe(pairing.shared(pair), pairing.keys);
    if (is_skipped(pair)) {
      skipped.push_back(name);
      continue;
    }
    warn_about_pair(base, next, pair, by, warnings);
    for (const std::string& text : warnings_of(pair)) {
      points_by_warning[text].push_back(name);
    }
  }
  warnings.on_points("skipped on both sides", skipped);
  for (const auto& [text, names] : points_by_warning) {
    warnings.add(names.size() == pairing.pairs.size() ? text : text + ", at " + abridged(names));
  }
  return lines;
}

}  // namespace discobench
