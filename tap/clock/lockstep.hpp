// A process's part in the lockstep clock: its threads charge their CPU time to their host, park once they are
// a slice ahead, and leave their deadlines with the keeper. docs/model.md has the model.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

#include "proto/lab_page.hpp"

namespace discobench::lockstep {

using lab::Doing;

/// Null unless the process is on that clock.
inline lab::Page* page = nullptr;

/// Call it before there are threads. False if this C library's waits cannot be ended as the keeper ends them.
bool join(lab::Page& lab_page, std::uint32_t host, bool is_charged);

/// The instant up to which the host's cores have worked, which is ahead of the keeper's during a turn.
std::int64_t now_ns();

/// Charges the calling thread, and parks it if it is a slice ahead.
void keep_pace();

/// After a send, which may have woken its receiver.
void note_sent();

/// One call of this thread's that blocks. `by` says what else but the deadline may end it.
class Wait {
 public:
  Wait(Doing by, std::int64_t deadline_ns);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() { end(); }

  /// For the call's timeout, be that an instant or a span. Null without a deadline.
  [[nodiscard]] const timespec* alarm() const { return alarm_; }
  /// Whether the clock's signal has come since this was made.
  [[nodiscard]] static bool was_signalled();
  /// A thread that parked with a mutex that it has just won would hold all others up. So it lets go of `won`
  /// first, and then this gives true.
  bool end(pthread_mutex_t* won = nullptr);

 private:
  const timespec* alarm_ = nullptr;
  lab::Thread* waiting_ = nullptr;
};

/// For a call that takes the alarm, and that a signal makes fail with EINTR. The program sees nothing of the
/// clock's.
template <typename Call>
auto wait(Doing by, std::int64_t deadline_ns, Call call) {
  while (true) {
    const Wait wait(by, deadline_ns);
    const auto result = call(wait.alarm());
    if (result >= 0 || errno != EINTR || !Wait::was_signalled()) {
      return result;
    }
  }
}

/// The mask without the clock's signal, which no thread may block.
inline const sigset_t* sparing_signal(const sigset_t* mask, sigset_t&& room = {}) {
  if (page == nullptr || mask == nullptr) {
    return mask;
  }
  room = *mask;
  sigdelset(&room, lab::clock_signal);
  return &room;
}

}  // namespace discobench::lockstep
