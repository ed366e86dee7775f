#include "testapp/fastdds/shm_beside_udp.hpp"

#if DISCOBENCH_FASTDDS_3
#include <fastdds/rtps/transport/ChainingTransport.hpp>
#endif

namespace discobench::fastdds {
namespace {

#if DISCOBENCH_FASTDDS_3
struct ChainedDescriptor final : transports::ChainingTransportDescriptor {
  using ChainingTransportDescriptor::ChainingTransportDescriptor;
  [[nodiscard]] transports::TransportInterface* create_transport() const override;
};

/// Its channels are those of the transport within, so no message passes through it.
class WithoutLocalhost final : public transports::ChainingTransport {
 public:
  using ChainingTransport::ChainingTransport;

  [[nodiscard]] bool is_localhost_allowed() const override { return false; }

  transports::TransportDescriptorInterface* get_configuration() override {
    return low_level_transport_->get_configuration();
  }
  bool OpenInputChannel(const wire::Locator_t& locator, transports::TransportReceiverInterface* receiver,
                        std::uint32_t max_message_size) override {
    return low_level_transport_->OpenInputChannel(locator, receiver, max_message_size);
  }
  bool OpenOutputChannel(transports::SendResourceList& senders, const wire::Locator_t& locator) override {
    return low_level_transport_->OpenOutputChannel(senders, locator);
  }
  bool send(transports::SenderResource* sender, const std::vector<transports::NetworkBuffer>& buffers,
            std::uint32_t size, transports::LocatorsIterator* first, transports::LocatorsIterator* last,
            const std::chrono::steady_clock::time_point& deadline) override {
    return sender->send(buffers, size, first, last, deadline);
  }
  void receive(transports::TransportReceiverInterface* receiver, const wire::octet* bytes, std::uint32_t size,
               const wire::Locator_t& local, const wire::Locator_t& remote) override {
    receiver->OnDataReceived(bytes, size, local, remote);
  }
};

transports::TransportInterface* ChainedDescriptor::create_transport() const {
  return new WithoutLocalhost(*this);
}

/// The library knows shared memory by the type of its descriptor.
struct SharedMemory final : transports::SharedMemTransportDescriptor {
  explicit SharedMemory(const SharedMemTransportDescriptor& settings)
      : SharedMemTransportDescriptor(settings) {}
  [[nodiscard]] transports::TransportInterface* create_transport() const override {
    return ChainedDescriptor(std::make_shared<SharedMemTransportDescriptor>(*this)).create_transport();
  }
};
#else
using SharedMemory = transports::SharedMemTransportDescriptor;
#endif

}  // namespace

std::shared_ptr<transports::SharedMemTransportDescriptor> beside_udp(
    const transports::SharedMemTransportDescriptor& settings) {
  return std::make_shared<SharedMemory>(settings);
}

}  // namespace discobench::fastdds
