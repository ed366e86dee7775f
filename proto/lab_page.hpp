// The memory that the local lab shares with the manager, the agents and the participants of one run: its
// lockstep clock, and what its links hold of each socket's. docs/architecture.md says how they work together.
// It begins as zeroes, and nobody holds a lock in it, so any process may be killed or stopped at any time.
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace discobench::lab {

/// The clock's step while a host is busy, and the least by which its threads may work ahead of it.
inline constexpr std::int64_t slice_ns = 4'000'000;
inline constexpr std::int64_t never_ns = INT64_MAX;
/// It ends a wait, and interrupts a thread that computes. A program without the tap ignores it.
inline constexpr int clock_signal = SIGURG;

using Futex = std::atomic<std::uint32_t>;

inline void wait_on(const Futex& word, std::uint32_t seen, const timespec* patience = nullptr) {
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, patience, nullptr, 0);
}

inline void wake_all(Futex& word) {
  ++word;
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

/// What a thread does. One that waits says what, beside its deadline, can end that: each of these includes
/// those before it. The keeper looks only at threads that may have been woken.
enum class Doing : std::uint8_t {
  running,
  parked,  // It has used its share of the slice
  awaiting_time,
  awaiting_process,  // Another thread of its own
  awaiting_traffic,  // Or a datagram
  awaiting_host,     // Or anything on its host
};

/// CPU time as the instant until which it keeps something busy.
inline void occupy(std::atomic<std::int64_t>& busy_until_ns, std::int64_t now_ns, std::int64_t for_ns) {
  for (std::int64_t was = busy_until_ns;
       !busy_until_ns.compare_exchange_weak(was, std::max(was, now_ns) + for_ns);) {
  }
}

struct alignas(64) Thread {
  std::atomic<pid_t> id;  // 0 while the place is free, and -1 while it is being filled in
  pid_t process;
  std::uint32_t host;
  bool is_charged;  // A participant's, and not one of discobench's own
  std::atomic<Doing> doing;
  std::atomic<std::int64_t> busy_until_ns;
  std::atomic<std::int64_t> cpu_charged_ns;
  /// What its timed wait is given, as an instant or as a span: far off, until the keeper makes it zero.
  timespec alarm;
};

/// What the links hold of the datagrams from one port, as the kernel charges them to a socket's buffer.
struct Account {
  std::atomic<std::uint32_t> queued;
  std::atomic<std::uint32_t> unseen;  // Sent since the lab's look of this number:
  std::atomic<std::uint32_t> look;
  std::atomic<std::uint32_t> wake_below;  // Of `queued`; 0 while nobody waits
  Futex freed;
};

/// Linux's `truesize`: a buffer from the next size of its allocator, and the bookkeeping.
constexpr std::uint32_t charge_for(std::size_t frame_bytes) {
  return (frame_bytes <= 239 ? 576 : frame_bytes <= 687 ? 1024 : 2048) + 256;
}

struct alignas(64) Host {
  double cores;
  double core_speed;
  cpu_set_t real_cores;  // On which its processes run
  std::atomic<std::int64_t> busy_until_ns;
  std::atomic<std::int64_t> used_ns;     // Of one modelled core
  Futex slices;                          // Its parked threads wait on it
  std::atomic<std::int64_t> horizon_ns;  // Its threads may work until they, or its cores, are busy until then
  std::atomic<std::uint32_t> parked;
  /// Real. A reading of a thread's CPU time lets the kernel preempt it before its tick, so those are rare.
  std::atomic<std::int64_t> charge_period_ns;
  std::atomic<bool> stirred;
  std::atomic<bool> got_traffic;
  std::uint32_t wired_network;    // Its robot's, whose frames the kernel carries at once; 0 without one
  std::atomic<bool> all_stirred;  // Its agent has ordered, signalled or ended something

  std::atomic<std::uint64_t> bytes_carried;
  std::atomic<std::int64_t> send_blocked_ns;
  std::array<Account, 65536> accounts;  // By UDP port
};

/// Instants are the clock's, which begins at CLOCK_MONOTONIC's.
struct Page {
  static constexpr std::uint32_t most_threads = 1U << 18U;
  static constexpr std::int64_t fired = -1;  // In place of a deadline

  bool has_clock;
  std::int64_t wall_offset_ns;
  std::atomic<bool> has_links;
  std::atomic<bool> is_metered;  // Otherwise the clock follows the real one, and nobody is parked
  std::atomic<std::int64_t> now_ns;

  // The clock waits for the manager: it stands at this instant, and while a message is on its way.
  alignas(64) std::atomic<std::int64_t> until_ns;
  std::atomic<std::int32_t> errands;
  std::atomic<std::uint64_t> keeper_rounds;
  std::atomic<bool> is_full;  // A thread found no place

  alignas(64) Futex stops;  // Counts each time that a thread has stopped. The keeper waits on it
  std::atomic<std::int32_t> running;
  std::atomic<bool> keeper_listens;
  std::atomic<bool> has_sent;

  alignas(64) Futex looks;  // The lab has seen all frames that were sent before its last
  std::atomic<bool> look_is_awaited;

  alignas(64) std::array<std::atomic<std::uint64_t>, 64> stirred_processes;  // A bit for each, by its id
  std::atomic<std::uint32_t> threads_used;
  std::atomic<std::int32_t> threads_freed;
  std::array<std::atomic<std::int64_t>, most_threads> deadlines_ns;  // 0 for none
  std::array<Thread, most_threads> threads;

  static constexpr std::size_t size_for(std::uint32_t hosts) { return sizeof(Page) + (hosts * sizeof(Host)); }
  Host& host(std::uint32_t place) { return reinterpret_cast<Host*>(this + 1)[place]; }
  std::atomic<std::int64_t>& deadline_of(const Thread& thread) {
    return deadlines_ns[&thread - threads.data()];
  }

  /// Null if there is no room.
  Thread* enrol(pid_t id, pid_t process, std::uint32_t on_host, bool is_charged) {
    const auto claim = [](Thread& one) {
      pid_t free = 0;
      return one.id == 0 && one.id.compare_exchange_strong(free, -1);
    };
    Thread* const used = threads.data() + std::min(threads_used.load(), most_threads);
    Thread* own = threads_freed > 0 ? std::find_if(threads.data(), used, claim) : used;
    if (own != used) {
      --threads_freed;
    } else {
      do {
        const std::uint32_t place = threads_used++;
        if (place >= most_threads) {
          is_full = true;
          return nullptr;
        }
        own = &threads[place];
      } while (!claim(*own));
    }
    own->process = process;
    own->host = on_host;
    own->is_charged = is_charged;
    own->doing = Doing::awaiting_host;
    own->busy_until_ns = own->cpu_charged_ns = deadline_of(*own) = 0;
    own->id = id;
    return own;
  }

  /// Whatever it woke while it ran is among these.
  void stir(const Thread& thread) {
    const auto bit = static_cast<std::uint32_t>(thread.process);
    stirred_processes[bit / 64 % stirred_processes.size()] |= std::uint64_t{1} << (bit % 64);
    host(thread.host).stirred = true;
  }

  void go(Thread& thread) { running += thread.doing.exchange(Doing::running) != Doing::running ? 1 : 0; }

  void stop(Thread& thread, Doing doing) {
    stir(thread);
    ++stops;
    if (thread.doing.exchange(doing) != Doing::running || --running <= 0) {
      ring();
    }
  }

  void ring() {
    if (keeper_listens.exchange(false)) {
      wake_all(stops);
    }
  }

  /// For a wait that is given `thread.alarm`. False if that instant has come.
  bool set_alarm(Thread& thread, std::int64_t deadline_ns) {
    const bool is_ahead = deadline_ns > now_ns;
    thread.alarm = {is_ahead ? 4'000'000'000 : 0, 0};
    deadline_of(thread) = is_ahead && deadline_ns != never_ns ? deadline_ns : 0;
    return is_ahead;
  }
};

/// Null if it cannot be mapped. `size` is for munmap.
inline Page* map_page(const char* path, std::size_t& size) {
  const int fd = open(path, O_RDWR | O_CLOEXEC);
  struct stat status{};
  void* const memory = fd >= 0 && fstat(fd, &status) == 0
                           ? mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                           : MAP_FAILED;
  close(fd);
  size = status.st_size;
  return memory == MAP_FAILED ? nullptr : static_cast<Page*>(memory);
}

}  // namespace discobench::lab
