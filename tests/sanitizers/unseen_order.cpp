// The distribution's gRPC is not built with ThreadSanitizer, which therefore cannot see its locks. A
// suppression of every race with gRPC on the stack would cover all of an agent. So this takes over a few
// of its calls, and states their promises: an operation completes after its start, and a lock orders.
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <semaphore.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): ThreadSanitizer's names
extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

template <auto& Function>
auto next(const char* name) {
  static const auto real = reinterpret_cast<decltype(&Function)>(dlsym(RTLD_NEXT, name));
  return real;
}

grpc_event completed(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) {
    __tsan_acquire(event.tag);
  }
  return event;
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  __tsan_release(tag);
  return next<grpc_call_start_batch>(__func__)(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline, void* reserved) {
  return completed(next<grpc_completion_queue_next>(__func__)(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline,
                                       void* reserved) {
  return completed(next<grpc_completion_queue_pluck>(__func__)(cq, tag, deadline, reserved));
}

void gpr_mu_lock(gpr_mu* mu) {
  next<gpr_mu_lock>(__func__)(mu);
  __tsan_acquire(mu);
}

void gpr_mu_unlock(gpr_mu* mu) {
  __tsan_release(mu);
  next<gpr_mu_unlock>(__func__)(mu);
}

// The sanitizer knows sem_post, but not yet this way to wait for it.
int sem_clockwait(sem_t* sem, clockid_t clock, const timespec* abstime) {
  const int result = next<sem_clockwait>(__func__)(sem, clock, abstime);
  if (result == 0) {
    __tsan_acquire(sem);
  }
  return result;
}
