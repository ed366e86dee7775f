// The C library's waits until an instant: for locks, threads and message queues.
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "tap/clock/slowdown.hpp"

using discobench::in_libc;
using discobench::real_deadline;

extern "C" {

int pthread_cond_timedwait(pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* abstime) {
  return in_libc<"pthread_cond_timedwait">(pthread_cond_timedwait)(cond, mutex, real_deadline(abstime).get());
}

int pthread_cond_clockwait(pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock_id,
                           const timespec* abstime) {
  return in_libc<"pthread_cond_clockwait">(pthread_cond_clockwait)(cond, mutex, clock_id,
                                                                   real_deadline(abstime).get());
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* abstime) noexcept {
  return in_libc<"pthread_mutex_timedlock">(pthread_mutex_timedlock)(mutex, real_deadline(abstime).get());
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clockid, const timespec* abstime) noexcept {
  return in_libc<"pthread_mutex_clocklock">(pthread_mutex_clocklock)(mutex, clockid,
                                                                     real_deadline(abstime).get());
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* rwlock, const timespec* abstime) noexcept {
  return in_libc<"pthread_rwlock_timedrdlock">(pthread_rwlock_timedrdlock)(rwlock,
                                                                           real_deadline(abstime).get());
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* rwlock, const timespec* abstime) noexcept {
  return in_libc<"pthread_rwlock_timedwrlock">(pthread_rwlock_timedwrlock)(rwlock,
                                                                           real_deadline(abstime).get());
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* rwlock, clockid_t clockid,
                               const timespec* abstime) noexcept {
  return in_libc<"pthread_rwlock_clockrdlock">(pthread_rwlock_clockrdlock)(rwlock, clockid,
                                                                           real_deadline(abstime).get());
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* rwlock, clockid_t clockid,
                               const timespec* abstime) noexcept {
  return in_libc<"pthread_rwlock_clockwrlock">(pthread_rwlock_clockwrlock)(rwlock, clockid,
                                                                           real_deadline(abstime).get());
}

int pthread_timedjoin_np(pthread_t th, void** thread_return, const timespec* abstime) {
  return in_libc<"pthread_timedjoin_np">(pthread_timedjoin_np)(th, thread_return,
                                                               real_deadline(abstime).get());
}

int pthread_clockjoin_np(pthread_t th, void** thread_return, clockid_t clockid, const timespec* abstime) {
  return in_libc<"pthread_clockjoin_np">(pthread_clockjoin_np)(th, thread_return, clockid,
                                                               real_deadline(abstime).get());
}

int sem_timedwait(sem_t* sem, const timespec* abstime) {
  return in_libc<"sem_timedwait">(sem_timedwait)(sem, real_deadline(abstime).get());
}

int sem_clockwait(sem_t* sem, clockid_t clock, const timespec* abstime) {
  return in_libc<"sem_clockwait">(sem_clockwait)(sem, clock, real_deadline(abstime).get());
}

int cnd_timedwait(cnd_t* cond, mtx_t* mutex, const timespec* time_point) {
  return in_libc<"cnd_timedwait">(cnd_timedwait)(cond, mutex, real_deadline(time_point).get());
}

int mtx_timedlock(mtx_t* mutex, const timespec* time_point) {
  return in_libc<"mtx_timedlock">(mtx_timedlock)(mutex, real_deadline(time_point).get());
}

int mq_timedsend(mqd_t mqdes, const char* msg_ptr, size_t msg_len, unsigned msg_prio,
                 const timespec* abs_timeout) {
  return in_libc<"mq_timedsend">(mq_timedsend)(mqdes, msg_ptr, msg_len, msg_prio,
                                               real_deadline(abs_timeout).get());
}

ssize_t mq_timedreceive(mqd_t mqdes, char* msg_ptr, size_t msg_len, unsigned* msg_prio,
                        const timespec* abs_timeout) {
  return in_libc<"mq_timedreceive">(mq_timedreceive)(mqdes, msg_ptr, msg_len, msg_prio,
                                                     real_deadline(abs_timeout).get());
}

}  // extern "C"
