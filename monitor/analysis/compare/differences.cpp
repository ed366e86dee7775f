#include "monitor/analysis/compare/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/schema/groups.hpp"
#include "common/schema/hosts.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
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
  void add(const v1::Notice& one) {
    if (seen_.insert(one.text()).second) {
      all.push_back(one);
    }
  }

  /// `about` has the fields that precede the two values.
  template <typename... About>
  void if_different(NoticeCode<sizeof...(About) + 2> code, const std::string& before,
                    const std::string& after, const About&... about) {
    if (before != after) {
      add(notice(code, about..., before.empty() ? "unset" : before, after.empty() ? "unset" : after));
    }
  }

  Notices all;

 private:
  std::set<std::string> seen_;
};

v1::Notice reworded(v1::Notice one, const std::string& before, const std::string& after = {}) {
  one.set_text(before + one.text() + after);
  return one;
}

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
    warnings.if_different("labs-differ", over_hosts(base, describe_host), over_hosts(next, describe_host),
                          what);
  };
  warnings.if_different("labs-differ", base.lab(), next.lab(), "");
  check("their CPUs",
        [](const v1::Host& host) { return count_of(host.cores(), "core") + " of " + host.cpu_model(); });
  check("their CPU quotas", [](const v1::Host& host) {
    return host.has_cpu_quota_cores() ? format_number(host.cpu_quota_cores()) + " cores" : "none";
  });
  check("their memory", [](const v1::Host& host) {
    return fmt::format("{:.0f} GiB", static_cast<double>(host.memory_bytes()) / (1 << 30));
  });
  check("their architectures", [](const v1::Host& host) { return architecture_in(host.kernel()); });
  check("their kernels", [](const v1::Host& host) { return host.kernel(); });
  if (const auto c_library =
          [](const v1::Host& host) { return host.c_library(); };  // Which 0.1.0 did not record
      !over_hosts(base, c_library).empty() && !over_hosts(next, c_library).empty()) {
    check("their C libraries", c_library);
  }
  check("net.core.rmem_max", [](const v1::Host& host) { return std::to_string(host.rmem_max_bytes()); });
  check("net.core.wmem_max", [](const v1::Host& host) { return std::to_string(host.wmem_max_bytes()); });
  warnings.if_different("version-differs", base.version(), next.version());
  warnings.if_different("method-differs", std::to_string(base.method()), std::to_string(next.method()));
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
        warnings.add(notice("file-differs", quote(before->name())));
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
      warnings.if_different("key-differs", to_text(was), to_text(is), column_of(key));
    }
  }
}

void warn_about_overrides(const v1::Point& point, const v1::Point& other, const char* side,
                          Warnings& warnings) {
  for (const std::string& text : texts_of(overrides_of(point))) {
    if (std::ranges::count(texts_of(overrides_of(other)), text) == 0) {
      warnings.add(notice("override-differs", side, text));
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
      warnings.if_different("variable-differs", hashes, is[name], name);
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
    // Hosts of another architecture, or with another installation, have their own builds.
    const auto builds = [&](const Side& side, const v1::Point& point) {
      std::set<std::string> all{name(point.library())};
      for (const v1::Host& host : side.campaign->hosts()) {
        const std::string& usual = point.settings().middleware();
        const std::string of_distro = usual + "-" + spelling(point.settings().ros_distro());
        const auto& first = side.campaign->hosts(0).testapps();
        const bool is_distros =
            first.contains(of_distro) && name(first.at(of_distro).library()) == name(point.library());
        if (const auto found = host.testapps().find(is_distros ? of_distro : usual);
            found != host.testapps().end()) {
          all.insert(name(found->second.library()));
        }
      }
      return join({all.begin(), all.end()}, " and ");
    };
    warnings.if_different("library-differs", builds(base, before), builds(next, after), "");
    for (int place = 0; place < std::min(before.group_libraries_size(), after.group_libraries_size());
         ++place) {
      warnings.if_different("library-differs", name(before.group_libraries(place)),
                            name(after.group_libraries(place)), before.settings().groups(place).name());
    }
    if (before.settings().security() != "none" && after.settings().security() != "none") {
      warnings.if_different("openssl-differs", before.library().openssl_version(),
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

Notices warnings_of(const Member& member) {
  Notices warnings = merge_warnings({&member.point, 1}, member.runs);
  std::size_t stalls = 0;
  std::set<std::string> causes;
  for (const v1::Run* run : member.runs) {
    if (run->status() == v1::STATUS_INCOMPLETE) {
      ++stalls;
      causes.insert(run->has_diagnosis() ? run->diagnosis().cause() : "see `reason`");
    }
  }
  if (stalls > 0) {
    warnings.push_back(
        notice("runs-stalled", stalls, member.runs.size(), join({causes.begin(), causes.end()}, ", ")));
  }
  return warnings;
}

}  // namespace

bool is_skipped(const Pair& pair) {
  return !pair.base->point->skipped().empty() && !pair.next->point->skipped().empty();
}

Notices warnings_of(const Pair& pair) {
  const Notices before = warnings_of(*pair.base);
  const Notices after = warnings_of(*pair.next);
  Notices all;
  for (const v1::Notice& one : before) {
    all.push_back(reworded(one, std::ranges::count(after, one.text(), &v1::Notice::text) > 0
                                    ? "on both sides, "
                                    : "in the base, "));
  }
  for (const v1::Notice& one : after) {
    if (std::ranges::count(before, one.text(), &v1::Notice::text) == 0) {
      all.push_back(reworded(one, "in the new, "));
    }
  }
  return all;
}

Notices name_differences(const Side& base, const Side& next, const Pairing& pairing, const Field* by) {
  Warnings warnings;
  warn_about_labs(*base.campaign, *next.campaign, warnings);
  for (const v1::Campaign* campaign : {base.campaign, next.campaign}) {
    std::ranges::for_each(warnings_of(*campaign), [&](const v1::Notice& one) { warnings.add(one); });
  }
  for (const auto& [side, names] : {std::pair{"base", unpaired(base, pairing, &Pair::base)},
                                    {"new", unpaired(next, pairing, &Pair::next)}}) {
    if (!names.empty()) {
      warnings.add(notice("points-unpaired", names.size(), side, abridged(names)));
    }
  }

  std::vector<std::string> skipped;
  std::map<std::string, std::pair<v1::Notice, std::vector<std::string>>>
      of_runs;  // With their points, by text
  for (const Pair& pair : pairing.pairs) {
    const std::string name = describe(pairing.shared(pair), pairing.keys);
    if (is_skipped(pair)) {
      skipped.push_back(name);
      continue;
    }
    warn_about_pair(base, next, pair, by, warnings);
    for (const v1::Notice& one : warnings_of(pair)) {
      of_runs.try_emplace(one.text(), one, std::vector<std::string>()).first->second.second.push_back(name);
    }
  }
  if (!skipped.empty()) {
    warnings.add(notice("points-skipped", skipped.size(), abridged(skipped)));
  }
  for (const auto& [text, entry] : of_runs) {
    const auto& [one, names] = entry;
    warnings.add(reworded(one, "", names.size() == pairing.pairs.size() ? "" : ", at " + abridged(names)));
  }
  return warnings.all;
}

}  // namespace discobench
