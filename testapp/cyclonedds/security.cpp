#include "testapp/cyclonedds/security.hpp"

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "testapp/core/library.hpp"
#include "testapp/cyclonedds/plugin.h"

namespace {

/// Whose identities and handshakes are whose, by the plugin's handles.
struct Watchers {
  std::mutex mutex;
  discobench::Tracker* next = nullptr;
  std::map<std::int64_t, discobench::Tracker*> of_identity;
  std::map<std::int64_t, discobench::Tracker*> of_handshake;
  std::set<std::int64_t> succeeded;
} watchers;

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

void discobench_identity_made(int64_t identity) {
  const std::lock_guard lock(watchers.mutex);
  watchers.of_identity[identity] = watchers.next;
}

void discobench_handshake_begun(int64_t handshake, int64_t own_identity) {
  const std::lock_guard lock(watchers.mutex);
  watchers.of_handshake[handshake] = watchers.of_identity.at(own_identity);
}

void discobench_handshake_succeeded(int64_t handshake) {
  const std::lock_guard lock(watchers.mutex);
  if (watchers.succeeded.insert(handshake).second) {
    watchers.of_handshake.at(handshake)->peer_authenticated();
  }
}

void discobench_handshake_failed(int64_t handshake) {
  const std::lock_guard lock(watchers.mutex);
  if (const auto found = watchers.of_handshake.find(handshake); found != watchers.of_handshake.end()) {
    found->second->authentication_failed();
  }
}

namespace discobench::cyclonedds {

void watch_handshakes_of_next(Tracker& tracker) {
  const std::lock_guard lock(watchers.mutex);
  watchers.next = &tracker;
}

void enable_security(dds_qos_t* qos) {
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
