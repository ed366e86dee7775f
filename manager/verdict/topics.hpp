// What each topic cost and carried in each part of a run, from the participants' accounts.
#pragma once

#include <span>
#include <vector>

#include "manager/verdict/facts.hpp"

namespace discobench {

/// Discovery has a row for every topic. A later part has one for those with data or with announcements.
std::vector<v1::TopicResult> topics_of(const Facts& facts);

/// The matches that are cut, and the figures of all the data.
void add_topic_figures(const Facts& facts, std::span<const v1::TopicResult> topics, v1::SystemResult& system);

}  // namespace discobench
