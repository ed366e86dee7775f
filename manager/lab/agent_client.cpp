#include "manager/lab/agent_client.hpp"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/lab/credentials.hpp"
#include "proto/agent.grpc.pb.h"
#include "proto/lab.grpc.pb.h"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto call_patience = 120s;
/// An agent takes a few seconds to be sure that its host is another manager's.
constexpr auto refusal_patience = 5s;

/// gRPC wraps the system's words in its own, and in the address.
std::string without_wrapping(const std::string& message) {
  if (message.find("last error: ") == std::string::npos) {
    return message;
  }
  const std::string cause = message.substr(message.rfind(": ") + 2);
  const bool tls =
      lower_case(message).find("handshake failed") != std::string::npos || cause.starts_with("Peer name");
  return tls ? "the TLS handshake failed (" + cause + ")" : cause;
}

[[noreturn]] void raise(const std::string& host, const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::StatusCode::INVALID_ARGUMENT:
      throw bad_input(host + ": " + status.error_message(), status.error_details());
    case grpc::StatusCode::UNAVAILABLE:
      throw Unreachable(ExitStatus::failure,
                        host + ": cannot reach its agent: " + without_wrapping(status.error_message()));
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      throw Unreachable(ExitStatus::failure, host + ": its agent does not answer");
    case grpc::StatusCode::UNIMPLEMENTED:
      throw failure(host + ": its agent is of another version", "install the same version everywhere");
    default:
      throw failure(host + ": " + status.error_message(), status.error_details());
  }
}

/// A stream in both directions, which ends when this is destroyed.
template <typename Request, typename Answer>
class Reactor final : private grpc::ClientBidiReactor<Request, Answer> {
 public:
  using Open = std::function<void(grpc::ClientContext*, grpc::ClientBidiReactor<Request, Answer>*)>;

  Reactor(const Open& open, std::function<void(Answer)> receive, std::function<void(const grpc::Status&)> end)
      : receive_(std::move(receive)), end_(std::move(end)) {
    open(&context_, this);
    this->AddHold();  // Because `send` starts writes from outside of the reactions
    this->StartRead(&incoming_);
    this->StartCall();
  }

  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;

  ~Reactor() override {
    context_.TryCancel();
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return done_; });
  }

  void send(Request request) {
    const std::lock_guard lock(mutex_);
    if (open_) {
      outgoing_.push_back(std::move(request));
      if (outgoing_.size() == 1) {
        this->StartWrite(&outgoing_.front());
      }
    }
  }

 private:
  void OnWriteDone(bool written) override {
    const std::lock_guard lock(mutex_);
    outgoing_.pop_front();
    open_ = open_ && written;
    if (open_ && !outgoing_.empty()) {
      this->StartWrite(&outgoing_.front());
    }
  }

  void OnReadDone(bool read) override {
    if (read) {
      receive_(std::exchange(incoming_, {}));
      this->StartRead(&incoming_);
      return;
    }
    {
      const std::lock_guard lock(mutex_);
      open_ = false;
    }
    this->RemoveHold();
  }

  void OnDone(const grpc::Status& status) override {
    end_(status);
    const std::lock_guard lock(mutex_);
    done_ = true;
    ended_.notify_all();
  }

  grpc::ClientContext context_;
  std::function<void(Answer)> receive_;
  std::function<void(const grpc::Status&)> end_;
  Answer incoming_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::deque<Request> outgoing_;
  bool open_ = true;
  bool done_ = false;
};

class ReactorStream final : public RunStream {
 public:
  ReactorStream(const Reactor<v1::Command, v1::Event>::Open& open, const Receiver& receiver)
      : reactor_(open, receiver, [receiver](const grpc::Status& status) {
          const bool refused = status.error_code() == grpc::StatusCode::INTERNAL;
          v1::Event event;
          event.set_failure(status.ok() ? "its agent ended the run"
                            : refused
                                ? status.error_message()
                                : "its agent is not connected: " + without_wrapping(status.error_message()));
          receiver(std::move(event));
        }) {}

  void send(v1::Command command) override { reactor_.send(std::move(command)); }

 private:
  Reactor<v1::Command, v1::Event> reactor_;
};

std::shared_ptr<grpc::Channel> make_channel(const std::string& host, const std::string& target,
                                            const Contact& contact) {
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::debug("gRPC: {}", printable(line->message)); });
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // A new client must not inherit a dead connection
  // The first attempt often finds the agent still starting, and gRPC would then wait a second.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // A stream cannot be ended while a write to a frozen agent is stuck; closing the connection frees it.
  const auto timeout_ms = static_cast<int>(contact.host_timeout / 1ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, timeout_ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 2 * timeout_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (!contact.credentials) {
    return grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments);
  }
  arguments.SetSslTargetNameOverride(certified_name(host));
  const TlsCredentials& own = *contact.credentials;
  return grpc::CreateCustomChannel(
      target, grpc::SslCredentials({own.authority, own.private_key, own.certificate}), arguments);
}

}  // namespace

class AgentClient::Connection {
 public:
  Connection(std::string host, const std::string& target, const Contact& contact)
      : channel(make_channel(host, target, contact)),
        runs(channel),
        lab(channel),
        host_timeout(contact.host_timeout),
        host_(std::move(host)),
        token_(contact.token) {}

  void sign(grpc::ClientContext& context) const { context.AddMetadata(token_metadata, token_); }

  template <typename Stub, typename Request, typename Answer>
  Answer call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Answer*),
              const Request& request, Clock::duration patience) const {
    grpc::ClientContext context;
    sign(context);
    context.set_deadline(std::chrono::system_clock::now() + patience);
    Answer answer;
    if (const grpc::Status status = (stub.*method)(&context, request, &answer); !status.ok()) {
      raise(host_, status);
    }
    return answer;
  }

  std::shared_ptr<grpc::Channel> channel;
  v1::Agent::Stub runs;
  v1::LabHost::Stub lab;
  Clock::duration host_timeout;
  std::optional<Reactor<v1::ReserveRequest, v1::ReserveAnswer>> reservation;

 private:
  std::string host_;
  std::string token_;
};

AgentClient::AgentClient(std::string name, const std::string& target, const Contact& contact)
    : name_(std::move(name)), connection_(std::make_shared<Connection>(name_, target, contact)) {}

bool AgentClient::connects_within(std::chrono::milliseconds patience) const {
  return connection_->channel->WaitForConnected(std::chrono::system_clock::now() + patience);
}

std::string AgentClient::reserve(const v1::ReserveRequest& request) {
  struct Outcome {
    std::promise<grpc::Status> status;
    std::once_flag known;
    std::string address;
  };
  const auto outcome = std::make_shared<Outcome>();
  std::future<grpc::Status> answer = outcome->status.get_future();
  const auto settle = [outcome](const grpc::Status& status) {
    std::call_once(outcome->known, [&] { outcome->status.set_value(status); });
  };
  connection_->reservation.emplace(
      [&](grpc::ClientContext* context, auto* reactor) {
        connection_->sign(*context);
        connection_->lab.async()->Reserve(context, reactor);
      },
      [outcome](const v1::ReserveAnswer& granted) {
        std::call_once(outcome->known, [&] {
          outcome->address = granted.address();
          outcome->status.set_value(grpc::Status::OK);
        });
      },
      settle);
  connection_->reservation->send(request);
  const auto deadline = Clock::now() + connection_->host_timeout + refusal_patience;
  while (answer.wait_for(100ms) != std::future_status::ready) {
    check_interrupt();
    if (Clock::now() > deadline) {
      settle({grpc::StatusCode::DEADLINE_EXCEEDED, ""});
    }
  }
  if (const grpc::Status status = answer.get(); !status.ok()) {
    raise(name_, status);
  }
  return outcome->address;
}

std::int64_t AgentClient::ping(Clock::duration patience) const {
  return connection_->call(connection_->lab, &v1::LabHost::Stub::Ping, v1::PingRequest(), patience)
      .clock_ns();
}

v1::SurveyAnswer AgentClient::probe_network(const v1::SurveyRequest& request) const {
  return connection_->call(connection_->lab, &v1::LabHost::Stub::Survey, request,
                           to_duration(request.duration_s()) + connection_->host_timeout);
}

v1::ListenAnswer AgentClient::listen(Clock::duration duration) const {
  v1::ListenRequest request;
  request.set_duration_s(Seconds(duration).count());
  return connection_->call(connection_->lab, &v1::LabHost::Stub::Listen, request,
                           duration + connection_->host_timeout);
}

v1::Host AgentClient::describe() const {
  return connection_->call(connection_->runs, &v1::Agent::Stub::Describe, v1::DescribeRequest(),
                           call_patience);
}

v1::Resolution AgentClient::resolve(const std::string& testapp,
                                    const v1::Configuration& configuration) const {
  v1::ResolveRequest request;
  request.set_testapp(testapp);
  *request.mutable_configuration() = configuration;
  return connection_->call(connection_->runs, &v1::Agent::Stub::Resolve, request, call_patience);
}

std::unique_ptr<RunStream> AgentClient::open_run(const RunStream::Receiver& receiver) const {
  return std::make_unique<ReactorStream>(
      [&](grpc::ClientContext* context, auto* reactor) {
        connection_->sign(*context);
        connection_->runs.async()->Run(context, reactor);
      },
      receiver);
}

}  // namespace discobench
