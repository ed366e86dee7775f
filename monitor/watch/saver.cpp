#include "monitor/watch/saver.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fnmatch.h>

#include <set>
#include <tuple>

#include "common/file.hpp"

namespace discobench::watch {
namespace {

std::tm utc_of(std::int64_t unix_ns) {
  return fmt::gmtime(static_cast<std::time_t>(unix_ns / captures::second_ns));
}

void make_room(const std::filesystem::path& folder, std::uintmax_t room, std::uintmax_t needed) {
  std::set<std::tuple<std::filesystem::file_time_type, std::filesystem::path, std::uintmax_t>> own;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (fnmatch("watch-[0-9]???????T??????Z-*.pcap", entry.path().filename().c_str(), 0) == 0 &&
        entry.is_regular_file()) {
      own.emplace(entry.last_write_time(), entry.path(), entry.file_size());
      needed += entry.file_size();
    }
  }
  for (const auto& [written, file, size] : own) {
    if (needed > room) {
      std::filesystem::remove(file);
      needed -= size;
    }
  }
}

}  // namespace

std::string utc_text(std::int64_t unix_ns) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", utc_of(unix_ns));
}

std::string save(const Ring& ring, std::int64_t unix_ns, std::int64_t shift_ns, const std::string& reason,
                 const std::filesystem::path& folder, std::uintmax_t room) {
  std::string name = fmt::format("watch-{:%Y%m%dT%H%M%S}Z-{}.pcap", utc_of(unix_ns + shift_ns), reason);
  const std::filesystem::path part = folder / ".saving";
  std::filesystem::create_directories(folder);
  std::filesystem::remove(part);  // Of a watch that was killed
  make_room(folder, room, ring.file_size());
  // Announcements tell the names of hosts, users and programs.
  const Descriptor file(
      checked(open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "create it"));
  try {
    ring.write(file.get(), unix_ns, shift_ns);
  } catch (const Error&) {
    std::filesystem::remove(part);
    throw;
  }
  std::filesystem::rename(part, folder / name);
  return name;
}

}  // namespace discobench::watch
