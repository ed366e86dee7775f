// The C library's waits for locks, threads and message queues.
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "tap/clock/waits.hpp"

using discobench::in_libc;
using discobench::wait_until;
using discobench::lab::Doing;

namespace {

/// For a call that goes on after a signal, and returns 0 or an error.
template <typename Call>
int acquire(const timespec* instant, Call call) {
  if (discobench::lockstep::page == nullptr) {
    return call(discobench::real_deadline(instant).get());
  }
  const discobench::lockstep::Wait wait(Doing::awaiting_host, discobench::lockstep_deadline_ns(instant));
  return call(wait.alarm());
}

template <typename Call>
int lock(pthread_mutex_t* mutex, const timespec* instant, Call call) {
  if (discobench::lockstep::page == nullptr) {
    return call(discobench::real_deadline(instant).get());
  }
  while (true) {
    if (const int result = pthread_mutex_trylock(mutex); result != EBUSY) {
      return result;
    }
    discobench::lockstep::Wait wait(Doing::awaiting_host, discobench::lockstep_deadline_ns(instant));
    if (const int result = call(wait.alarm()); !wait.end(result == 0 ? mutex : nullptr)) {
      return result;
    }
  }
}

template <typename Call>
int await_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* instant, Call call) {
  if (discobench::lockstep::page == nullptr) {
    return call(discobench::real_deadline(instant).get());
  }
  const bool is_shared = (condition->__data.__wrefs & 1U) != 0;  // Between processes
  discobench::lockstep::Wait wait(is_shared ? Doing::awaiting_host : Doing::awaiting_process,
                                  discobench::lockstep_deadline_ns(instant));
  const int result = call(wait.alarm());
  if (wait.end(result == 0 || result == ETIMEDOUT ? mutex : nullptr)) {
    pthread_mutex_lock(mutex);
  }
  return result;
}

}  // namespace

extern "C" {

int pthread_cond_wait(pthread_cond_t* cond, pthread_mutex_t* mutex) {
  return await_condition(cond, mutex, nullptr, [&](const timespec* /*never*/) {
    return in_libc<"pthread_cond_wait">(pthread_cond_wait)(cond, mutex);
  });
}

int pthread_cond_timedwait(pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* abstime) {
  return await_condition(cond, mutex, abstime, [&](const timespec* time) {
    return in_libc<"pthread_cond_timedwait">(pthread_cond_timedwait)(cond, mutex, time);
  });
}

int pthread_cond_clockwait(pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock_id,
                           const timespec* abstime) {
  return await_condition(cond, mutex, abstime, [&](const timespec* time) {
    return in_libc<"pthread_cond_clockwait">(pthread_cond_clockwait)(cond, mutex, clock_id, time);
  });
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  auto* const real = in_libc<"pthread_mutex_lock">(pthread_mutex_lock);
  return discobench::lockstep::page == nullptr
             ? real(mutex)
             : lock(mutex, nullptr, [&](const timespec* /*never*/) { return real(mutex); });
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* abstime) noexcept {
  return lock(mutex, abstime, [&](const timespec* time) {
    return in_libc<"pthread_mutex_timedlock">(pthread_mutex_timedlock)(mutex, time);
  });
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clockid, const timespec* abstime) noexcept {
  return lock(mutex, abstime, [&](const timespec* time) {
    return in_libc<"pthread_mutex_clocklock">(pthread_mutex_clocklock)(mutex, clockid, time);
  });
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* rwlock, const timespec* abstime) noexcept {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_rwlock_timedrdlock">(pthread_rwlock_timedrdlock)(rwlock, time);
  });
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* rwlock, const timespec* abstime) noexcept {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_rwlock_timedwrlock">(pthread_rwlock_timedwrlock)(rwlock, time);
  });
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* rwlock, clockid_t clockid,
                               const timespec* abstime) noexcept {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_rwlock_clockrdlock">(pthread_rwlock_clockrdlock)(rwlock, clockid, time);
  });
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* rwlock, clockid_t clockid,
                               const timespec* abstime) noexcept {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_rwlock_clockwrlock">(pthread_rwlock_clockwrlock)(rwlock, clockid, time);
  });
}

int pthread_timedjoin_np(pthread_t th, void** thread_return, const timespec* abstime) {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_timedjoin_np">(pthread_timedjoin_np)(th, thread_return, time);
  });
}

int pthread_clockjoin_np(pthread_t th, void** thread_return, clockid_t clockid, const timespec* abstime) {
  return acquire(abstime, [&](const timespec* time) {
    return in_libc<"pthread_clockjoin_np">(pthread_clockjoin_np)(th, thread_return, clockid, time);
  });
}

int sem_wait(sem_t* sem) {
  return discobench::lockstep::page != nullptr && sem_trywait(sem) == 0
             ? 0
             : wait_until(Doing::awaiting_host, nullptr,
                          [&](const timespec* /*never*/) { return in_libc<"sem_wait">(sem_wait)(sem); });
}

int sem_timedwait(sem_t* sem, const timespec* abstime) {
  return wait_until(Doing::awaiting_host, abstime,
                    [&](const timespec* time) { return in_libc<"sem_timedwait">(sem_timedwait)(sem, time); });
}

int sem_clockwait(sem_t* sem, clockid_t clock, const timespec* abstime) {
  return wait_until(Doing::awaiting_host, abstime, [&](const timespec* time) {
    return in_libc<"sem_clockwait">(sem_clockwait)(sem, clock, time);
  });
}

int cnd_timedwait(cnd_t* cond, mtx_t* mutex, const timespec* time_point) {
  return acquire(time_point, [&](const timespec* time) {
    return in_libc<"cnd_timedwait">(cnd_timedwait)(cond, mutex, time);
  });
}

int mtx_timedlock(mtx_t* mutex, const timespec* time_point) {
  return acquire(time_point,
                 [&](const timespec* time) { return in_libc<"mtx_timedlock">(mtx_timedlock)(mutex, time); });
}

int mq_timedsend(mqd_t mqdes, const char* msg_ptr, size_t msg_len, unsigned msg_prio,
                 const timespec* abs_timeout) {
  return wait_until(Doing::awaiting_host, abs_timeout, [&](const timespec* time) {
    return in_libc<"mq_timedsend">(mq_timedsend)(mqdes, msg_ptr, msg_len, msg_prio, time);
  });
}

ssize_t mq_timedreceive(mqd_t mqdes, char* msg_ptr, size_t msg_len, unsigned* msg_prio,
                        const timespec* abs_timeout) {
  return wait_until(Doing::awaiting_host, abs_timeout, [&](const timespec* time) {
    return in_libc<"mq_timedreceive">(mq_timedreceive)(mqdes, msg_ptr, msg_len, msg_prio, time);
  });
}

}  // extern "C"
