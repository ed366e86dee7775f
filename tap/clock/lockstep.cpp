#include "tap/clock/lockstep.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "tap/clock/slowdown.hpp"

namespace discobench::lockstep {
namespace {

/// Of a thread's CPU time. One that calls nothing is interrupted so often.
constexpr timespec tick{0, 2'000'000};
constexpr timespec no_time{};

std::uint32_t own_host = 0;
bool charges = false;
pthread_key_t thread_end;

struct OwnThread {
  lab::Thread* place;
  std::int64_t charged_at_ns;  // Real
  int timer;
  // The signal's handler reads these.
  volatile bool in_here;
  volatile bool waits;
  volatile bool signalled;
  bool has_ended;
};
[[gnu::tls_model("initial-exec")]] thread_local constinit OwnThread own{};

/// Meanwhile no call is taken over, the signal does nothing, and the program's errno is kept.
class InHere {
 public:
  InHere() { own.in_here = true; }
  InHere(const InHere&) = delete;
  InHere& operator=(const InHere&) = delete;
  ~InHere() {
    errno = number_;
    own.in_here = false;
  }

 private:
  int number_ = errno;
};

void mask_signal(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, lab::clock_signal);
  in_libc<"pthread_sigmask">(pthread_sigmask)(how, &signals, nullptr);
}

/// A thread joins at its first call, or when the keeper has found it and signals it.
lab::Thread* own_place() {
  if (own.place != nullptr || own.has_ended) {
    return own.place;
  }
  own.place = page->enrol(gettid(), getpid(), own_host, charges);
  own.has_ended = own.place == nullptr;
  pthread_setspecific(thread_end, own.place);
  mask_signal(SIG_UNBLOCK);
  sigevent event{.sigev_signo = lab::clock_signal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  const itimerspec period{tick, tick};
  own.timer = -1;
  if (charges && syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &own.timer) == 0) {
    syscall(SYS_timer_settime, own.timer, 0, &period, nullptr);
  }
  return own.place;
}

// The child of a vfork has its parent's place, and less CPU time.
std::int64_t take_cpu_ns(lab::Thread& thread) {
  const std::int64_t used_ns =
      std::max<std::int64_t>(0, machine_ns(CLOCK_THREAD_CPUTIME_ID) - thread.cpu_charged_ns);
  thread.cpu_charged_ns += used_ns;
  own.charged_at_ns = machine_ns(CLOCK_MONOTONIC);
  return used_ns;
}

void charge(lab::Thread& thread) {
  if (const std::int64_t used_ns = charges ? take_cpu_ns(thread) : 0; used_ns > 0 && page->is_metered) {
    lab::Host& host = page->host(own_host);
    const double modelled_ns = static_cast<double>(used_ns) / host.core_speed;
    lab::occupy(thread.busy_until_ns, page->now_ns, static_cast<std::int64_t>(modelled_ns));
    lab::occupy(host.busy_until_ns, page->now_ns, static_cast<std::int64_t>(modelled_ns / host.cores));
    host.used_ns += static_cast<std::int64_t>(modelled_ns);
  }
}

bool is_ahead(const lab::Thread& thread) {
  return charges && page->is_metered &&
         std::max<std::int64_t>(thread.busy_until_ns, page->host(own_host).busy_until_ns) >=
             page->host(own_host).horizon_ns;
}

// The keeper wakes all of a host's at once, and the kernel puts them in order.
void park(lab::Thread& thread) {
  lab::Host& host = page->host(own_host);
  for (std::uint32_t slice = host.slices; is_ahead(thread); slice = host.slices) {
    ++host.parked;
    page->stop(thread, Doing::parked);
    lab::wait_on(host.slices, slice);
  }
  page->go(thread);
  take_cpu_ns(thread);  // Parking is no work of the program's
}

void on_signal(int /*number*/) {
  own.signalled = true;
  keep_pace();
}

// It stays `running`, since its end may wake others. The keeper frees its place.
void on_thread_end(void* /*place*/) {
  const InHere here;
  charge(*own.place);
  syscall(SYS_timer_delete, own.timer);
  page->go(*std::exchange(own.place, nullptr));
  own.has_ended = true;
}

/// The keeper ends a wait by changing its time and signalling, after which the C library must read that
/// again.
bool reads_deadline_again() {
  constexpr std::int64_t patience_s = 5;
  static timespec deadline;
  const std::int64_t began_ns = machine_ns(CLOCK_REALTIME);
  deadline = {(began_ns / 1'000'000'000) + patience_s, 0};
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { deadline = {}; };
  sigaction(lab::clock_signal, &action, nullptr);
  mask_signal(SIG_UNBLOCK);
  sigevent event{.sigev_signo = lab::clock_signal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  const itimerspec soon{{0, 100'000}, {0, 100'000}};
  int timer = -1;
  syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
  syscall(SYS_timer_settime, timer, 0, &soon, nullptr);
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  in_libc<"pthread_cond_timedwait">(pthread_cond_timedwait)(&never, &mutex, &deadline);
  pthread_mutex_unlock(&mutex);
  syscall(SYS_timer_delete, timer);
  return machine_ns(CLOCK_REALTIME) / 1'000'000'000 < (began_ns / 1'000'000'000) + patience_s;
}

}  // namespace

bool join(lab::Page& lab_page, std::uint32_t host, bool is_charged) {
  // What starts later has the same C library, and would pay for the trial.
  if (!lab_page.is_metered && !reads_deadline_again()) {
    return false;
  }
  sched_setaffinity(0, sizeof(cpu_set_t), &lab_page.host(host).real_cores);
  own_host = host;
  charges = is_charged;
  pthread_key_create(&thread_end, on_thread_end);
  pthread_atfork(nullptr, nullptr, [] {
    own = {};
    pthread_setspecific(thread_end, nullptr);
  });
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(lab::clock_signal, &action, nullptr);
  page = &lab_page;
  keep_pace();
  return true;
}

std::int64_t now_ns() {
  const lab::Host& host = page->host(own_host);
  return std::max<std::int64_t>(page->now_ns, std::min(host.busy_until_ns.load(), host.horizon_ns.load()));
}

void keep_pace() {
  if (page == nullptr || own.in_here || own.waits ||
      (own.place != nullptr && own.place->doing == Doing::running &&
       machine_ns(CLOCK_MONOTONIC) - own.charged_at_ns < page->host(own_host).charge_period_ns)) {
    return;
  }
  const InHere here;
  if (lab::Thread* const thread = own_place()) {
    page->go(*thread);
    charge(*thread);
    if (is_ahead(*thread)) {
      park(*thread);
    }
  }
}

// What crosses a link, the keeper delivers itself.
void note_sent() {
  if (page != nullptr) {
    if (std::atomic<bool>& flag = page->has_links ? page->host(own_host).got_traffic : page->has_sent;
        !flag) {
      flag = true;
    }
  }
}

// A thread without a place cannot be woken by the keeper, so its time is up at once.
Wait::Wait(Doing by, std::int64_t deadline_ns) : alarm_(deadline_ns == lab::never_ns ? nullptr : &no_time) {
  own.signalled = false;
  if (own.in_here) {
    return;
  }
  const InHere here;
  lab::Thread* const thread = own_place();
  if (thread == nullptr) {
    return;
  }
  waiting_ = thread;
  own.waits = true;
  charge(*thread);
  if (page->set_alarm(*thread, deadline_ns > now_ns() ? deadline_ns : 0)) {
    alarm_ = alarm_ != nullptr ? &thread->alarm : nullptr;
    page->stop(*thread, by);
  }
}

bool Wait::was_signalled() {
  return own.signalled;
}

bool Wait::end(pthread_mutex_t* won) {
  lab::Thread* const thread = std::exchange(waiting_, nullptr);
  if (thread == nullptr) {
    return false;
  }
  const InHere here;
  page->go(*thread);
  page->deadline_of(*thread) = 0;
  own.waits = false;
  own.charged_at_ns = machine_ns(CLOCK_MONOTONIC);
  if (!is_ahead(*thread)) {
    return false;
  }
  if (won != nullptr) {
    pthread_mutex_unlock(won);
  }
  charge(*thread);
  park(*thread);
  return won != nullptr;
}

}  // namespace discobench::lockstep

extern "C" {

int pthread_sigmask(int how, const sigset_t* newmask, sigset_t* oldmask) noexcept {
  return discobench::in_libc<"pthread_sigmask">(pthread_sigmask)(
      how, discobench::lockstep::sparing_signal(newmask), oldmask);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* oset) noexcept {
  return discobench::in_libc<"sigprocmask">(sigprocmask)(how, discobench::lockstep::sparing_signal(set),
                                                         oset);
}

}  // extern "C"
