// The declarations in proto/, for editors and for the manual.
#pragma once

#include <string>

namespace discobench {

/// It allows the usual spelling of each key and value. `run` is more lenient with those, and stricter with
/// combinations.
std::string campaign_json_schema();

/// Pages of Markdown.
std::string table_of_keys();
std::string table_of_columns();

}  // namespace discobench
