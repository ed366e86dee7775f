# Linked into every program of a sanitized build. The options are built in because agents and test
# applications start with an empty environment. Reports go to files, because a campaign survives an
# agent's crash; tests/system/conftest.py fails the test that leaves one.
set(reports "${CMAKE_BINARY_DIR}/sanitizer-reports")
file(MAKE_DIRECTORY "${reports}")
file(CHMOD "${reports}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_WRITE WORLD_EXECUTE)

file(CONFIGURE OUTPUT options.c @ONLY CONTENT [[
#define REPORTS "log_path='@reports@/report':log_exe_name=1"
#define SUPPRESSIONS "suppressions='@CMAKE_CURRENT_SOURCE_DIR@/threads.txt'"
// Fast DDS 2.9 deletes each endpoint's statistics through a base class that has no virtual destructor.
__attribute__((weak)) void fast_dds(void) __asm__("_ZN8eprosima7fastdds3dds24DomainParticipantFactory12get_instanceEv");
const char* __asan_default_options(void) { return fast_dds ? REPORTS ":new_delete_type_mismatch=0" : REPORTS; }
const char* __ubsan_default_options(void) { return REPORTS ":print_stacktrace=1"; }
const char* __tsan_default_options(void) { return REPORTS ":" SUPPRESSIONS ":atexit_sleep_ms=0"; }
]])
add_library(discobench_sanitizer_options OBJECT "${CMAKE_CURRENT_BINARY_DIR}/options.c")
