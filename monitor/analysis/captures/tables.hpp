// The tables of `analyze --per`.
#pragma once

#include "monitor/analysis/captures/analysis.hpp"
#include "monitor/table/table.hpp"

namespace discobench::captures {

Table per_system(const Analysis& analysis);
Table per_participant(const Analysis& analysis);
Table per_topic(const Analysis& analysis);
Table per_endpoint(const Analysis& analysis);
Table per_problem(const Analysis& analysis);
Table per_interval(const Analysis& analysis);

/// The bytes of each class of traffic that has any, and their share.
Table per_class(const Analysis& analysis);

}  // namespace discobench::captures
