#include "tap/app/blocks.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace discobench::app {

std::span<char> map_whole(const std::string& path) {
  const int fd = open(path.c_str(), O_RDWR | O_CLOEXEC);
  struct stat status{};
  void* memory = fd >= 0 && fstat(fd, &status) == 0
                     ? mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
  close(fd);
  return memory == MAP_FAILED ? std::span<char>() : std::span(static_cast<char*>(memory), status.st_size);
}

Blocks::Blocks(std::span<char> all, std::size_t count)
    : all_(all),
      stride_(all.size() / count),
      own_(static_cast<Counters*>(
          mmap(nullptr, stride_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (own_ == MAP_FAILED) {
    std::abort();
  }
  own_->heard_offset = first().heard_offset.load();
  own_->heard_slots = first().heard_slots.load();
}

bool Blocks::take_one() {
  const std::uint64_t place = first().blocks_taken++;
  if (place >= all_.size() / stride_) {
    return false;
  }
  char* const shared = &all_[place * stride_];
  own_->pid = getpid();
  own_->started_ns = first().started_ns.load();
  auto* word = reinterpret_cast<Counter*>(shared);
  for_each_word(*own_, [&](const Counter& counted) { raise_to(*word++, counted); });
  // With no old size, this maps the same shared pages a second time.
  return mremap(shared, 0, stride_, MREMAP_MAYMOVE | MREMAP_FIXED, own_) != MAP_FAILED;
}

}  // namespace discobench::app
