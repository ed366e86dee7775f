#include "monitor/answers/compare/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/slowdown.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

using Keys = std::vector<const Field*>;
using Member = Side::Member;

bool tells_apart(const Keys& keys, const Side& side) {
  std::set<std::vector<Value>> seen;
  return std::ranges::all_of(
      side.members, [&](const Member& one) { return seen.insert(values_at(*one.point, keys)).second; });
}

bool varies_within(const Field* key, const Side& side) {
  return std::ranges::any_of(side.members, [&](const Member& one) {
    return value_of(one.point->settings(), key) != value_of(side.members.front().point->settings(), key);
  });
}

Keys pairing_keys(const Side& base, const Side& next, const Field* by) {
  const Keys of_base = axes_of(*base.campaign);
  const Keys of_next = axes_of(*next.campaign);
  Keys keys = fields_of(v1::Settings::descriptor());
  std::erase_if(keys, [&](const Field* key) {
    const bool sizes_systems = by == nullptr && !base.members.empty() &&
                               !is_exchange(test_of(*base.campaign)) &&
                               key == size_key(base.members.front().point->settings());
    if (!sizes_systems && std::ranges::count(of_base, key) + std::ranges::count(of_next, key) == 0) {
      return true;
    }
    // A key that goes with `by`, such as each middleware's own QoS file, is part of what is compared.
    return by != nullptr && !varies_within(key, base) && !varies_within(key, next) &&
           (!is_size_key(key) || is_size_key(by) || by->name() == "topology");
  });
  Keys measured = keys;
  std::erase_if(measured, [](const Field* key) { return rules_of(key).scope() != v1::Key::AXIS; });
  return tells_apart(measured, base) && tells_apart(measured, next) ? measured : keys;
}

/// Whether they agree wherever a key applies to both: `identity` does not apply without security.
bool compatible(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::equal(
      a, b, [](const Value& x, const Value& y) { return x == y || x == Value{} || y == Value{}; });
}

std::vector<Pair> match(const Side& base, const Side& next, const Keys& keys) {
  using Place = std::pair<double, std::vector<Value>>;
  const auto place_of = [&](const Member& one) {
    return Place{slowdown_of(one.point->settings()), values_at(*one.point, keys)};
  };
  std::map<Place, const Member*> free;
  for (const Member& one : next.members) {
    free.emplace(place_of(one), &one);
  }
  std::vector<Pair> pairs;
  std::vector<const Member*> left;
  for (const Member& one : base.members) {
    if (const auto twin = free.extract(place_of(one))) {
      pairs.push_back({&one, twin.mapped()});
    } else {
      left.push_back(&one);
    }
  }
  for (const Member* one : left) {
    const Place place = place_of(*one);
    for (const auto& [other_place, other] : free) {
      if (place.first == other_place.first && compatible(place.second, other_place.second)) {
        pairs.push_back({one, other});
      }
    }
  }
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::pair(pair.base, pair.next); });
  return pairs;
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

  void on_points(const std::string& what, std::vector<std::string> names) {
    constexpr std::size_t most_named = 5;
    const std::size_t count = names.size();
    if (count > most_named) {
      names.resize(most_named);
      names.emplace_back("...");
    }
    if (count > 0) {
      add(fmt::format("{} {}: {}", count_of(count, "point"), what, join(names, "; ")));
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
  check("their memory", [](const v1::Host& host) {
    return fmt::format("{:.0f} GiB", static_cast<double>(host.memory_bytes()) / (1 << 30));
  });
  check("their kernels", [](const v1::Host& host) { return host.kernel(); });
  check("net.core.rmem_max", [](const v1::Host& host) { return std::to_string(host.rmem_max_bytes()); });
  check("net.core.wmem_max", [](const v1::Host& host) { return std::to_string(host.wmem_max_bytes()); });
  warnings.if_different("discobench's version differs", base.version(), next.version());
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

void warn_about_pair(const Side& base, const Side& next, const Pair& pair, const Keys& expected,
                     Warnings& warnings) {
  const v1::Point& before = *pair.base->point;
  const v1::Point& after = *pair.next->point;
  const std::set<std::string> harmless{"name",         "repetitions", "seed",
                                       "known_limits", "stop_after",  "slowdown"};
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    const Value was = value_of(before.settings(), key);
    const Value is = value_of(after.settings(), key);
    // A key that applies to one side only follows from another, which is named.
    if (!harmless.contains(key->name()) && std::ranges::count(expected, key) == 0 &&
        ((was != Value{} && is != Value{}) || key->name() == "topology")) {
      warnings.if_different(column_of(key) + " differs", to_text(was), to_text(is));
    }
  }
  if (base.campaign != next.campaign) {
    const auto name = [](const v1::Library& library) {
      return fmt::format("{} {} (build {:.8})", library.vendor(), library.version(), library.build_id());
    };
    warnings.if_different("the library differs", name(before.library()), name(after.library()));
    warn_about_documents(base, next, pair, warnings);
  }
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
      if (const Field* slowdown = find_key("slowdown");
          is_emulated(one.point->settings()) && std::ranges::count(keys, slowdown) == 0) {
        keys.push_back(slowdown);
      }
      names.push_back(describe(one.point->settings(), keys));
    }
  }
  return names;
}

}  // namespace

Side::Side(const v1::Campaign& record, const std::vector<v1::Run>& runs) : campaign(&record) {
  std::map<const v1::Point*, std::vector<const v1::Run*>> findings;
  for (const v1::Run& run : runs) {
    if (run.status() == v1::STATUS_COMPLETE || run.status() == v1::STATUS_INCOMPLETE) {
      findings[&point_of(record, run)].push_back(&run);
    }
  }
  for (const v1::Point& point : record.points()) {
    if (!record.has_search() || findings.contains(&point)) {
      members.push_back({&point, findings[&point]});
    }
  }
}

v1::Settings Pairing::shared(const Pair& pair) const {
  v1::Settings settings = pair.base->point->settings();
  settings.MergeFrom(pair.next->point->settings());
  return settings;
}

Pairing pair_points(const Side& base, const Side& next, const Field* by) {
  Pairing pairing{pairing_keys(base, next, by)};
  pairing.pairs = match(base, next, pairing.keys);
  Warnings warnings(pairing.warnings);
  warn_about_labs(*base.campaign, *next.campaign, warnings);
  for (const v1::Campaign* campaign : {base.campaign, next.campaign}) {
    for (const std::string& warning : campaign->warnings()) {
      warnings.add(warning);
    }
  }
  warnings.on_points("only in the base", unpaired(base, pairing, &Pair::base));
  warnings.on_points("only in the new", unpaired(next, pairing, &Pair::next));

  std::vector<std::string> skipped;
  std::erase_if(pairing.pairs, [&](const Pair& pair) {
    const bool never_run = !pair.base->point->skipped().empty() && !pair.next->point->skipped().empty();
    if (never_run) {
      skipped.push_back(describe(pairing.shared(pair), pairing.keys));
    }
    return never_run;
  });
  warnings.on_points("skipped on both sides", skipped);

  Keys expected = pairing.keys;
  expected.push_back(by);
  std::vector<std::string> saturated;
  for (const Pair& pair : pairing.pairs) {
    warn_about_pair(base, next, pair, expected, warnings);
    if (std::ranges::any_of(pair.base->runs, &v1::Run::saturated) ||
        std::ranges::any_of(pair.next->runs, &v1::Run::saturated)) {
      saturated.push_back(describe(pairing.shared(pair), pairing.keys));
    }
  }
  warnings.on_points("with runs on a saturated CPU, whose times measure the host too", saturated);
  return pairing;
}

}  // namespace discobench
