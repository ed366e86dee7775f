// On modelled links, a datagram is charged to its socket's buffer until its link has sent it, as the kernel
// would on a real one. So a sender waits for a slow link.
#pragma once

#include <sys/socket.h>

#include <cstdint>

#include "proto/lab_page.hpp"

namespace discobench {

/// Call it before there are threads.
void charge_sends_to(lab::Page& page, std::uint32_t host, const char* own_address, const char* wired_address);

/// Before a message is sent. False, with EAGAIN, if the buffer is full and the socket will wait no longer.
bool await_room(int fd, const msghdr& message, int flags);

}  // namespace discobench
