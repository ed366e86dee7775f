// Uses each clock and timed wait of the C library, each in a process of its own. Prints a line for each: its
// name, and the real seconds that one second of it took. With an argument, those of its own clock.
#define _GNU_SOURCE
#include <aio.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define WAIT_MS 300
#define WAIT_S (WAIT_MS / 1e3)

int __poll_chk(struct pollfd*, nfds_t, int, size_t);
int __ppoll_chk(struct pollfd*, nfds_t, const struct timespec*, const sigset_t*, size_t);

static int (*real_gettime)(clockid_t, struct timespec*);
static struct timespec span = {0, WAIT_MS * 1000000};
static struct timeval span_us = {0, WAIT_MS * 1000};
static struct timespec instant;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t mtx;
static sem_t taken;

static double seconds(struct timespec time) {
  return time.tv_sec + time.tv_nsec / 1e9;
}
static double seconds_us(struct timeval time) {
  return time.tv_sec + time.tv_usec / 1e6;
}
static double real_now(void) {
  return real_gettime(CLOCK_MONOTONIC, &instant), seconds(instant);
}
static double now(clockid_t clock) {
  return clock_gettime(clock, &instant), seconds(instant);
}
static void ignore(int signal) {}

static struct timespec* deadline(clockid_t clock) {
  clock_gettime(clock, &instant);
  instant.tv_sec += (instant.tv_nsec + span.tv_nsec) / 1000000000;
  instant.tv_nsec = (instant.tv_nsec + span.tv_nsec) % 1000000000;
  return &instant;
}

static void* hold_locks(void* unused) {
  pthread_mutex_lock(&mutex), pthread_rwlock_wrlock(&rwlock), mtx_lock(&mtx), sem_post(&taken);
  for (;;) {
    pause();
  }
}

static pthread_t holder(void) {
  pthread_t thread;
  mtx_init(&mtx, mtx_timed), sem_init(&taken, 0, 0);
  pthread_create(&thread, NULL, hold_locks, NULL), sem_wait(&taken);
  return thread;
}

static mqd_t queue(int messages) {
  char name[32];
  sprintf(name, "/discobench-test-%d", getpid());
  const mqd_t made =
      mq_open(name, O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 8});
  mq_unlink(name);
  if (messages) {
    mq_send(made, "", 1, 0);
  }
  return made;
}

#define CASE(name, ...)                                      \
  if (fork() == 0) {                                         \
    double own = WAIT_S, began = real_now();                 \
    __VA_ARGS__;                                             \
    dprintf(1, "%s %f\n", name, (real_now() - began) / own); \
    _exit(0);                                                \
  }
#define WAIT(call, ...) CASE(#call, call(__VA_ARGS__))
#define HELD(call, ...) CASE(#call, holder(); call(__VA_ARGS__))
// Over a sleep of several of the coarsest clock's ticks.
#define CLOCK(name, reading) CASE(name, own = -(double)(reading); sleep(1); own += (reading))
#define GETTIME(clock) CLOCK(#clock, now(clock))
// What is left of a timer is a clock that runs backwards.
#define COUNTDOWN(name, set, left) CASE(name, set; own = (left); sleep(1); own -= (left))

int main(int count, char** words) {
  real_gettime = count > 1 ? clock_gettime : dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
  signal(SIGALRM, ignore);
  const clockid_t wall = CLOCK_REALTIME, steady = CLOCK_MONOTONIC;
  struct timespec ts;
  struct timeval tv;
  struct timeb tb;
  struct itimerspec once = {{0}, span}, minute = {{0}, {60}}, left;
  struct itimerval left_us;
  struct epoll_event event;
  pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
  cnd_t cnd;
  sigset_t none;
  sigemptyset(&none);
  timer_t timer;
  char bytes[8];
  int fd, ends[2], word = 0;

  GETTIME(CLOCK_REALTIME);
  GETTIME(CLOCK_REALTIME_COARSE);
  GETTIME(CLOCK_TAI);
  GETTIME(CLOCK_BOOTTIME);
  GETTIME(CLOCK_MONOTONIC);
  GETTIME(CLOCK_MONOTONIC_COARSE);
  GETTIME(CLOCK_MONOTONIC_RAW);
  CLOCK("SYS_clock_gettime", (syscall(SYS_clock_gettime, steady, &ts), seconds(ts)));
  CLOCK("gettimeofday", (gettimeofday(&tv, NULL), seconds_us(tv)));
  CLOCK("timespec_get", (timespec_get(&ts, TIME_UTC), seconds(ts)));
  CLOCK("ftime", (ftime(&tb), tb.time + tb.millitm / 1e3));
  CLOCK("times", times(&(struct tms){0}) / (double)sysconf(_SC_CLK_TCK));
  CASE("time", time_t first = time(NULL); own = first + 2 - now(wall);
       while (time(NULL) < first + 2) usleep(1000));

  CASE("sleep", own = 1; sleep(1));
  WAIT(usleep, WAIT_MS * 1000);
  WAIT(nanosleep, &span, NULL);
  WAIT(thrd_sleep, &span, NULL);
  WAIT(clock_nanosleep, steady, 0, &span, NULL);
  CASE("clock_nanosleep/boot",
       clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, deadline(CLOCK_BOOTTIME), NULL));
  CASE("clock_nanosleep/tai", clock_nanosleep(CLOCK_TAI, TIMER_ABSTIME, deadline(CLOCK_TAI), NULL));
  WAIT(poll, NULL, 0, WAIT_MS);
  WAIT(__poll_chk, NULL, 0, WAIT_MS, 0);
  WAIT(ppoll, NULL, 0, &span, NULL);
  WAIT(__ppoll_chk, NULL, 0, &span, NULL, 0);
  WAIT(select, 0, NULL, NULL, NULL, &span_us);
  WAIT(pselect, 0, NULL, NULL, NULL, &span, NULL);
  WAIT(epoll_wait, epoll_create(1), &event, 1, WAIT_MS);
  WAIT(epoll_pwait, epoll_create(1), &event, 1, WAIT_MS, NULL);
  WAIT(epoll_pwait2, epoll_create(1), &event, 1, &span, NULL);
  WAIT(sigtimedwait, &none, NULL, &span);
  WAIT(mq_timedreceive, queue(0), bytes, sizeof bytes, NULL, deadline(wall));
  WAIT(mq_timedsend, queue(1), "", 1, 0, deadline(wall));
  CASE("semtimedop", fd = semget(IPC_PRIVATE, 1, 0600); semtimedop(fd, &(struct sembuf){0, -1}, 1, &span);
       semctl(fd, 0, IPC_RMID));
  CASE("aio_suspend", pipe(ends);
       struct aiocb job = {.aio_fildes = ends[0], .aio_buf = bytes, .aio_nbytes = 1}; aio_read(&job);
       aio_suspend((const struct aiocb*[]){&job}, 1, &span));
  CASE("aio_suspend64", pipe(ends);
       struct aiocb64 job = {.aio_fildes = ends[0], .aio_buf = bytes, .aio_nbytes = 1}; aio_read64(&job);
       aio_suspend64((const struct aiocb64*[]){&job}, 1, &span));
  // The look-up waits for ever for its configuration, which is an empty pipe.
  CASE("gai_suspend", pipe(ends); dup2(ends[0], 9); setenv("RESOLV_HOST_CONF", "/proc/self/fd/9", 1);
       struct gaicb job = {"localhost"}; getaddrinfo_a(GAI_NOWAIT, (struct gaicb*[]){&job}, 1, NULL);
       gai_suspend((const struct gaicb*[]){&job}, 1, &span));
  CASE("SO_RCVTIMEO", socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
       setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &span_us, sizeof span_us); recv(ends[0], bytes, 1, 0);
       getsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &tv, &(socklen_t){sizeof tv}); own = seconds_us(tv));
  CASE("FUTEX_WAIT", syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span));
  CASE("FUTEX_WAIT_BITSET", syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, deadline(steady), NULL, ~0));

  CASE("pthread_cond_timedwait", pthread_mutex_lock(&mutex);
       pthread_cond_timedwait(&cond, &mutex, deadline(wall)));
  CASE("pthread_cond_clockwait", pthread_mutex_lock(&mutex);
       pthread_cond_clockwait(&cond, &mutex, steady, deadline(steady)));
  CASE("cnd_timedwait", cnd_init(&cnd); mtx_init(&mtx, mtx_timed); mtx_lock(&mtx);
       cnd_timedwait(&cnd, &mtx, deadline(wall)));
  HELD(pthread_mutex_timedlock, &mutex, deadline(wall));
  HELD(pthread_mutex_clocklock, &mutex, steady, deadline(steady));
  HELD(pthread_rwlock_timedrdlock, &rwlock, deadline(wall));
  HELD(pthread_rwlock_timedwrlock, &rwlock, deadline(wall));
  HELD(pthread_rwlock_clockrdlock, &rwlock, steady, deadline(steady));
  HELD(pthread_rwlock_clockwrlock, &rwlock, steady, deadline(steady));
  HELD(mtx_timedlock, &mtx, deadline(wall));
  HELD(sem_timedwait, &taken, deadline(wall));
  HELD(sem_clockwait, &taken, steady, deadline(steady));
  WAIT(pthread_timedjoin_np, holder(), NULL, deadline(wall));
  WAIT(pthread_clockjoin_np, holder(), NULL, steady, deadline(steady));

  CASE("alarm", own = 1; alarm(1); pause());
  CASE("ualarm", ualarm(WAIT_MS * 1000, 0); pause());
  CASE("setitimer", setitimer(ITIMER_REAL, &(struct itimerval){{0}, span_us}, NULL); pause());
  CASE("timer_settime", timer_create(steady, NULL, &timer); timer_settime(timer, 0, &once, NULL); pause());
  CASE("timerfd_settime", once.it_value = *deadline(steady); fd = timerfd_create(steady, 0);
       timerfd_settime(fd, TFD_TIMER_ABSTIME, &once, NULL); read(fd, bytes, 8));
  COUNTDOWN("getitimer", alarm(60), (getitimer(ITIMER_REAL, &left_us), seconds_us(left_us.it_value)));
  COUNTDOWN("timer_gettime", timer_create(steady, NULL, &timer);
            timer_settime(timer, 0, &minute, NULL), (timer_gettime(timer, &left), seconds(left.it_value)));
  COUNTDOWN("timerfd_gettime", fd = timerfd_create(steady, 0);
            timerfd_settime(fd, 0, &minute, NULL), (timerfd_gettime(fd, &left), seconds(left.it_value)));

  int status, failed = 0;
  while (wait(&status) > 0) {
    failed |= status;
  }
  return failed != 0;
}
