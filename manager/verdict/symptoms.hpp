// What a run's measurements show, in the words that its reason, its diagnosis and its warnings share.
#pragma once

#include <optional>
#include <string>

#include "manager/verdict/facts.hpp"

namespace discobench {

struct Symptom {
  double size = 0;  // Larger is worse, among symptoms of one kind
  std::string evidence;
  std::string remedy;
};

/// The size is the share of the datagrams that arrived.
std::optional<Symptom> kernel_drops(const v1::Run& run);
std::optional<Symptom> throttling(const Facts& facts);
std::optional<Symptom> other_load(const Facts& facts);
/// Of a run that timed out while it was getting on at a pace that would have seen it through.
std::optional<Symptom> progress(const Facts& facts, const Verdict& verdict);

/// "participant 3 on host2", or "the discovery server on host2".
std::string name_of(const Verdict& verdict, std::uint32_t index);

}  // namespace discobench
