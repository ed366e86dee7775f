// Whether two endpoints of one topic match. The planner, the tap, `analyze` and Zenoh's graph all ask here.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace discobench::rtps {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// Whose rules an endpoint's library follows. Any other vendor is taken to follow the standard's.
enum class Library : std::uint8_t { standard, fast_dds, cyclone_dds };

Library library_of(std::uint32_t vendor);

/// Those that decide what matches. Each kind is its number on the wire, where more is stronger.
struct Policies {
  bool writer = false;
  bool reliable = false;
  std::uint32_t durability = 0;
  std::uint32_t liveliness = 0;
  double liveliness_lease_s = forever;
  double deadline_s = forever;
  double latency_budget_s = 0;
  std::uint32_t ownership = 0;
  std::uint32_t destination_order = 0;
  std::uint32_t presentation = 0;
  bool coherent_access = false;
  bool ordered_access = false;
  std::uint32_t representations = 1;  // A bit for each; a writer has one
  std::vector<std::string> partitions{""};
  bool names_partitions = false;  // If not, it is in the one without a name
  bool keyed = false;
  bool without_positive_acks = false;  // An extension of Fast DDS
  Library library = Library::standard;

  auto operator<=>(const Policies&) const = default;
};

/// How many sets of policies a plan can state: writer or reader, and three policies that are weak or strong.
inline constexpr unsigned plain_kinds = 16;

/// Numbers those sets, from 0.
constexpr unsigned plain_kind(bool writer, bool reliable, bool durable, bool manual_liveliness) {
  return (writer ? 8U : 0U) | (manual_liveliness ? 4U : 0U) | (reliable ? 2U : 0U) | (durable ? 1U : 0U);
}

const Policies& plain_policies(unsigned kind);

struct Match {
  bool meet = false;                   // One writes, the other reads, and they share a partition
  const char* incompatible = nullptr;  // If they meet: the policy that keeps them apart

  explicit operator bool() const { return meet && incompatible == nullptr; }
};

inline constexpr const char* key_policy = "key";

/// The endpoints may come in either order. Each side's library decides for itself, and both must agree.
Match match(const Policies& one, const Policies& other);

/// What an endpoint announces of its type. Each hash is 0 if it is not announced.
struct Type {
  std::string name;
  std::uint64_t minimal = 0;  // Of its structure, by DDS-XTypes 1.3 (7.3.4.9)
  std::uint64_t complete = 0;
  std::uint64_t opaque = 0;  // Of a description in an older or a vendor's own form
  bool coerces = true;       // A reader takes any type that can be assigned to its own
  bool needs_description = false;

  auto operator<=>(const Type&) const = default;
};

/// `undecided` where the library compares the structures themselves, which announcements do not hold.
enum class TypeMatch : std::uint8_t { accepted, refused, undecided };

TypeMatch match_types(const Type& offered, Library writer, const Type& asked, Library reader);

}  // namespace discobench::rtps
