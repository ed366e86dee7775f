#include "manager/lab/agent_client.hpp"

#include <grpcpp/create_channel.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/error.hpp"
#include "proto/agent.grpc.pb.h"

namespace discobench {
namespace {

constexpr auto call_patience = std::chrono::seconds(120);

template <typename Request, typename Answer>
Answer call(const std::shared_ptr<grpc::Channel>& channel, const std::string& host,
            grpc::Status (v1::Agent::Stub::*method)(grpc::ClientContext*, const Request&, Answer*),
            const Request& request) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + call_patience);
  Answer answer;
  const grpc::Status status = (v1::Agent::Stub(channel).*method)(&context, request, &answer);
  if (!status.ok()) {
    const bool input = status.error_code() == grpc::StatusCode::INVALID_ARGUMENT;
    throw Error(input ? ExitStatus::bad_input : ExitStatus::failure, host + ": " + status.error_message(),
                status.error_details());
  }
  return answer;
}

class Reactor final : public RunStream, private grpc::ClientBidiReactor<v1::Command, v1::Event> {
 public:
  Reactor(const std::shared_ptr<grpc::Channel>& channel, Receiver receiver)
      : stub_(channel), receiver_(std::move(receiver)) {
    stub_.async()->Run(&context_, this);
    AddHold();  // Because `send` starts writes from outside of the reactions
    StartRead(&incoming_);
    StartCall();
  }

  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;

  ~Reactor() override {
    context_.TryCancel();
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return done_; });
  }

  void send(v1::Command command) override {
    const std::lock_guard lock(mutex_);
    if (open_) {
      outgoing_.push_back(std::move(command));
      if (outgoing_.size() == 1) {
        StartWrite(&outgoing_.front());
      }
    }
  }

 private:
  void OnWriteDone(bool written) override {
    const std::lock_guard lock(mutex_);
    outgoing_.pop_front();
    open_ = open_ && written;
    if (open_ && !outgoing_.empty()) {
      StartWrite(&outgoing_.front());
    }
  }

  void OnReadDone(bool read) override {
    if (read) {
      receiver_(std::exchange(incoming_, {}));
      StartRead(&incoming_);
      return;
    }
    {
      const std::lock_guard lock(mutex_);
      open_ = false;
    }
    RemoveHold();
  }

  void OnDone(const grpc::Status& status) override {
    v1::Event event;
    event.set_failure(status.ok() ? "its agent ended the run"
                                  : "its agent is not connected: " + status.error_message());
    receiver_(std::move(event));
    const std::lock_guard lock(mutex_);
    done_ = true;
    ended_.notify_all();
  }

  v1::Agent::Stub stub_;
  grpc::ClientContext context_;
  Receiver receiver_;
  v1::Event incoming_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::deque<v1::Command> outgoing_;
  bool open_ = true;
  bool done_ = false;
};

}  // namespace

AgentClient::AgentClient(std::string name, const std::string& target) : name_(std::move(name)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The first attempt often finds the agent still starting, and gRPC would then wait a second.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  channel_ = grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments);
}

bool AgentClient::connects_within(std::chrono::milliseconds patience) const {
  return channel_->WaitForConnected(std::chrono::system_clock::now() + patience);
}

v1::Host AgentClient::describe() const {
  return call(channel_, name_, &v1::Agent::Stub::Describe, v1::DescribeRequest());
}

v1::Resolution AgentClient::resolve(const std::string& testapp,
                                    const v1::Configuration& configuration) const {
  v1::ResolveRequest request;
  request.set_testapp(testapp);
  *request.mutable_configuration() = configuration;
  return call(channel_, name_, &v1::Agent::Stub::Resolve, request);
}

std::unique_ptr<RunStream> AgentClient::open_run(RunStream::Receiver receiver) const {
  return std::make_unique<Reactor>(channel_, std::move(receiver));
}

}  // namespace discobench
