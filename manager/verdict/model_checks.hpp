// What a modelled lab adds to the verdict: whether the model held, and what its cores and links did to the
// run.
#pragma once

#include <optional>
#include <string>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/symptoms.hpp"

namespace discobench {

void add_model_figures(const Facts& facts, v1::Run& run);

/// Why the run did not follow its model; empty if it did.
std::string why_model_failed(const Facts& facts);
/// Why its times would be wrong however often it were repeated; nothing if they are not.
std::optional<v1::Notice> why_no_finding(const Facts& facts, const v1::Run& run);

/// The size is the share of the frames that were sent.
std::optional<NoticedSymptom> link_drops(const Facts& facts, const v1::Run& run);
std::optional<NoticedSymptom> late_links(const Facts& facts);

bool has_full_link(const v1::Run& run);
const v1::Network::Links& busiest_link(const Facts& facts, const v1::Run& run);
bool has_full_cores(const v1::Run& run);

/// Whether the time is so short that the clock's slices show in it.
bool is_below_resolution(const Facts& facts, const v1::Run& run);

}  // namespace discobench
