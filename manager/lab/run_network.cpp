#include "manager/lab/run_network.hpp"

namespace discobench {
namespace {

class FrameNetwork final : public RunNetwork {
 public:
  FrameNetwork(Lab& lab, v1::Network network) : lab_(lab), network_(std::move(network)) {}

  void lay() override {
    v1::LabRequest request;
    *request.mutable_lay() = network_;
    lab_.ask(request);
  }

  void start_loss() override {
    v1::LabRequest request;
    request.mutable_start_loss();
    lab_.ask(request);
  }

  void schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults, Clock::time_point at) override {
    v1::LabRequest request;
    *request.mutable_schedule()->mutable_faults() = faults;
    request.mutable_schedule()->set_at_ns(to_ns(at));
    lab_.ask(request);
  }

  v1::NetworkReport read() override {
    v1::LabRequest request;
    request.mutable_read_network();
    return lab_.ask(request).network();
  }

 private:
  Lab& lab_;
  v1::Network network_;
};

/// What the taps drop is in their participants' counters.
class TapNetwork final : public RunNetwork {
 public:
  TapNetwork(v1::Network network, SendCommand send) : network_(std::move(network)), send_(std::move(send)) {}

  void lay() override {
    if (network_.has_links()) {
      throw LabFailure("only the local lab has links");
    }
  }

  void start_loss() override {
    v1::Command command;
    command.mutable_order_taps()->mutable_loss()->set_share(network_.loss());
    command.mutable_order_taps()->mutable_loss()->set_seed(network_.seed());
    for (std::size_t host = 0; host < network_.hosts(); ++host) {
      send_(host, command);
    }
  }

  void schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults,
                Clock::time_point /*at*/) override {
    for (const v1::Fault& fault : faults) {
      v1::Command command;
      *command.mutable_order_taps()->mutable_fault() = fault;
      for (const std::uint32_t host : fault.hosts()) {
        send_(host, command);
      }
    }
  }

  v1::NetworkReport read() override { return {}; }

 private:
  v1::Network network_;
  SendCommand send_;
};

}  // namespace

std::unique_ptr<RunNetwork> open_network(Lab& lab, v1::Network network, SendCommand send) {
  if (lab.carries_frames()) {
    return std::make_unique<FrameNetwork>(lab, std::move(network));
  }
  return std::make_unique<TapNetwork>(std::move(network), std::move(send));
}

}  // namespace discobench
