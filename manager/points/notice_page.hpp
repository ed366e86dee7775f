// The manual's page of notices and refusals.
#pragma once

#include <string>

namespace discobench {

/// As Markdown, from the catalogue of notices and the table of refusals.
std::string notice_page();

}  // namespace discobench
