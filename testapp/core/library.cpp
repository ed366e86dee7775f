#include "testapp/core/library.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

namespace discobench {
namespace {

struct Loaded {
  std::string stem;
  std::string path;
  std::string build_id;
};

std::string build_id_of(const dl_phdr_info& object) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const auto* notes = reinterpret_cast<const std::uint8_t*>(object.dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; segment.p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      ElfW(Nhdr) note;
      std::memcpy(&note, notes + at, sizeof note);
      const std::size_t content_at = at + sizeof note + padded(note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) {
        return fmt::format("{:02x}", fmt::join(std::span(notes + content_at, note.n_descsz), ""));
      }
      at = content_at + padded(note.n_descsz);
    }
  }
  return {};
}

/// The shared object with this stem, or the program itself if the library is linked into it.
Loaded find_loaded(const std::string& stem) {
  Loaded loaded{stem};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        Loaded& result = *static_cast<Loaded*>(data);
        const std::string name = std::filesystem::path(object->dlpi_name).filename();
        const bool found = name.starts_with(result.stem + ".so");
        if (found || name.empty()) {
          result.path = object->dlpi_name;
          result.build_id = build_id_of(*object);
        }
        return found ? 1 : 0;
      },
      &loaded);
  return loaded;
}

}  // namespace

std::filesystem::path library_folder(const std::string& file_stem) {
  return std::filesystem::path(find_loaded(file_stem).path).parent_path();
}

v1::Library loaded_library(const std::string& vendor, const std::string& file_stem,
                           const std::string& built_against) {
  const Loaded middleware = find_loaded(file_stem);
  // Neither vendor has a call that gives its version, but libfoo.so.2.9 links to libfoo.so.2.9.1.
  std::error_code ignored;
  const std::string file = std::filesystem::canonical(middleware.path, ignored).filename();
  const std::string version = file.starts_with(file_stem + ".so.") ? file.substr(file_stem.size() + 4) : "";

  v1::Library library;
  library.set_vendor(vendor);
  library.set_version(std::ranges::count(version, '.') >= 2 ? version : built_against);
  library.set_build_id(middleware.build_id);
  library.set_openssl_version(OpenSSL_version(OPENSSL_VERSION_STRING));
  library.set_openssl_build_id(find_loaded("libcrypto").build_id);
  return library;
}

}  // namespace discobench
