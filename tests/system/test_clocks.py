"""What the tap does to the C library inside somebody's program."""

import subprocess

from harness import ROOT

ONCE = "participants: 2\napp: own\nrepetitions: 1\ntimeout: 120s\nquiet_time: 500ms\n"
LAB = ["--lab", "local:2", "--dashboard", "off"]
SLOWDOWN = 4

# As LTTng's does, which ROS 2 loads: it waits in its constructor for a thread that uses sockets and clocks.
LIBRARY = r"""
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>
int was_answered;
static void* first_uses(void* unused) {
  int ends[2];
  char bytes[2];
  struct msghdr message = {.msg_iov = (struct iovec[]){{bytes, 1}, {bytes + 1, 1}}, .msg_iovlen = 2};
  connect(socket(AF_UNIX, SOCK_STREAM, 0), &(struct sockaddr){AF_UNIX, "none"}, sizeof(struct sockaddr));
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  sendmsg(ends[0], &message, 0), poll(NULL, 0, 1), recvmsg(ends[1], &message, 0), usleep(1);
  return NULL;
}
__attribute__((constructor)) static void load(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, first_uses, NULL);
  was_answered = pthread_timedjoin_np(thread, NULL, &(struct timespec){time(NULL) + 30}) == 0;
}
"""

# As AddressSanitizer's does, before any library has loaded. dlsym frees the text of its last error.
ALLOCATOR = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
void __libc_free(void*);
static struct timespec early, late;
void free(void* block) { clock_gettime(CLOCK_MONOTONIC, &late), __libc_free(block); }
static void first(void) { dlsym(RTLD_DEFAULT, "absent"), clock_gettime(CLOCK_MONOTONIC, &early); }
__attribute__((section(".preinit_array"))) void (*hook)(void) = first;
int main(void) { free(NULL), printf("%ld\n", (long)(late.tv_sec - early.tv_sec)); }
"""


def output_as_app(bench, command, keys=""):
    """What a command prints with the tap inside."""
    script = bench.script("launch", f"((DISCOBENCH_INDEX)) || {command} >printed || exit\nexec ddsperf sub")
    bench.run(ONCE + keys, "--app", f"own={script}", *LAB)
    return (bench.path / "printed").read_text()


def test_every_clock_and_timed_wait_runs_at_the_slowed_pace(bench):
    source = ROOT / "tests/system/apps/clocks.c"
    subprocess.run(["gcc", "-w", source, "-o", bench.path / "clocks"], check=True, capture_output=True)

    def paces(printed):
        return {name: float(pace) for name, pace in map(str.split, printed.splitlines())}

    real = paces(subprocess.check_output([bench.path / "clocks"], text=True))
    slowed = paces(output_as_app(bench, "./clocks", f"slowdown: {SLOWDOWN}"))
    assert slowed.keys() == real.keys() and len(real) > 55
    # A wait may end late on a busy machine, but one that was slowed twice would take 16 times as long.
    for factor, measured in ((1, real), (SLOWDOWN, slowed)):
        assert {name: pace for name, pace in measured.items() if not 0.95 * factor < pace < factor + 6} == {}


def test_every_clock_and_timed_wait_is_on_the_lockstep_clock(bench):
    source = ROOT / "tests/system/apps/clocks.c"
    subprocess.run(["gcc", "-w", source, "-o", bench.path / "clocks"], check=True, capture_output=True)
    # One that stayed on the real clock would end too early on a clock so slow.
    printed = output_as_app(bench, "./clocks own", "host_cores: 64\nslowdown: 2")
    paces = {name: float(pace) for name, pace in map(str.split, printed.splitlines())}
    assert len(paces) > 55 and {name: pace for name, pace in paces.items() if not 0.95 < pace < 1.1} == {}


def test_a_library_that_waits_for_a_thread_while_it_loads_is_not_held_up(bench):
    source = bench.write("waiting.c", LIBRARY)
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", bench.path / "waiting.so"], check=True)
    load = "import ctypes; print(ctypes.c_int.in_dll(ctypes.CDLL('./waiting.so'), 'was_answered').value)"
    assert output_as_app(bench, f'python3 -I -c "{load}"') == "1\n"


def test_an_allocator_may_read_the_clock_before_the_tap_has_loaded(bench):
    source = bench.write("allocator.c", ALLOCATOR)
    subprocess.run(["gcc", "-fno-builtin", source, "-o", bench.path / "allocator"], check=True)
    assert 0 <= int(output_as_app(bench, "./allocator")) < 60
