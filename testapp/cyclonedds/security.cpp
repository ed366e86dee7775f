#include "testapp/cyclonedds/entities.hpp"

#include <filesystem>
#include <mutex>
#include <set>

#include "testapp/core/library.hpp"
#include "testapp/cyclonedds/plugin.h"

namespace {

discobench::Tracker* watcher = nullptr;

/// The plugin that belongs to the loaded library. By its bare name, Debian's build would take the system's.
std::string plugin_file(const std::string& name) {
  for (const char* subfolder : {"", "libddsc0debian"}) {
    const std::filesystem::path file =
        discobench::library_folder("libddsc") / subfolder / ("lib" + name + ".so");
    if (std::filesystem::exists(file)) {
      return file;
    }
  }
  return name;
}

}  // namespace

const char* discobench_authentication_library() {
  static const std::string file = plugin_file("dds_security_auth");
  return file.c_str();
}

void discobench_handshake_succeeded(int64_t handshake) {
  static std::mutex mutex;
  static std::set<std::int64_t> succeeded;
  const std::lock_guard lock(mutex);
  if (succeeded.insert(handshake).second) {
    watcher->peer_authenticated();
  }
}

void discobench_handshake_failed() {
  watcher->authentication_failed();
}

namespace discobench::cyclonedds {

void enable_security(dds_qos_t* qos, Tracker& tracker) {
  watcher = &tracker;
  discobench_authentication_library();  // Looked for now, and not while it is timed
  const auto set = [&](const std::string& name, const std::string& value) {
    dds_qset_prop(qos, ("dds.sec." + name).c_str(), value.c_str());
  };
  const auto plugin = [&](const std::string& kind, const std::string& library, const std::string& prefix,
                          const std::string& name) {
    set(kind + ".library.path", library);
    set(kind + ".library.init", prefix + "init_" + name);
    set(kind + ".library.finalize", prefix + "finalize_" + name);
  };
  plugin("auth", "discobench_authentication", "discobench_", "authentication");  // This program's soname
  plugin("access", plugin_file("dds_security_ac"), "", "access_control");
  plugin("crypto", plugin_file("dds_security_crypto"), "", "crypto");

  const std::string folder = "file:" + std::filesystem::current_path().string() + "/";
  set("auth.identity_ca", folder + credential_file::identity_ca);
  set("auth.identity_certificate", folder + credential_file::certificate);
  set("auth.private_key", folder + credential_file::private_key);
  set("access.permissions_ca", folder + credential_file::permissions_ca);
  set("access.governance", folder + credential_file::governance);
  set("access.permissions", folder + credential_file::permissions);
}

}  // namespace discobench::cyclonedds
