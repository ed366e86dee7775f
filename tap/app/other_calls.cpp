// The socket calls that neither DDS vendor has, in terms of those that the tap has taken over.
#include <sys/socket.h>

extern "C" {

int sendmmsg(int fd, mmsghdr* vmessages, unsigned vlen, int flags) {
  int sent = 0;
  for (; static_cast<unsigned>(sent) < vlen; ++sent) {
    const ssize_t size = sendmsg(fd, &vmessages[sent].msg_hdr, flags);
    if (size < 0) {
      return sent > 0 ? sent : -1;
    }
    vmessages[sent].msg_len = static_cast<unsigned>(size);
  }
  return sent;
}

// One at a time, as the kernel too may give them.
int recvmmsg(int fd, mmsghdr* vmessages, unsigned vlen, int flags, timespec* /*tmo*/) {
  if (vlen == 0) {
    return 0;
  }
  const ssize_t size = recvmsg(fd, &vmessages->msg_hdr, flags & ~MSG_WAITFORONE);
  vmessages->msg_len = static_cast<unsigned>(size);
  return size < 0 ? -1 : 1;
}

// What _FORTIFY_SOURCE makes of two of them.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
ssize_t __recv_chk(int fd, void* buf, size_t n, size_t /*buflen*/, int flags) {
  return recv(fd, buf, n, flags);
}

ssize_t __recvfrom_chk(int fd, void* buf, size_t n, size_t /*buflen*/, int flags, sockaddr* addr,
                       socklen_t* addr_len) {
  return recvfrom(fd, buf, n, flags, addr, addr_len);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

}  // extern "C"
