// The tables of `analyze --per`.
#pragma once

#include "monitor/captures/findings/limits.hpp"
#include "monitor/table/table.hpp"

namespace discobench::captures {

Table per_system(const Analysis& analysis);
Table per_participant(const Analysis& analysis);
Table per_topic(const Analysis& analysis);
Table per_endpoint(const Analysis& analysis);
Table per_problem(const Analysis& analysis);
Table per_check(const Analysis& analysis);
Table per_event(const Analysis& analysis);
Table per_interval(const Analysis& analysis);

/// The bytes of each class of traffic that has any, and their share.
Table per_class(const Volume& all);

// For those who have the problems already.
Table table_of(const std::vector<Problem>& problems);
Table table_of(const std::vector<Check>& checks);

/// Adds a column for each class of traffic to the last row.
void add_traffic(Table& table, const Volume& sent);
/// The class's part of those columns' names, as "spdp".
std::string class_name(TrafficClass kind);

}  // namespace discobench::captures
