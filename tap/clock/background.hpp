// A thread of the tap's own in somebody's program.
#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace discobench {

/// It runs to the end of the process, and gets none of the program's signals.
template <typename Work>
void start_in_background(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(work)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace discobench
