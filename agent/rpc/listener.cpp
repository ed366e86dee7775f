#include "agent/rpc/listener.hpp"

#include <grpc/support/log.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include "agent/host/route.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr int max_message_bytes = 256 << 20;

std::unique_ptr<grpc::Server> start(grpc::ServerBuilder& builder,
                                    const std::vector<grpc::Service*>& services) {
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::warn("gRPC: {}", printable(line->message)); });
  builder.SetMaxReceiveMessageSize(max_message_bytes);
  // The manager pings a silent connection, which gRPC would take for abuse.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  for (grpc::Service* service : services) {
    builder.RegisterService(service);
  }
  return builder.BuildAndStart();
}

/// gRPC would also take a bare address, with the port of HTTPS, and a name, which it would look up.
void check_address(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  try {
    const SocketAddress parsed(replace_all(replace_all(address.substr(0, colon), "[", ""), "]", ""), 0);
    if (!port.empty() && port.size() <= 5 && port.find_first_not_of("0123456789") == std::string::npos &&
        std::stoi(port) <= 65535 && (parsed.family() == AF_INET6) == address.starts_with('[')) {
      return;
    }
  } catch (const Error& error) {
    spdlog::debug("{}", error.what());
  }
  throw bad_input({"--listen"}, quote(address) + " is not ADDRESS:PORT",
                  fmt::format("write 192.0.2.1:{0}, or [::]:{0} for every interface", default_agent_port));
}

}  // namespace

Listener::Listener(const std::filesystem::path& socket, const std::vector<grpc::Service*>& services)
    : socket_(socket) {
  grpc::ServerBuilder builder;
  builder.AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials());
  server_ = start(builder, services);
  if (!server_) {
    throw failure("cannot listen on " + socket.string(), "a socket's path may be 107 bytes long at most");
  }
}

Listener::Listener(const std::string& address, const TlsCredentials& credentials, Clock::duration timeout,
                   const std::vector<grpc::Service*>& services) {
  check_address(address);
  grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = credentials.authority;
  tls.pem_key_cert_pairs.push_back({credentials.private_key, credentials.certificate});
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::SslServerCredentials(tls), &port_);
  const auto timeout_ms = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count());
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, timeout_ms / 4);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, timeout_ms);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  server_ = start(builder, services);
  if (!server_) {
    throw failure("cannot listen on " + address,
                  "name an address of this host and a free port, and give credentials that are undamaged");
  }
}

Listener::~Listener() {
  server_->Shutdown(std::chrono::system_clock::now());
  if (!socket_.empty()) {
    unlink(socket_.c_str());
  }
}

}  // namespace discobench
