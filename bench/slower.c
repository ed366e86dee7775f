// Preloaded, it makes a DDS library slower: before each datagram that a thread sends, it spends
// SLOWER_PERCENT of the CPU time that it has used since its last one. Where the CPU bounds discovery, that
// takes as much longer.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long thread_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1000000000) + now.tv_nsec;
}

ssize_t sendmsg(int fd, const struct msghdr* message, int flags) {
  static _Thread_local long last_ns = 0;
  const long now_ns = thread_ns();
  const long until_ns = now_ns + ((last_ns == 0 ? 0 : now_ns - last_ns) * SLOWER_PERCENT / 100);
  while ((last_ns = thread_ns()) < until_ns) {
  }
  return syscall(SYS_sendmsg, fd, message, flags);
}
