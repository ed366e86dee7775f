// Cyclone DDS hands its TLS sockets to OpenSSL, which uses them as files. The program exports these calls, so
// that the tap counts the records.
#include <unistd.h>

#include "tap/clock/slowdown.hpp"
#include "tap/tap.hpp"

extern "C" {

ssize_t write(int fd, const void* buf, size_t n) {
  discobench::Tap* tap = discobench::Tap::of_stream(fd);
  return discobench::sent_on(tap, discobench::in_libc<"write">(write)(fd, buf, n));
}

ssize_t read(int fd, void* buf, size_t nbytes) {
  discobench::Tap* tap = discobench::Tap::of_stream(fd);
  return discobench::received_on(tap, discobench::in_libc<"read">(read)(fd, buf, nbytes));
}

}  // extern "C"
