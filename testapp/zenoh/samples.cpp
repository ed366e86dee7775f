// Samples on Zenoh, for a latency or throughput test and for a probe.
#include "testapp/zenoh/samples.hpp"

#include <cstring>

#include "testapp/zenoh/library.hpp"

namespace discobench::zenoh {
namespace {

using exchange::SampleHeader;

class Publisher final : public exchange::SampleWriter {
 public:
  Publisher(const z_loaned_session_t* session, const std::string& key, const v1::Exchange& exchange) {
    z_publisher_options_t options;
    z_publisher_options_default(&options);
    as_rmw_zenoh(options, exchange.reliable(), exchange.depth() == 0);
    require(z_declare_publisher(session, &publisher_, KeyExpression(key).get(), &options),
            "declare a publisher");
  }

  bool write(const exchange::Sample& sample) override {
    const SampleHeader header{sample.stamp, sample.instance,
                              static_cast<std::uint32_t>(sample.payload.size())};
    const std::size_t size = sizeof header + sample.payload.size();
    auto* const whole = new std::uint8_t[size];
    std::memcpy(whole, &header, sizeof header);
    std::ranges::copy(sample.payload, whole + sizeof header);
    z_owned_bytes_t bytes;
    z_bytes_from_buf(
        &bytes, whole, size, [](void* data, void* /*context*/) { delete[] static_cast<std::uint8_t*>(data); },
        nullptr);
    return z_publisher_put(z_loan(publisher_), z_move(bytes), nullptr) == Z_OK;
  }

 private:
  z_owned_publisher_t publisher_{};
};

struct Subscriber {
  exchange::SampleHandler& handler;
  std::mutex mutex;
  std::vector<std::uint8_t> payload;
  bool first = true;

  static void take(z_loaned_sample_t* sample, void* context) {
    Subscriber& self = *static_cast<Subscriber*>(context);
    const z_loaned_bytes_t* bytes = z_sample_payload(sample);
    z_bytes_reader_t reader = z_bytes_get_reader(bytes);
    SampleHeader header{};
    if (z_bytes_reader_read(&reader, reinterpret_cast<std::uint8_t*>(&header), sizeof header) <
        sizeof header) {
      return;
    }
    const std::lock_guard lock(self.mutex);
    const std::size_t size = z_bytes_len(bytes) - sizeof header;
    self.payload.resize(std::max({self.payload.size(), size, std::size_t{1}}));
    z_bytes_reader_read(&reader, self.payload.data(), size);
    self.handler.deliver({header.stamp, header.instance, std::span(self.payload).first(size)},
                         std::exchange(self.first, false));
    self.handler.drained();
  }
};

}  // namespace

void open_samples(const z_loaned_session_t* session, const std::string& key, const v1::Endpoint& endpoint,
                  const middleware::SampleEndpoints& samples) {
  if (endpoint.writer()) {
    samples.channel.attach(
        endpoint.topic(),
        std::make_unique<Publisher>(session, key, samples.assignment.configuration().exchange()));
    return;
  }
  z_owned_closure_sample_t callback;
  z_closure_sample(
      &callback, Subscriber::take, [](void* context) { delete static_cast<Subscriber*>(context); },
      new Subscriber{samples.channel.handler(endpoint.topic())});
  require(z_declare_background_subscriber(session, KeyExpression(key).get(), z_move(callback), nullptr),
          "declare a subscriber");
}

}  // namespace discobench::zenoh
