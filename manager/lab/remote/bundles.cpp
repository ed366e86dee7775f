#include "manager/lab/remote/bundles.hpp"

#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "common/file.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/lab/remote/shell.hpp"

namespace discobench {
namespace {

constexpr const char* sums_file = "SHA256SUMS";

std::string sha256_text(const std::string& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// A bundle may have been unpacked in /tmp, where anybody can put an archive beside it.
bool is_trusted(const std::filesystem::path& file) {
  struct stat facts{};
  return stat(file.c_str(), &facts) == 0 && (facts.st_uid == geteuid() || facts.st_uid == 0);
}

std::string how_to_make(const std::string& architecture) {
  return std::string("make it with `scripts/bundle") + (architecture == own_architecture() ? "`"
                                                        : architecture == "aarch64"        ? " --arch arm64`"
                                                                                    : " --arch x86-64`");
}

}  // namespace

std::string own_architecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

Bundles::Bundles(const std::string& folder) : named_(folder) {
  if (std::error_code ignored; !folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    throw bad_input({"--bundles"}, quote(folder) + " is not a folder",
                    "name the folder that has the archives");
  }
}

std::filesystem::path Bundles::find(const std::string& architecture) const {
  const std::string name = fmt::format("discobench-{}-{}.tar.gz", version(), architecture);
  const std::filesystem::path top = program_folder().parent_path();
  if (architecture != "x86_64" && architecture != "aarch64") {
    throw failure(fmt::format("it is {}, and there is no bundle for that", printable(architecture)),
                  "build and install discobench there");
  }
  const std::string remedy = how_to_make(architecture);
  if (!named_.empty()) {
    if (std::filesystem::exists(named_ / name)) {
      return named_ / name;
    }
  } else if (std::filesystem::path built = top.parent_path() / "bundle" / name; is_trusted(built)) {
    if (std::filesystem::exists(top / "CMakeCache.txt") &&
        std::filesystem::last_write_time(built) <
            std::filesystem::last_write_time(program_folder() / "discobench-agent")) {
      throw failure(printable(built.string()) + " is older than the programs that were built here", remedy);
    }
    return built;
  } else {
    for (const std::filesystem::path& folder : {top / "share/discobench/bundles", top.parent_path()}) {
      if (is_trusted(folder / name)) {
        return folder / name;
      }
    }
  }
  throw failure(fmt::format("it is {}, and there is no bundle {} to send to it", printable(architecture),
                            printable(name)),
                remedy + "; name its folder with --bundles, unless this discobench was built in that clone");
}

std::string Bundles::hash_for(const std::string& architecture) {
  const std::lock_guard lock(mutex_);
  if (!found_.contains(architecture)) {
    const std::string own_sums = read_if_present(program_folder().parent_path() / sums_file);
    if (architecture == own_architecture() &&
        std::filesystem::exists(program_folder() / "discobench-loader")) {
      found_[architecture] = {sha256_text(own_sums)};
    } else {
      const std::filesystem::path file = find(architecture);
      std::string archive = read_if_present(file);
      if (archive.empty()) {
        throw failure("cannot read the bundle " + quote(file.string()));
      }
      found_[architecture] = {sha256_text(archive), std::move(archive)};
    }
  }
  return found_.at(architecture).hash;
}

const std::string& Bundles::archive_for(const std::string& architecture) {
  const std::lock_guard lock(mutex_);
  std::string& archive = found_.at(architecture).archive;
  if (archive.empty()) {
    archive = output_of({"tar", "-czf", "-", "-C", program_folder().parent_path(), "./bin", "./lib",
                         "./libexec", "./sbin", std::string("./") + sums_file});
  }
  return archive;
}

}  // namespace discobench
