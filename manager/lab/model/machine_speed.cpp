#include "manager/lab/model/machine_speed.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>
#include <string>

#include "common/file.hpp"

namespace discobench {
namespace {

constexpr double reference_s = 0.00038;

double thread_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

/// As discovery does, it passes datagrams through the kernel, and keeps them by their names.
double time_fixed_work() {
  constexpr unsigned datagrams = 200;
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends.data()), "make a pair of sockets");
  const Descriptor one(ends[0]);
  const Descriptor other(ends[1]);
  const double began_s = thread_seconds();
  std::map<std::string, std::string> kept;
  for (unsigned number = 0; number < datagrams; ++number) {
    std::string datagram(500, 'x');
    send(one.get(), datagram.data(), datagram.size(), 0);
    recv(other.get(), datagram.data(), datagram.size(), 0);
    kept.emplace("a topic of the number " + std::to_string(number * 2654435761U), std::move(datagram));
  }
  return thread_seconds() - began_s;
}

}  // namespace

void MachineSpeed::attend() {
  constexpr std::chrono::milliseconds period{100};
  if (Clock::now() - timed_ >= period) {
    seconds_.push_back(time_fixed_work());
    timed_ = Clock::now();
  }
}

double MachineSpeed::read() {
  const auto middle = seconds_.begin() + (std::ssize(seconds_) / 2);
  std::ranges::nth_element(seconds_, middle);
  return reference_s / *middle;
}

}  // namespace discobench
