// Cyclone DDS tells an application nothing of its handshakes. So the library is given this program
// as its authentication plugin, which hands it the real one and watches the handshakes' outcomes.
// The plugin is in C because the library's plugin headers do not compile as C++.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

#ifdef __cplusplus
extern "C" {
#endif

// The file of the real one.
const char* discobench_authentication_library(void);

// What the plugin reports, from the library's threads.
void discobench_identity_made(int64_t identity);
void discobench_handshake_begun(int64_t handshake, int64_t own_identity);
void discobench_handshake_succeeded(int64_t handshake);
void discobench_handshake_failed(int64_t handshake);

#ifdef __cplusplus
}
#endif
