#include "tap/link/agent_link.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/file.hpp"

namespace discobench {

void reply(const google::protobuf::MessageLite& message) {
  write_all(testapp_reply_fd, message.SerializeAsString(), "to the agent");
}

std::vector<Counters*> map_counters(int participants) {
  struct stat status{};
  checked(fstat(testapp_counters_fd, &status), "find the agent's counters");
  void* memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, testapp_counters_fd, 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map the agent's counters");
  }
  auto& counters = *static_cast<Counters*>(memory);
  if (counters.version != testapp_protocol_version || counters.heard_offset < sizeof(Counters)) {
    throw failure("the agent speaks another version of the protocol", "build both from one discobench");
  }
  std::vector<Counters*> blocks;
  for (int place = 0; place < participants; ++place) {
    blocks.push_back(
        reinterpret_cast<Counters*>(static_cast<char*>(memory) + (status.st_size / participants * place)));
  }
  return blocks;
}

std::optional<v1::Order> next_order() {
  ssize_t size = 0;
  while ((size = recv(testapp_reply_fd, nullptr, 0, MSG_PEEK | MSG_TRUNC)) < 0 && errno == EINTR) {
  }
  std::string packet(std::max<ssize_t>(size, 0), '\0');
  if (size <= 0 || read(testapp_reply_fd, packet.data(), packet.size()) != size) {
    return std::nullopt;
  }
  return parse<v1::Order>(packet);
}

bool has_order_waiting() {
  return recv(testapp_reply_fd, nullptr, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT) > 0;
}

}  // namespace discobench
