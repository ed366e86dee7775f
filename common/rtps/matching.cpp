#include "common/rtps/matching.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace discobench::rtps {
namespace {

using Side = const Policies&;

bool is_pattern(const std::string& name) {
  return name.find_first_of("*?") != std::string::npos;
}

/// Cyclone DDS knows only `*` and `?`.
std::string without_brackets(const std::string& pattern) {
  std::string escaped;
  for (const char letter : pattern) {
    escaped.append(letter == '[' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
  }
  return escaped;
}

bool partitions_meet(Library library, const std::string& one, const std::string& other) {
  if (library == Library::fast_dds) {  // Either may be the pattern, even if both are
    return fnmatch(one.c_str(), other.c_str(), FNM_NOESCAPE) == 0 ||
           fnmatch(other.c_str(), one.c_str(), FNM_NOESCAPE) == 0;
  }
  if (is_pattern(one) == is_pattern(other)) {  // Two patterns never match (DDS 1.4, 2.2.3.13)
    return !is_pattern(one) && one == other;
  }
  const std::string& pattern = is_pattern(one) ? one : other;
  return fnmatch((library == Library::cyclone_dds ? without_brackets(pattern) : pattern).c_str(),
                 (is_pattern(one) ? other : one).c_str(), 0) == 0;
}

bool share_partition(Library library, Side offered, Side asked) {
  // In Fast DDS, no pattern covers an endpoint that names no partition.
  const bool literally =
      library == Library::fast_dds && !(offered.names_partitions && asked.names_partitions);
  return std::ranges::find_first_of(offered.partitions, asked.partitions,
                                    [&](const auto& one, const auto& other) {
                                      return literally ? one == other : partitions_meet(library, one, other);
                                    }) != offered.partitions.end();
}

/// One reason for which a library refuses a writer and a reader.
struct Rule {
  const char* policy;  // As users read it
  bool (*refuses)(Side offered, Side asked);
  bool in_fast_dds = true;
};

// Those of DDS 1.4 (2.2.3) and DDS-XTypes 1.3 (7.6.3.1), which Cyclone DDS has all (`qos_match_mask_p`).
// Fast DDS leaves three out (`EDP::valid_matching`, from 2.9 to 3.2).
constexpr std::array rules{
    Rule{key_policy, [](Side offered, Side asked) { return asked.keyed != offered.keyed; }},
    Rule{"reliability", [](Side offered, Side asked) { return asked.reliable && !offered.reliable; }},
    Rule{"durability", [](Side offered, Side asked) { return asked.durability > offered.durability; }},
    Rule{"liveliness",
         [](Side offered, Side asked) {
           return asked.liveliness > offered.liveliness ||
                  asked.liveliness_lease_s < offered.liveliness_lease_s;
         }},
    Rule{"deadline", [](Side offered, Side asked) { return asked.deadline_s < offered.deadline_s; }},
    Rule{"latency budget",
         [](Side offered, Side asked) { return asked.latency_budget_s < offered.latency_budget_s; }, false},
    Rule{"ownership", [](Side offered, Side asked) { return asked.ownership != offered.ownership; }},
    Rule{"destination order",
         [](Side offered, Side asked) { return asked.destination_order > offered.destination_order; }, false},
    Rule{"presentation",
         [](Side offered, Side asked) {
           return asked.presentation > offered.presentation ||
                  (asked.coherent_access && !offered.coherent_access) ||
                  (asked.ordered_access && !offered.ordered_access);
         },
         false},
    Rule{"data representation",
         [](Side offered, Side asked) { return (asked.representations & offered.representations) == 0; }},
    Rule{"positive acknowledgements",
         [](Side offered, Side asked) {
           return asked.without_positive_acks && !offered.without_positive_acks;
         }},
};

}  // namespace

Library library_of(std::uint32_t vendor) {
  return vendor == 0x010f ? Library::fast_dds : vendor == 0x0110 ? Library::cyclone_dds : Library::standard;
}

const Policies& plain_policies(unsigned kind) {
  // Never destroyed, since a library's threads may still match while their process exits.
  static const auto* const all = [] {
    auto* const kinds = new std::array<Policies, plain_kinds>;
    for (unsigned one = 0; one < plain_kinds; ++one) {
      (*kinds)[one] = {.writer = (one & plain_kind(true, false, false, false)) != 0,
                       .reliable = (one & plain_kind(false, true, false, false)) != 0,
                       .durability = (one & plain_kind(false, false, true, false)) != 0 ? 1U : 0U,
                       .liveliness = (one & plain_kind(false, false, false, true)) != 0 ? 2U : 0U};
    }
    return kinds;
  }();
  return (*all)[kind];
}

Match match(const Policies& one, const Policies& other) {
  const Policies& offered = one.writer ? one : other;
  const Policies& asked = one.writer ? other : one;
  if (one.writer == other.writer || !share_partition(offered.library, offered, asked) ||
      (asked.library != offered.library && !share_partition(asked.library, offered, asked))) {
    return {};
  }
  const bool only_fast_dds = offered.library == Library::fast_dds && asked.library == Library::fast_dds;
  const auto* const refusal = std::ranges::find_if(rules, [&](const Rule& rule) {
    return (rule.in_fast_dds || !only_fast_dds) && rule.refuses(offered, asked);
  });
  return {true, refusal == rules.end() ? nullptr : refusal->policy};
}

TypeMatch match_types(const Type& offered, Library writer, const Type& asked, Library reader) {
  const auto hashed = [](const Type& type) { return type.minimal != 0 || type.complete != 0; };
  const auto both = [&](Library library) { return writer == library && reader == library; };
  const bool same_name = offered.name == asked.name;
  // Cyclone DDS 0.10 drops an announcement with Fast DDS 2's description, unless it is told to ignore that.
  if (same_name && ((writer == Library::fast_dds && offered.opaque != 0 && reader == Library::cyclone_dds) ||
                    (reader == Library::fast_dds && asked.opaque != 0 && writer == Library::cyclone_dds))) {
    return TypeMatch::undecided;
  }
  const auto described = [&](const Type& type) { return hashed(type) || type.opaque != 0; };
  if (!described(offered) || !described(asked)) {
    if (!same_name || (asked.needs_description && reader != Library::fast_dds)) {
      return TypeMatch::refused;
    }
    // Fast DDS heeds that wish before 3.0, and not since.
    return asked.needs_description ? TypeMatch::undecided : TypeMatch::accepted;
  }
  const auto equal = [&](std::uint64_t Type::* hash) {
    return offered.*hash != 0 && offered.*hash == asked.*hash;
  };
  if (equal(&Type::minimal) || equal(&Type::complete) || equal(&Type::opaque)) {
    // Fast DDS goes by the name once the other side is another vendor's.
    return same_name || (writer == reader && hashed(offered)) ? TypeMatch::accepted : TypeMatch::undecided;
  }
  const bool by_hashes = hashed(offered) && hashed(asked);
  return by_hashes && (both(Library::fast_dds) || (both(Library::cyclone_dds) && !asked.coerces))
             ? TypeMatch::refused
             : TypeMatch::undecided;
}

}  // namespace discobench::rtps
