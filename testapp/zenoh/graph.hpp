// Discovery as rmw_zenoh does it: each node and each entity has a liveliness token, whose key says what it
// is, and everybody hears all tokens. The keys have the form that rmw_zenoh's design document gives.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/rtps/matching.hpp"
#include "testapp/core/tracker.hpp"

namespace discobench::zenoh {

/// A participant's name, from its session's id.
std::uint64_t name_of(std::string_view session);

/// What ROS 2 declares for one of the plan's endpoints, or for the two of a service.
struct Entity {
  enum class Kind : std::uint8_t { publisher, subscription, server, client };

  Kind kind = Kind::publisher;
  const v1::Endpoint* endpoint = nullptr;  // Of a service, the request's
  int place = 0;                           // Of that
  std::string name;                        // Without DDS's prefix and suffix
  std::size_t node = 0;

  /// Where its data goes.
  [[nodiscard]] std::string key(std::uint32_t domain) const;
};

/// One participant's nodes and entities.
class Declarations {
 public:
  /// The participant must outlast it.
  Declarations(const v1::Participant& participant, std::uint32_t domain);

  [[nodiscard]] std::string node_token(const std::string& session, std::size_t node) const;
  /// `number` sets it apart from the session's other entities.
  [[nodiscard]] std::string token(const std::string& session, const Entity& entity, std::size_t number) const;
  [[nodiscard]] static std::string all_tokens(std::uint32_t domain);

  std::vector<Entity> entities;

 private:
  [[nodiscard]] std::string head(const std::string& session, std::size_t node, std::size_t number,
                                 const char* kind) const;

  std::uint32_t domain_;
  std::vector<std::string> nodes_;
  bool has_graph_topic_ = false;
};

/// Turns tokens into a participant's matches. For any thread.
class Graph {
 public:
  explicit Graph(Tracker& tracker) : tracker_(tracker) {}

  /// Before the first token. If they `await_routes`, a publisher counts a subscription only while Zenoh too
  /// says that it has somebody to send to.
  void watch(const v1::Participant& participant, Tracker& tracker, bool await_routes);
  void named(const std::string& session) { own_ = session; }
  void token_came(std::string_view token) { change(token, 1); }
  void token_went(std::string_view token) { change(token, -1); }
  /// For the endpoint at this place, among those that were watched first.
  void routed(int place, bool has_route);

 private:
  /// An endpoint as DDS would see it.
  struct End {
    std::string topic;
    const rtps::Policies* policies = nullptr;
    bool is_subscription = false;
  };
  struct Own {
    End end;
    Tracker* tracker = nullptr;
    int place = 0;
    bool has_route = false;
    std::vector<std::uint64_t> withheld;
    Tracker::Status status;
  };

  static std::vector<End> ends_in(const std::vector<std::string_view>& chunks);
  void change(std::string_view token, int by);
  static void report(Own& own, std::uint64_t peer, int by);

  Tracker& tracker_;
  std::string own_;
  std::mutex mutex_;
  std::deque<Own> endpoints_;
  std::multimap<std::string, Own*> by_topic_;
  std::unordered_set<std::size_t> tokens_;                // Their hashes
  std::map<std::uint64_t, int> sessions_;                 // How many tokens each has
  std::map<std::uint64_t, std::set<std::size_t>> nodes_;  // The hashes of their nodes' tokens
};

}  // namespace discobench::zenoh
