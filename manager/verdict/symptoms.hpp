// What a run's measurements show, in the words that its reason, its diagnosis and its warnings share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "manager/plan/remedy.hpp"
#include "manager/verdict/facts.hpp"

namespace discobench {

struct Symptom {
  double size = 0;  // Larger is worse, among symptoms of one kind
  std::string evidence;
  Remedy remedy;
};

/// A symptom that a run is warned of, whose evidence is the notice's text.
struct NoticedSymptom : Symptom {
  NoticedSymptom(double how_bad, v1::Notice finding, Remedy cures)
      : Symptom{how_bad, finding.text(), std::move(cures)}, notice(std::move(finding)) {}

  v1::Notice notice;
};

/// The size is the share of the datagrams that arrived.
std::optional<NoticedSymptom> kernel_drops(const Facts& facts, const v1::Run& run);
std::optional<NoticedSymptom> throttling(const Facts& facts);
std::optional<NoticedSymptom> other_load(const Facts& facts);
/// The first of the point's hazards whose words a library has logged.
std::optional<NoticedSymptom> logged_hazard(const Facts& facts);
/// Of a run that timed out while it was getting on at a pace that would have seen it through. The size is
/// the real time that the rest would have taken.
std::optional<Symptom> progress(const Facts& facts, const Verdict& verdict);
/// Whether it gained any match or peer in the last stretch before its deadline, be it ever so slowly.
bool is_gaining(const Facts& facts);
/// A timeout that fits its pace.
Cure more_time(const Facts& facts, const Verdict& verdict);

/// "participant 3 on host2", or "the discovery server on host2".
std::string name_of(const Verdict& verdict, std::uint32_t index);

}  // namespace discobench
