// A participant is a session, which does at its start what rmw_zenoh does for a ROS 2 process.
#include <fmt/format.h>

#include <future>
#include <set>
#include <thread>

#include "testapp/core/library.hpp"
#include "testapp/zenoh/config.hpp"
#include "testapp/zenoh/graph.hpp"
#include "testapp/zenoh/samples.hpp"

namespace discobench {
namespace zenoh {
namespace {

constexpr std::size_t history_depth = 10;
/// Of each sample: its number, its time, and its publisher's id with that id's length.
constexpr std::size_t attachment_size = 8 + 8 + 1 + 16;
constexpr std::uint64_t heartbeat_period_ms = 500;
constexpr std::chrono::milliseconds router_look_period{5};

std::string text_of(const z_id_t& id) {
  z_owned_string_t owned;
  z_id_to_string(&id, &owned);
  std::string text(zenoh::text_of(z_loan(owned)));
  z_drop(z_move(owned));
  return text;
}

constexpr std::array<std::uint8_t, 4> little_endian_cdr{0, 1, 0, 0};

z_result_t put(const ze_owned_advanced_publisher_t& publisher, std::vector<std::uint8_t> cdr) {
  cdr.insert(cdr.begin(), little_endian_cdr.begin(), little_endian_cdr.end());
  const std::array<std::uint8_t, attachment_size> about{};
  z_owned_bytes_t payload;
  z_owned_bytes_t attachment;
  z_bytes_copy_from_buf(&payload, cdr.data(), cdr.size());
  z_bytes_copy_from_buf(&attachment, about.data(), about.size());
  ze_advanced_publisher_put_options_t options;
  ze_advanced_publisher_put_options_default(&options);
  options.put_options.attachment = z_move(attachment);
  return ze_advanced_publisher_put(z_loan(publisher), z_move(payload), &options);
}

class DataSender final : public exchange::SampleWriter {
 public:
  explicit DataSender(const ze_owned_advanced_publisher_t& publisher) : publisher_(publisher) {}
  bool write(const exchange::Sample& sample) override {
    return put(publisher_, exchange::serialized(sample)) == Z_OK;
  }

 private:
  const ze_owned_advanced_publisher_t& publisher_;
};

/// `handler` is null for a topic without data.
void take_data(z_loaned_sample_t* sample, void* handler) {
  if (handler == nullptr) {
    return;
  }
  std::vector<std::uint8_t> whole(std::max(z_bytes_len(z_sample_payload(sample)), little_endian_cdr.size()));
  z_bytes_reader_t reader = z_bytes_get_reader(z_sample_payload(sample));
  z_bytes_reader_read(&reader, whole.data(), whole.size());
  if (const auto data = exchange::sample_in(std::span(whole).subspan(little_endian_cdr.size()))) {
    static_cast<exchange::SampleHandler*>(handler)->deliver(*data, false);
  }
}

class Participant final : public ros::Layer {
 public:
  Participant(const v1::Assignment& assignment, Tracker& tracker, exchange::Channel& data,
              const std::optional<middleware::SampleEndpoints>& samples)
      : assignment_(assignment),
        tracker_(tracker),
        data_(data),
        samples_(samples),
        config_(assignment.configuration()),
        declarations_(assignment.participant(), domain()),
        graph_(tracker) {
    config_.place(assignment, id_);
    // Ahead of the start: others hear of a router long before its session is open.
    tracker.named(name_of(id_));
    graph_.named(id_);
    if (assignment.configuration().has_exchange()) {
      declarations_.entities.clear();
    } else {
      graph_.watch(assignment.participant(), tracker, true);
    }
    if (samples) {
      graph_.watch(samples->assignment.participant(), samples->tracker, false);
    }
    if (!assignment.participant().server() && !assignment.domain().servers().empty()) {
      tracker_.follow_servers_by([this] { follow_routers(); });
    }
  }

  void enable() {
    require(config_.open(session_), "open a session");
    if (assignment_.participant().server()) {
      return;
    }
    follow_tokens();
    if (!is_ros_process(assignment_.participant())) {
      create_node(0);
      std::ranges::for_each(declarations_.entities, [this](const Entity& entity) { declare(entity); });
    }
    if (samples_) {
      for (const Entity& entity : Declarations(samples_->assignment.participant(), domain()).entities) {
        open_samples(session(), entity.key(domain()), *entity.endpoint, *samples_);
        declare_token(declarations_.token(id_, entity, tokens_.size()));
      }
    }
    if (!assignment_.domain().servers().empty()) {
      look_at_routers();
    }
  }

  void create_node(int place) override { declare_token(declarations_.node_token(id_, place)); }

  // The graph's endpoints, and the second half of a service, are no entities.
  ros::Gid create(int place) override {
    const auto entity = std::ranges::lower_bound(declarations_.entities, place, {}, &Entity::place);
    if (entity != declarations_.entities.end() && entity->place == place) {
      declare(*entity);
    }
    return {};
  }

  void publish(const ros::Graph& /*graph*/) override {}  // The tokens are the graph

  void publish(int place, const ros::ParameterEvent& event) override {
    require(put(publishers_.at(place), ros::serialized(event)), "publish a sample");
  }

  [[nodiscard]] ros::Gid gid() const override { return {}; }

  void leave() { require(z_close(z_loan_mut(session_), nullptr), "close the session"); }

 private:
  struct Route {
    Graph& graph;
    int place;
  };

  [[nodiscard]] std::uint32_t domain() const { return assignment_.domain().id(); }
  [[nodiscard]] const z_loaned_session_t* session() const { return z_loan(session_); }

  void hear(const z_loaned_sample_t* sample) {
    z_view_string_t key;
    z_keyexpr_as_view_string(z_sample_keyexpr(sample), &key);
    const std::string_view token = zenoh::text_of(z_loan(key));
    z_sample_kind(sample) == Z_SAMPLE_KIND_PUT ? graph_.token_came(token) : graph_.token_went(token);
  }

  /// It waits for those that are there, and then subscribes, with history.
  void follow_tokens() {
    const std::string all = Declarations::all_tokens(domain());
    z_owned_closure_reply_t replies;
    z_closure_reply(
        &replies,
        [](z_loaned_reply_t* reply, void* self) {
          if (z_reply_is_ok(reply)) {
            static_cast<Participant*>(self)->hear(z_reply_ok(reply));
          }
        },
        [](void* self) { static_cast<Participant*>(self)->all_replied_.set_value(); }, this);
    require(z_liveliness_get(session(), KeyExpression(all).get(), z_move(replies), nullptr),
            "ask for the tokens");
    all_replied_.get_future().wait();

    z_owned_closure_sample_t changes;
    z_closure_sample(
        &changes,
        [](z_loaned_sample_t* sample, void* self) { static_cast<Participant*>(self)->hear(sample); }, nullptr,
        this);
    z_liveliness_subscriber_options_t options{.history = true};
    require(z_liveliness_declare_background_subscriber(session(), KeyExpression(all).get(), z_move(changes),
                                                       &options),
            "subscribe to the tokens");
  }

  void declare_token(const std::string& key) {
    require(z_liveliness_declare_token(session(), &tokens_.emplace_back(), KeyExpression(key).get(), nullptr),
            "declare a token");
  }

  void declare(const Entity& entity) {
    const std::string text = entity.key(domain());
    const KeyExpression key(text);
    if (entity.kind == Entity::Kind::publisher) {
      declare_publisher(key, entity);
    } else if (entity.kind == Entity::Kind::subscription) {
      declare_subscriber(key, entity);
    } else if (entity.kind == Entity::Kind::server) {
      z_owned_closure_query_t queries;
      z_closure_query(&queries, [](z_loaned_query_t* /*query*/, void* /*context*/) {}, nullptr, nullptr);
      z_queryable_options_t options;
      z_queryable_options_default(&options);
      options.complete = true;
      require(z_declare_background_queryable(session(), key.get(), z_move(queries), &options),
              "declare a queryable");
    } else {
      z_querier_options_t options;
      z_querier_options_default(&options);
      options.target = Z_QUERY_TARGET_ALL_COMPLETE;
      require(z_declare_querier(session(), &queriers_.emplace_back(), key.get(), &options),
              "declare a querier");
    }
    declare_token(declarations_.token(id_, entity, tokens_.size()));
  }

  void declare_publisher(const KeyExpression& key, const Entity& entity) {
    ze_advanced_publisher_options_t options;
    ze_advanced_publisher_options_default(&options);
    if (entity.endpoint->durable()) {
      options.publisher_detection = true;
      ze_advanced_publisher_cache_options_default(&options.cache);
      options.cache.max_samples = history_depth;
      options.sample_miss_detection = {entity.endpoint->reliable(),
                                       ZE_ADVANCED_PUBLISHER_HEARTBEAT_MODE_SPORADIC, heartbeat_period_ms};
    }
    if (const v1::Endpoint& endpoint = *entity.endpoint; endpoint.has_flow()) {
      as_rmw_zenoh(options.publisher_options, endpoint.reliable(), ros::history_depth(endpoint) == 0);
    }
    ze_owned_advanced_publisher_t& publisher = publishers_[entity.place];
    require(ze_declare_advanced_publisher(session(), &publisher, key.get(), &options), "declare a publisher");
    if (entity.endpoint->has_flow()) {
      data_.attach(entity.place, std::make_unique<DataSender>(publisher));
    }
    z_owned_closure_matching_status_t changes;
    z_closure_matching_status(
        &changes,
        [](const z_matching_status_t* status, void* context) {
          const Route& route = *static_cast<Route*>(context);
          route.graph.routed(route.place, status->matching);
        },
        nullptr, &routes_.emplace_back(Route{graph_, entity.place}));
    require(ze_advanced_publisher_declare_background_matching_listener(z_loan(publisher), z_move(changes)),
            "watch a publisher");
  }

  void declare_subscriber(const KeyExpression& key, const Entity& entity) {
    const v1::Endpoint& endpoint = *entity.endpoint;
    ze_advanced_subscriber_options_t options;
    ze_advanced_subscriber_options_default(&options);
    if (endpoint.durable()) {
      options.subscriber_detection = true;
      options.query_timeout_ms = UINT64_MAX;
      options.history = {.is_enabled = true, .detect_late_publishers = true, .max_samples = history_depth};
      options.recovery = {endpoint.reliable(), {.is_enabled = endpoint.reliable()}};
    }
    z_owned_closure_sample_t samples;
    z_closure_sample(&samples, take_data, nullptr,
                     endpoint.has_flow() ? &data_.handler(entity.place) : nullptr);
    require(ze_declare_background_advanced_subscriber(session(), key.get(), z_move(samples), &options),
            "declare a subscriber");
  }

  /// A router has no token, and this release tells nobody when a link goes.
  void follow_routers() {
    look_at_routers();
    std::thread([this] {
      while (true) {
        std::this_thread::sleep_for(router_look_period);
        look_at_routers();
      }
    }).detach();
  }

  void look_at_routers() {
    std::set<std::uint64_t> now;
    z_owned_closure_zid_t each;
    z_closure_zid(
        &each,
        [](const z_id_t* id, void* all) {
          static_cast<std::set<std::uint64_t>*>(all)->insert(name_of(text_of(*id)));
        },
        nullptr, &now);
    z_info_routers_zid(session(), z_move(each));
    for (const std::uint64_t name : routers_) {
      if (!now.contains(name)) {
        tracker_.peer_lost(name);
      }
    }
    for (const std::uint64_t name : now) {
      if (!routers_.contains(name)) {
        tracker_.peer_found(name);
      }
    }
    routers_ = std::move(now);
  }

  const v1::Assignment& assignment_;
  Tracker& tracker_;
  exchange::Channel& data_;
  std::optional<middleware::SampleEndpoints> samples_;
  Config config_;
  Declarations declarations_;
  Graph graph_;
  z_owned_session_t session_{};
  std::string id_ = fmt::format("{:x}{:016x}", z_random_u64() | 1ULL << 63U, z_random_u64());
  std::promise<void> all_replied_;
  std::deque<z_owned_liveliness_token_t> tokens_;
  std::map<int, ze_owned_advanced_publisher_t> publishers_;  // By their places
  std::deque<z_owned_querier_t> queriers_;
  std::deque<Route> routes_;
  std::set<std::uint64_t> routers_;
};

void pass_log_on() {
  zc_owned_closure_log_t lines;
  zc_closure_log(
      &lines,
      [](zc_log_severity_t severity, const z_loaned_string_t* line, void* /*context*/) {
        log_library_line(severity == ZC_LOG_SEVERITY_ERROR, zenoh::text_of(line));
      },
      nullptr, nullptr);
  zc_init_log_with_callback(ZC_LOG_SEVERITY_WARN, z_move(lines));
}

}  // namespace
}  // namespace zenoh

const middleware::Needs middleware::needs{.streams = true};

v1::Description middleware::describe() {
  v1::Description description;
  *description.mutable_library() = loaded_library(zenoh::vendor, "libzenohc", ZENOH_C);
  for (const auto mode : {v1::DISCOVERY_MULTICAST, v1::DISCOVERY_SERVER, v1::DISCOVERY_ROUTER_PER_HOST,
                          v1::DISCOVERY_UNICAST}) {
    description.add_discoveries(mode);
  }
  description.add_transports(v1::TRANSPORT_TCP);
  description.set_protocol("zenoh");
  description.set_server_noun("router");
  description.set_exchange(true);
  return description;
}

v1::Resolution middleware::resolve(const v1::Configuration& configuration) {
  zenoh::Config config(configuration);
  if (configuration.has_qos_xml()) {
    config.try_out();
  }
  return config.resolution;
}

middleware::Controls middleware::prepare(const v1::Assignment& assignment, Tracker& tracker,
                                         exchange::Channel& data,
                                         const std::optional<SampleEndpoints>& samples) {
  static std::once_flag logging;
  std::call_once(logging, zenoh::pass_log_on);
  const auto participant = std::make_shared<zenoh::Participant>(assignment, tracker, data, samples);
  return {[participant] { participant->enable(); }, [participant] { participant->leave(); }, participant};
}

}  // namespace discobench
