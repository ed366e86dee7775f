# All that is loaded into a measured process, ours or a user's. It knows nothing of any middleware.
discobench_layer(tap/clock common)
discobench_layer(tap/sockets tap/clock common/rtps)
discobench_layer(tap/faults tap/sockets)
discobench_layer(tap/link common)
discobench_layer(tap tap/faults)
discobench_layer(tap/app tap tap/link)

discobench_optimise_fully()
discobench_proto_library(discobench_proto_lite LITE FILES participant)

# What the tap computes, apart from the calls that it takes over, so that it can be tested alone.
add_library(discobench_wire STATIC protection.cpp)
target_link_libraries(discobench_wire PUBLIC common common_rtps OpenSSL::Crypto)

# The sources that every test application has. They are compiled with its core, as one unit.
file(GLOB sources CONFIGURE_DEPENDS *.cpp clock/*.cpp faults/*.cpp link/*.cpp sockets/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(protection|other_waits).cpp$")
set(tap_sources ${sources} PARENT_SCOPE)

# The C library's functions that the tap and the clocks take over, and those of clock/other_waits.cpp.
set(taken_calls bind connect getsockopt readv recv recvfrom recvmsg send sendmsg sendto setsockopt writev
                clock_gettime clock_nanosleep epoll_wait gettimeofday nanosleep poll select
                cnd_timedwait mq_timedreceive mq_timedsend mtx_timedlock pthread_clockjoin_np pthread_cond_clockwait
                pthread_cond_timedwait pthread_mutex_clocklock pthread_mutex_timedlock pthread_rwlock_clockrdlock
                pthread_rwlock_clockwrlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock
                pthread_timedjoin_np sem_clockwait sem_timedwait
                pthread_cond_wait pthread_mutex_lock pthread_sigmask sem_wait sigprocmask
                alarm getitimer setitimer timer_gettime timer_settime timerfd_gettime timerfd_settime ualarm)
set(other_waits aio_suspend aio_suspend64 epoll_pwait epoll_pwait2 ftime gai_suspend pause ppoll pselect semtimedop
                sigaction signal sigtimedwait sleep syscall thrd_sleep time times timespec_get usleep __poll_chk __ppoll_chk)
set(taken_calls ${taken_calls} PARENT_SCOPE)
set(other_waits ${other_waits} PARENT_SCOPE)

if(TARGET discobench_proto) # Not where a test application is built on its own
  add_subdirectory(app)
endif()
