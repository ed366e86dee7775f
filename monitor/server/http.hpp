// A read-only web server. The only file that uses cpp-httplib is its source.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

namespace httplib {
class Server;
}

namespace discobench {

struct ListenAddress {
  std::string host = "127.0.0.1";
  int port = 9470;      // 0 for any
  bool or_next = true;  // A busy port gives the next free one
};

/// ADDRESS:PORT, as the user gave it to `flag`. Throws bad input.
ListenAddress parse_listen_address(std::string_view text, const std::string& flag);

/// Whether a request with this Host header is meant for us. A page of another site can point its own
/// name at our address, and only this header then tells its requests apart.
bool is_own_host(std::string_view header, const ListenAddress& address);

struct Reply {
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  int status = 200;
  std::function<void()> delivered;  // Called once all of the body is written
};

class HttpServer {
 public:
  using Query = std::map<std::string, std::string>;
  using Handler = std::function<Reply(const std::string& path, const Query& query)>;

  /// Takes the port. Throws bad input, at `flag`, if it cannot.
  HttpServer(ListenAddress address, const std::string& flag);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Cuts off the clients that are still there.
  ~HttpServer();

  /// Answers GET and HEAD from now on, on several threads of its own.
  void start(Handler handler);

  /// Where a browser finds it.
  [[nodiscard]] std::string url() const;

 private:
  ListenAddress address_;
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace discobench
