// Lets the tap load beside any C library from 2.31 on, which is Debian 11's. It defines, for the tap and its
// own copy of the C++ runtime alone, each name that would otherwise ask for a later one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>

#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#define JUMP_TO(name) "jmp " name "@PLT"
#define STAT_LAYOUT 1
#elif defined(__aarch64__)
#define FIRST_VERSION "GLIBC_2.17"
#define JUMP_TO(name) "b " name
#define STAT_LAYOUT 0
#endif

#if defined(FIRST_VERSION) && __GLIBC_PREREQ(2, 35)
#define OWN __attribute__((visibility("hidden")))
#define FORWARD(name, old)                                                         \
  __asm__(".symver first_" #name "," #old "@" FIRST_VERSION                        \
          "\n.pushsection .text\n.p2align 2\n"                                     \
          ".globl " #name "\n.hidden " #name "\n.type " #name ",%function\n" #name \
          ": " JUMP_TO("first_" #name) "\n.popsection")
// These are the same functions under a new version, since they moved from libdl and libpthread.
#define MOVED(name) FORWARD(name, name)

MOVED(dladdr);
MOVED(dlsym);
MOVED(dlvsym);
MOVED(pthread_create);
MOVED(pthread_detach);
MOVED(pthread_getspecific);
MOVED(pthread_key_create);
MOVED(__pthread_key_create);
MOVED(pthread_mutex_trylock);
MOVED(pthread_once);
MOVED(pthread_setspecific);
MOVED(sem_trywait);
FORWARD(__isoc23_strtol, strtol);
FORWARD(__isoc23_strtoul, strtoul);
FORWARD(fstat_of_layout, __fxstat);

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-inconsistent-declaration-parameter-name)
OWN char __libc_single_threaded = 0;

struct stat;
OWN int fstat_of_layout(int layout, int fd, struct stat* facts);

OWN int fstat(int fd, struct stat* facts) {
  return fstat_of_layout(STAT_LAYOUT, fd, facts);
}

struct Search {
  ElfW(Addr) address;
  ElfW(Addr) frames;
};

static int look_in(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  struct Search* search = data;
  int holds = 0;
  search->frames = 0;
  for (const ElfW(Phdr)* part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; ++part) {
    const ElfW(Addr) start = object->dlpi_addr + part->p_vaddr;
    holds |= part->p_type == PT_LOAD && search->address - start < part->p_memsz;
    search->frames = part->p_type == PT_GNU_EH_FRAME ? start : search->frames;
  }
  return holds;
}

// As much of it as the unwinder uses, when a thread is cancelled inside the tap.
int _dl_find_object(void* address, struct dl_find_object* found) {
  struct Search search = {(ElfW(Addr))address, 0};
  const int holds = dl_iterate_phdr(look_in, &search);
  *found = (struct dl_find_object){.dlfo_eh_frame = (void*)search.frames};  // NOLINT(*-int-to-ptr)
  return holds ? 0 : -1;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-inconsistent-declaration-parameter-name)
#endif
