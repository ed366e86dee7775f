#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/host/shared_memory.hpp"
#include "common/file.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(SharedMemoryFiles, RemovesWhatAParticipantMadeAndNothingElse) {
  const std::string stem = "/dev/shm/discobench-test-" + std::to_string(getpid()) + "-";
  const auto make = [&](const std::string& name, bool mapped) {
    write_private_file(stem + name, "x");
    const Descriptor file(checked(open((stem + name).c_str(), O_RDONLY), "open it"));
    return mapped ? mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.get(), 0) : nullptr;
  };
  void* older = make("older", true);
  {
    SharedMemoryFiles files;
    void* segment = make("port1", true);
    make("port1_lock", false);
    make("port12", false);
    files.note(getpid());
    munmap(segment, 1);
  }
  munmap(older, 1);
  EXPECT_FALSE(std::filesystem::remove(stem + "port1"));
  EXPECT_FALSE(std::filesystem::remove(stem + "port1_lock"));
  EXPECT_TRUE(std::filesystem::remove(stem + "port12"));
  EXPECT_TRUE(std::filesystem::remove(stem + "older"));
}

}  // namespace
}  // namespace discobench
