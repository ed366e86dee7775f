// The bundles that the manager can send to hosts. scripts/bundling/pack.py describes what is in one.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace discobench {

class Bundles {
 public:
  /// `folder` is that of --bundles. Without one, the usual places beside the programs are searched.
  explicit Bundles(const std::string& folder);

  /// What a host keeps that architecture's bundle by. Throws, with the command that makes one, if there is
  /// none.
  std::string hash_for(const std::string& architecture);
  /// A gzipped tar archive with one top folder. It follows `hash_for`.
  const std::string& archive_for(const std::string& architecture);

 private:
  struct Bundle {
    std::string hash;
    std::string archive;  // The manager's own is packed only when a host lacks it
  };

  [[nodiscard]] std::filesystem::path find(const std::string& architecture) const;

  std::filesystem::path named_;
  std::mutex mutex_;
  std::map<std::string, Bundle> found_;
};

/// As `uname -m` has it.
std::string own_architecture();

}  // namespace discobench
