// Keeps saved rings in a folder, within its room.
#pragma once

#include <filesystem>
#include <string>

#include "monitor/watch/ring.hpp"

namespace discobench::watch {

/// "2027-01-31 12:00:05", in UTC.
std::string utc_text(std::int64_t unix_ns);

/// Saves the ring as it is at `unix_ns`, and gives the file's name, which has the time and the `reason`. The
/// oldest files with such names make room for it. Throws if it cannot, and leaves no part of the file.
std::string save(const Ring& ring, std::int64_t unix_ns, std::int64_t shift_ns, const std::string& reason,
                 const std::filesystem::path& folder, std::uintmax_t room);

}  // namespace discobench::watch
