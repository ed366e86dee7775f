#include "testapp/fastdds/guarded_tcp.hpp"

#include <map>
#include <mutex>

#include "tap/tap.hpp"

namespace discobench::fastdds {
namespace {

std::mutex guarded_mutex;
/// One for each participant of the process. A connection does not say whose it is.
std::map<const transports::TransportDescriptorInterface*, const transports::TransportInterface*> guarded;

void await_openers() {
  const std::lock_guard lock(guarded_mutex);
  for (const auto& [descriptor, transport] : guarded) {
    transport->IsInputChannelOpen(wire::Locator_t(LOCATOR_KIND_TCPv4, 0));  // Only to take its lock
  }
}

struct GuardedTcp final : transports::TCPv4TransportDescriptor {
  [[nodiscard]] transports::TransportInterface* create_transport() const override {
    transports::TransportInterface* transport = TCPv4TransportDescriptor::create_transport();
    const std::lock_guard lock(guarded_mutex);
    guarded[this] = transport;
    return transport;
  }
};

}  // namespace

std::shared_ptr<transports::TCPv4TransportDescriptor> guarded_tcp() {
  // The library sets that option on a new connection before it sends anything, and holds no lock then.
  Tap::setting_no_delay = await_openers;
  return std::make_shared<GuardedTcp>();
}

void end_tcp_guard(const dds::DomainParticipantQos& qos) {
  const std::lock_guard lock(guarded_mutex);
  for (const auto& descriptor : qos.transport().user_transports) {
    guarded.erase(descriptor.get());
  }
}

}  // namespace discobench::fastdds
