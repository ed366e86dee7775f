#include "agent/rpc/service.hpp"

#include <sys/eventfd.h>

#include <deque>
#include <thread>

#include "agent/host/host.hpp"
#include "agent/rpc/status.hpp"
#include "agent/run/host_run.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Stream = grpc::ServerReaderWriter<v1::Event, v1::Command>;

/// Long enough for the processes of a run whose stream has just ended to be gone.
constexpr auto clearing_patience = std::chrono::seconds(20);

/// Reads a stream on a thread of its own, so that the run's thread can wait for a descriptor.
/// Destroying it waits until the manager has ended the stream.
class Commands {
 public:
  explicit Commands(Stream& stream)
      : signal_(checked(eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE), "make an event descriptor")),
        reader_([this, &stream] {
          for (v1::Command command; stream.Read(&command);) {
            push(command);
          }
          push(std::nullopt);
        }) {}

  /// Readable when `next` would not wait.
  [[nodiscard]] int fd() const { return signal_.get(); }

  /// Nothing once the stream has ended.
  std::optional<v1::Command> next() {
    for (eventfd_t one = 0; eventfd_read(signal_.get(), &one) != 0;) {
    }
    const std::lock_guard lock(mutex_);
    std::optional<v1::Command> command = std::move(queue_.front());
    queue_.pop_front();
    return command;
  }

 private:
  void push(std::optional<v1::Command> command) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(command));
    eventfd_write(signal_.get(), 1);
  }

  Descriptor signal_;
  std::mutex mutex_;
  std::deque<std::optional<v1::Command>> queue_;
  std::jthread reader_;
};

}  // namespace

AgentService::AgentService(AgentSettings settings, Reservation& reservation, std::shared_ptr<LogBuffer> log)
    : settings_(std::move(settings)), reservation_(reservation), log_(std::move(log)) {
  if (!settings_.metrics.empty()) {
    metrics_ = std::make_unique<AgentMetrics>(settings_.metrics, settings_.name);
  }
}

v1::Host AgentService::describe(const HostSettings& host_settings) const {
  v1::Host host = describe_host(host_settings.name, host_settings.interface);
  spdlog::info("agent {} of {}: DDS traffic on {} ({} {})", host.agent_version(), host.name(),
               host.interface(), host.address4(), host.address6());
  for (const auto& [name, testapp] : settings_.testapps) {
    try {
      v1::Description description = testapp.describe(settings_.folder);
      (*host.mutable_testapps())[name] = std::move(description);
    } catch (const Error& error) {
      if (!testapp.may_be_missing) {
        throw;
      }
      // A host need not have every vendor's libraries, nor every app.
      spdlog::warn("{} is unavailable: {}", name, error.what());
    }
  }
  return host;
}

void AgentService::run(const HostSettings& host_settings, Stream& stream) {
  const std::unique_lock lock(running_, std::chrono::system_clock::now() + clearing_patience);
  if (!lock) {
    throw failure("another run is under way on this host");
  }
  const auto emit = [&](v1::Event event) {
    if (!event.has_clock_ns()) {
      event.set_log(log_->take());
    }
    if (metrics_) {
      metrics_->observe(event);
    }
    stream.Write(event);
  };
  Commands commands(stream);
  const grpc::Status outcome = guarded([&] {
    std::optional<v1::Command> command = commands.next();
    if (!command) {
      return;
    }
    if (!command->has_prepare()) {
      throw bad_input("a run must begin with `prepare`");
    }
    v1::Host host;
    host.set_interface(host_settings.interface);  // The plan may have taken its address away
    if (!command->prepare().has_attachment()) {
      host = describe_interface(host_settings.name, host_settings.interface);
    }
    HostRun run(std::move(*command->mutable_prepare()), settings_.testapps, host, settings_.folder, emit);
    for (run.work_until(commands.fd()); (command = commands.next()); run.work_until(commands.fd())) {
      run.handle(*command);
    }
  });
  if (!outcome.ok()) {
    spdlog::error("{}", outcome.error_message());
    v1::Event event;
    event.set_failure(outcome.error_message());
    emit(std::move(event));
  }
}

grpc::Status AgentService::Describe(grpc::ServerContext* context, const v1::DescribeRequest* /*request*/,
                                    v1::Host* host) {
  return guarded([&] {
    reservation_.admit(*context, [&](const HostSettings& host_settings) { *host = describe(host_settings); });
  });
}

grpc::Status AgentService::Resolve(grpc::ServerContext* context, const v1::ResolveRequest* request,
                                   v1::Resolution* resolution) {
  return guarded([&] {
    reservation_.admit(*context, [&](const HostSettings& /*host_settings*/) {
      *resolution = find_testapp(settings_.testapps, request->testapp())
                        .resolve(request->configuration(), settings_.folder);
    });
  });
}

grpc::Status AgentService::Run(grpc::ServerContext* context, Stream* stream) {
  return guarded([&] {
    reservation_.admit(*context, [&](const HostSettings& host_settings) { run(host_settings, *stream); });
  });
}

}  // namespace discobench
