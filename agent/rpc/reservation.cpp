#include "agent/rpc/reservation.hpp"

#include <fmt/chrono.h>
#include <grpcpp/server_context.h>

#include <memory>

#include "agent/host/host.hpp"
#include "agent/host/route.hpp"
#include "common/program/program.hpp"
#include "common/program/tls.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// For the host of a manager that has just ended to be cleared.
constexpr auto handover_patience = 3s;
constexpr std::size_t max_word_bytes = 255;
/// With the time after it, this fits in the name of the host's lock.
constexpr std::size_t max_holder_bytes = 64;

std::string token_of(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find(token_metadata);
  return found == context.client_metadata().end() ? ""
                                                  : std::string(found->second.data(), found->second.size());
}

/// gRPC gives a peer as ipv4:192.0.2.1:5000 or ipv6:%5B2001:db8::1%5D:5000.
std::string peer_address(const grpc::ServerContext& context) {
  std::string peer = context.peer();
  peer = peer.substr(0, peer.rfind(':')).substr(peer.find(':') + 1);
  for (const char* bracket : {"%5B", "%5D", "[", "]"}) {
    peer = replace_all(peer, bracket, "");
  }
  return peer;
}

void check(const v1::ReserveRequest& request, const std::string& token) {
  if (request.version() != version()) {
    throw failure("its agent is version " + version() + ", and the manager is version " +
                      printable(request.version().substr(0, max_word_bytes)),
                  "install the same version of discobench everywhere");
  }
  for (const std::string* word : {&request.holder(), &request.name(), &request.interface()}) {
    if (word->size() > max_word_bytes || *word != printable(*word) || word->find('\n') != std::string::npos) {
      throw bad_input("a reservation's holder, name and interface must each be one short line");
    }
  }
  if (token.empty()) {
    throw bad_input("a reservation needs a token");
  }
}

Error taken() {
  const std::string holder = HostLock::holder();
  return failure("the lab is held by " + (holder.empty() ? "another manager" : holder),
                 "wait until that campaign has ended, or stop it");
}

/// Calls `action` when the scope ends, however it ends.
[[nodiscard]] std::shared_ptr<void> at_exit(const std::function<void()>& action) {
  return {nullptr, [action](void* /*nothing*/) { action(); }};
}

}  // namespace

HostSettings Reservation::place(const grpc::ServerContext& context, const v1::ReserveRequest& request) const {
  HostSettings host_settings{request.name().empty() ? own_.name : request.name(),
                             request.interface().empty() ? own_.interface : request.interface()};
  if (host_settings.interface.empty()) {
    host_settings.interface = address_towards(peer_address(context));
    if (is_loopback(host_settings.interface) && !request.neighbour().empty()) {
      host_settings.interface = address_towards(request.neighbour());
    }
  }
  describe_interface(host_settings.name, host_settings.interface);  // Throws if there is no such interface
  return host_settings;
}

HostSettings Reservation::take(grpc::ServerContext& context, const v1::ReserveRequest& request) {
  const std::string token = token_of(context);
  check(request, token);
  HostSettings host_settings = place(context, request);
  const std::string holder =
      fmt::format("{} since {:%Y-%m-%d %H:%M:%S} UTC",
                  printable(request.holder().substr(0, max_holder_bytes)), fmt::gmtime(std::time(nullptr)));
  const auto deadline = Clock::now() + handover_patience;
  for (std::unique_lock lock(mutex_);; changed_.wait_for(lock, 50ms)) {
    if (holder_) {
      if (holder_->token == token) {
        holder_->context->TryCancel();
      }
    } else if (std::optional<HostLock> host = HostLock::take(holder)) {
      holder_.emplace(Holder{token, host_settings, &context, std::move(*host)});
      spdlog::info("reserved by {}: DDS traffic on {}", holder, host_settings.interface);
      return host_settings;
    }
    if (context.IsCancelled() || (Clock::now() > deadline && !releasing_)) {
      throw taken();
    }
  }
}

void Reservation::release() {
  std::unique_lock lock(mutex_);
  releasing_ = true;
  for (grpc::ServerContext* call : calls_) {
    call->TryCancel();
  }
  changed_.wait(lock, [&] { return calls_.empty(); });  // A run's call ends once its processes are gone
  holder_.reset();
  releasing_ = false;
  changed_.notify_all();
  spdlog::info("the reservation has ended");
}

void Reservation::keep(grpc::ServerContext& context, const v1::ReserveRequest& request,
                       const std::function<void(const HostSettings&)>& meanwhile) {
  const HostSettings host_settings = take(context, request);
  const auto released = at_exit([this] { release(); });
  meanwhile(host_settings);
}

void Reservation::admit(grpc::ServerContext& context, const std::function<void(const HostSettings&)>& body) {
  std::unique_lock lock(mutex_);
  if (releasing_ || (required_ && !holder_)) {
    throw failure("its agent is not reserved for this manager: it has restarted, or lost the connection");
  }
  if (holder_ && holder_->token != token_of(context)) {
    throw taken();
  }
  const HostSettings host_settings = holder_ ? holder_->host_settings : own_;
  calls_.insert(&context);
  lock.unlock();
  const auto left = at_exit([&] {
    const std::lock_guard again(mutex_);
    calls_.erase(&context);
    changed_.notify_all();
  });
  body(host_settings);
}

}  // namespace discobench
