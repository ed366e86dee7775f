#include "common/processes.hpp"

#include <charconv>

#include "common/file.hpp"

namespace discobench {

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; !gone && entry != end;
       entry.increment(gone)) {
    const std::string name = entry->path().filename();
    if (pid_t number = 0; std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc()) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

pid_t parent_of(pid_t process) {
  const std::string status = read_if_present("/proc/" + std::to_string(process) + "/status");
  const std::string_view label = "\nPPid:\t";
  pid_t parent = 0;
  if (const std::size_t at = status.find(label); at != std::string::npos) {
    std::from_chars(status.data() + at + label.size(), status.data() + status.size(), parent);
  }
  return parent;
}

bool is_alive(pid_t process) {
  const std::string status = read_if_present("/proc/" + std::to_string(process) + "/status");
  // Its first thread may end before the others.
  return !status.empty() && (status.find("\nState:\tZ") == std::string::npos ||
                             status.find("\nThreads:\t1\n") == std::string::npos);
}

}  // namespace discobench
