// A table as it is sent to a page.
#pragma once

#include <string>

#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// Its class in the pages' styles.
std::string class_of(Tone tone);

/// `key` must be unique on its page.
v1::TableCard card_of(const std::string& key, const Table& table);

}  // namespace discobench
