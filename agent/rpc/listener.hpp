// Where an agent can be reached: on a Unix socket of its owner's, or on TCP by mutual TLS only.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/program/tls.hpp"
#include "common/units.hpp"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace discobench {

class Listener {
 public:
  Listener(const std::filesystem::path& socket, const std::vector<grpc::Service*>& services);
  /// `address` is ADDRESS:PORT. A connection that stays silent for `timeout` is closed, with its calls.
  Listener(const std::string& address, const TlsCredentials& credentials, Clock::duration timeout,
           const std::vector<grpc::Service*>& services);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Ends the calls that are under way.
  ~Listener();

  /// The one that the kernel chose, if 0 was asked for.
  [[nodiscard]] int port() const { return port_; }

 private:
  std::filesystem::path socket_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace discobench
