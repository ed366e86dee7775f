#include "monitor/server/http.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <httplib.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "common/error.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr int max_port = 65535;
constexpr int ports_tried = 100;
constexpr std::size_t threads = 16;
constexpr time_t client_patience_s = 5;

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

/// "[::1]:80" is "::1" and "80". The port is empty if there is none.
std::pair<std::string, std::string> host_and_port(std::string_view text) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  return {lower_case(host), std::string(colon == std::string_view::npos ? "" : text.substr(colon + 1))};
}

bool is_digits(const std::string& text) {
  return text.find_first_not_of("0123456789") == std::string::npos;
}

/// The library waits for every client when it stops, and does not tell their sockets. They are those
/// of this process that have its port.
void cut_off_clients(int port) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int fd = std::stoi(entry.path().filename());
    sockaddr_in6 local{};  // The family and the port are where IPv4 has them
    socklen_t size = sizeof local;
    if (getsockname(fd, reinterpret_cast<sockaddr*>(&local), &size) == 0 &&
        (local.sin6_family == AF_INET || local.sin6_family == AF_INET6) && ntohs(local.sin6_port) == port) {
      shutdown(fd, SHUT_RDWR);
    }
  }
}

Reply answer(const httplib::Request& request, const ListenAddress& address,
             const HttpServer::Handler& handler) {
  if (!is_own_host(request.get_header_value("Host"), address)) {
    return {
        .body = "This server does not go by that name. Use its IP address, or make it listen on NAME:PORT.\n",
        .status = 403};
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return {.body = "This server is read-only.\n", .status = 405};
  }
  try {
    return handler(request.path, {request.params.begin(), request.params.end()});
  } catch (const std::exception& error) {
    return {.body = printable(error.what()) + "\n", .status = 500};
  }
}

void send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  if (reply.status == 405) {
    response.set_header("Allow", "GET, HEAD");
  }
  // A provider's content is not compressed. Brotli would take seconds of the CPU that is being measured.
  const auto shared = std::make_shared<Reply>(std::move(reply));
  response.set_content_provider(shared->body.size(), shared->type,
                                [shared](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
                                  const bool written = sink.write(shared->body.data() + offset, length);
                                  if (written && shared->delivered) {
                                    shared->delivered();
                                  }
                                  return written;
                                });
}

}  // namespace

ListenAddress parse_listen_address(std::string_view text, const std::string& flag) {
  const auto [host, port] = host_and_port(trim(text));
  const bool is_name = host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
  if (host.empty() || !(is_name || is_ip_address(host)) || port.empty() || port.size() > 5 ||
      !is_digits(port) || std::stoi(port) > max_port) {
    throw bad_input({flag}, quote(text) + " is not ADDRESS:PORT",
                    "write 127.0.0.1:9470, or 0.0.0.0:9470 for every interface");
  }
  return {host, std::stoi(port), false};
}

bool is_own_host(std::string_view header, const ListenAddress& address) {
  // The port may be any: a tunnel has its own.
  const auto [host, port] = host_and_port(header);
  return is_digits(port) &&
         (is_loopback(host) || host == address.host ||
          (!is_loopback(address.host) && (is_ip_address(host) || host == lower_case(host_name()))));
}

HttpServer::HttpServer(ListenAddress address, const std::string& flag) : address_(std::move(address)) {
  const auto bind = [&](int port) {
    server_ = std::make_unique<httplib::Server>();  // One that has failed to bind does not try again
    // The library's default is SO_REUSEPORT, under which two campaigns would share one port.
    server_->set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    if (port == 0) {
      return server_->bind_to_any_port(address_.host);
    }
    return server_->bind_to_port(address_.host, port) ? port : -1;
  };
  const int first = address_.port;
  int bound = -1;
  for (int port = first; bound < 0 && port < first + (address_.or_next ? ports_tried : 1); ++port) {
    bound = bind(port);
  }
  if (bound < 0) {
    throw bad_input({flag}, fmt::format("cannot listen on port {} of {}", first, quote(address_.host)),
                    "name an address of this host and a port that is free; port 0 takes any");
  }
  address_.port = bound;
}

HttpServer::~HttpServer() {
  if (thread_.joinable()) {
    server_->stop();
    cut_off_clients(address_.port);
    thread_.join();
  }
}

void HttpServer::start(Handler handler) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(threads); };
  // A connection that is kept alive holds a thread, which wakes a hundred times a second.
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(client_patience_s);
  server_->set_read_timeout(client_patience_s);
  server_->set_write_timeout(client_patience_s);
  server_->set_default_headers({{"Cache-Control", "no-store"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cross-Origin-Resource-Policy", "same-origin"}});
  server_->set_pre_routing_handler(
      [this, handler = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
        const_cast<httplib::Request&>(request).ranges.clear();  // Every reply is whole
        send(answer(request, address_, handler), response);
        return httplib::Server::HandlerResponse::Handled;
      });
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) {  // Until then, `stop` would do nothing
    std::this_thread::yield();
  }
}

std::string HttpServer::url() const {
  const std::string host =
      address_.host == "0.0.0.0" || address_.host == "::" ? lower_case(host_name()) : address_.host;
  return fmt::format("http://{}:{}/", host.find(':') == std::string::npos ? host : "[" + host + "]",
                     address_.port);
}

}  // namespace discobench
