#include "testapp/zenoh/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <optional>

#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/participant.hpp"
#include "testapp/core/addresses.hpp"
#include "testapp/core/qos_file.hpp"
#include "testapp/zenoh/endpoints.hpp"
#include "testapp/zenoh/json5.hpp"

namespace discobench::zenoh {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr const char* lease_path = "transport/link/tx/lease";
constexpr const char* keep_alive_path = "transport/link/tx/keep_alive";

std::string tcp(const std::string& address, std::uint32_t number) {
  return fmt::format("tcp/{}:{}", address, number);
}

std::string value_in(const z_owned_config_t& config, const char* path) {
  z_owned_string_t value;
  require(zc_config_get_from_str(z_loan(config), path, &value), std::string("tell its ") + path);
  std::string text(text_of(z_loan(value)));
  z_drop(z_move(value));
  return text;
}

/// Without the place in Zenoh's own source.
std::string cause_in(const std::string& complaint) {
  return complaint.substr(0, complaint.rfind(" at /"));
}

/// Zenoh names no place for a value of the wrong kind. It is the first that earns the same complaint alone.
std::optional<Json5Value> value_at_fault(const std::string& cause, std::string_view text) {
  for (const Json5Value& value : values_in_json5(text)) {
    z_owned_config_t alone;
    if (zc_config_from_str(&alone, value.as_document().c_str()) == Z_OK) {
      z_drop(z_move(alone));
    } else if (cause_in(last_error()) == cause) {
      return value;
    }
  }
  return std::nullopt;
}

/// On its line of the file's `text`, if that can be told.
Error rejection(const std::string& complaint, std::string_view text = {}) {
  std::string cause = cause_in(complaint);
  unsigned line = 0;
  if (const std::size_t arrow = cause.find("--> "); arrow != std::string::npos) {
    line = static_cast<unsigned>(std::strtoul(&cause[arrow + 4], nullptr, 10));
  } else if (const std::optional<Json5Value> value = value_at_fault(cause, text)) {
    line = value->line;
    cause = value->path() + ": " + cause;
  }
  return bad_input({"qos", line},
                   fmt::format("{} {} refuses this file: {}", vendor, ZENOH_C, cause.substr(0, 600)),
                   "it must be the JSON5 of a session's or a router's configuration");
}

/// Unless the plan says: a router calls those before it, and clients begin with different ones, since each
/// takes the first that answers.
std::vector<std::uint32_t> routers_of(const v1::Participant& participant, const v1::Domain& domain) {
  if (participant.has_servers()) {
    return {participant.servers().places().begin(), participant.servers().places().end()};
  }
  std::vector<std::uint32_t> places(participant.server() ? participant.server_place()
                                                         : domain.servers_size());
  for (std::size_t place = 0; place < places.size(); ++place) {
    places[place] = static_cast<std::uint32_t>((place + original_of(participant)) % places.size());
  }
  return places;
}

std::string why_unsupported(const v1::Configuration& configuration, v1::Discovery in_force) {
  const v1::Tuning& wanted = configuration.tuning();
  const v1::Exchange& exchange = configuration.exchange();
  const std::initializer_list<std::pair<bool, const char*>> faults{
      {wanted.has_initial_announcements(),
       "makes no announcements, so `initial_announcements` means nothing"},
      {wanted.has_endpoint_multicast(), "sends its tokens over TCP, so `endpoint_multicast` means nothing"},
      {wanted.client() == v1::CLIENT_PLAIN,
       "tells every session of all tokens, so there is no `client: plain`"},
      {wanted.in_process_shortcut(), "has no short cut between the sessions of a process"},
      {wanted.has_servers() && in_force == v1::DISCOVERY_ROUTER_PER_HOST,
       "has a router on each host here, so `servers` needs `discovery: server`"},
      {wanted.discovery() == v1::DISCOVERY_UNICAST && !configuration.has_exchange(),
       "discovers by `multicast`, `server` or `router-per-host`"},
      {wanted.has_interfaces() && wanted.interfaces() != v1::INTERFACES_ALL,
       "uses all of a host's `interfaces` here"},
      {exchange.instances() > 0, "has no instances"},
      {exchange.batch() > 0, "batches by itself, so `batch` means nothing"}};
  const auto* const first = std::ranges::find_if(faults, [](const auto& fault) { return fault.first; });
  return first == faults.end() ? "" : fmt::format("{} {}", vendor, first->second);
}

/// See "Known limits" in docs/middleware.md.
v1::Resolution::Hazard blocked_queue() {
  v1::Resolution::Hazard hazard;
  hazard.set_log("Unable to push non droppable network message");
  hazard.set_evidence("Zenoh waited on a link's full queue until it closed that link");
  hazard.set_remedy("raise `transport/link/tx/queue/size/control` to 16 in the routers' file");
  return hazard;
}

}  // namespace

Config::Config(const v1::Configuration& configuration) : from_user_(configuration.has_qos_xml()) {
  const std::string given = from_user_ ? configuration.qos_xml()
                                       : std::string(built_in_profile(configuration.profile() + ".json5"));
  if (trim(given).starts_with('<')) {
    throw bad_input(
        {"qos"}, "this is XML, as the QoS of a DDS is, and Zenoh's configuration is JSON5",
        "pair each file with its middleware under `cases`, as in {middleware: NAME, qos: my.xml}");
  }
  if (zc_config_from_str(&config_, given.c_str()) != Z_OK) {
    throw rejection(last_error(), given);
  }
  refuse_security();
  v1::Tuning& in_force = *resolution.mutable_in_force();
  in_force.set_transport(v1::TRANSPORT_TCP);
  if (configuration.shares_process()) {
    in_force.set_in_process_shortcut(false);
  }
  choose_discovery(configuration);
  resolution.set_unsupported(why_unsupported(configuration, in_force.discovery()));
  set_timers(configuration.tuning());
  confine();
  if (!configuration.has_exchange() && in_force.discovery() != v1::DISCOVERY_MULTICAST) {
    *resolution.add_hazards() = blocked_queue();
  }

  // rmw_zenoh's `system_default`.
  resolution.mutable_writer_default()->set_reliable(true);
  resolution.mutable_reader_default()->set_reliable(true);
  v1::Resolution::Footprint& footprint = *resolution.mutable_footprint();
  footprint.set_memory_bytes(4 << 20);
  footprint.set_memory_bytes_per_peer(in_force.discovery() == v1::DISCOVERY_SERVER ? 4 << 10 : 96 << 10);
  footprint.set_memory_bytes_per_endpoint(2 << 10);
  footprint.set_threads(10);
  resolution.set_effective_qos(text());
  if (configuration.has_deployment()) {
    deploy(configuration);
  }
}

std::string Config::text() const {
  z_owned_string_t whole;
  require(zc_config_to_string(z_loan(config_), &whole), "write its configuration");
  const std::string copy(text_of(z_loan(whole)));
  z_drop(z_move(whole));
  return copy + "\n";
}

void Config::deploy(const v1::Configuration& configuration) {
  const bool is_router = configuration.deployment().participant().server();
  place_endpoints(configuration.deployment());
  v1::Resolution::Deployed& deployed = *resolution.mutable_deployed();
  deployed.set_file("zenoh.json5");
  deployed.set_text(text());
  deployed.set_rmw("rmw_zenoh_cpp");
  deployed.set_variable(!configuration.has_ros() ? "ZENOH_CONFIG"
                        : is_router              ? "ZENOH_ROUTER_CONFIG_URI"
                                                 : "ZENOH_SESSION_CONFIG_URI");
  if (is_router) {
    deployed.set_command(configuration.has_ros() ? "ros2 run rmw_zenoh_cpp rmw_zenohd"
                                                 : "zenohd -c zenoh.json5");
  }
}

std::string Config::get(const char* path) const {
  return value_in(config_, path);
}

void Config::set(const char* path, const std::string& json) {
  require(zc_config_insert_json5(z_loan_mut(config_), path, json.c_str()),
          fmt::format("set {} to {}", path, json));
}

void Config::replace(const char* path, const std::string& json, const std::string& what_instead) {
  z_owned_config_t usual;
  z_config_default(&usual);
  const std::string before = get(path);
  const bool said = before != value_in(usual, path);
  z_drop(z_move(usual));
  set(path, json);
  if (from_user_ && said && before != get(path)) {
    resolution.add_overrides(path + (" " + what_instead));
  }
}

v1::Discovery Config::read_shape() {
  const std::string mode = get("mode") == "null" ? R"("peer")" : get("mode");
  const PeerList called = hosts_in(get("connect/endpoints"), mode);
  v1::Resolution::Shape& shape = *resolution.mutable_shape();
  called.describe(shape);
  shape.set_is_routers(mode == R"("router")");
  shape.set_brokers(get("routing/router/peers_failover_brokering") != "false");
  is_client_ = mode == R"("client")";
  listens_on_loopback_ = hosts_in(get("listen/endpoints"), mode).only_loopback();
  if (shape.is_routers() || shape.lists_own_host()) {
    return v1::DISCOVERY_ROUTER_PER_HOST;
  }
  return is_client_ || get("scouting/multicast/enabled") == "false" || !called.empty()
             ? v1::DISCOVERY_SERVER
             : v1::DISCOVERY_MULTICAST;
}

void Config::choose_discovery(const v1::Configuration& configuration) {
  const v1::Tuning& wanted = configuration.tuning();
  const v1::Discovery said = read_shape();
  const v1::Discovery mode = wanted.has_discovery() ? wanted.discovery() : said;
  v1::Resolution::Shape& shape = *resolution.mutable_shape();
  v1::Tuning& in_force = *resolution.mutable_in_force();
  in_force.set_discovery(mode);
  if (configuration.any_interface()) {
    in_force.set_interfaces(v1::INTERFACES_ALL);
  }
  if (shape.lists_own_host() && shape.hosts_listed() > 0 && !shape.is_routers() && !wanted.has_discovery()) {
    throw bad_input({"qos"},
                    "connect/endpoints has a router on loopback beside others, which is no layout that "
                    "discobench can run",
                    "choose one with `discovery: router-per-host` or `discovery: server`");
  }
  if (from_user_ && mode != said && !shape.is_routers() && !configuration.has_exchange()) {
    resolution.add_overrides("the way to discover is replaced by the key `discovery`");
  }
  // The key `server` asks for clients, unless the file's peers can call each other.
  if (mode != said || shape.is_routers()) {
    is_client_ = mode == v1::DISCOVERY_SERVER;
    listens_on_loopback_ = mode == v1::DISCOVERY_ROUTER_PER_HOST;
  } else if (mode == v1::DISCOVERY_SERVER && wanted.has_discovery() && listens_on_loopback_ && !is_client_) {
    is_client_ = true;
    resolution.add_overrides(
        "the file's peers listen only on loopback, and `discovery: server` makes them clients");
  } else if (mode == v1::DISCOVERY_SERVER && !is_client_) {
    resolution.add_overrides(
        "the file is a peer's, so the participants are peers that meet through the router");
  }
  listens_on_loopback_ = listens_on_loopback_ || (mode == v1::DISCOVERY_ROUTER_PER_HOST && !from_user_);
  shape.set_keeps_to_loopback(mode == v1::DISCOVERY_SERVER && !is_client_ && listens_on_loopback_);
  if (mode == v1::DISCOVERY_MULTICAST && listens_on_loopback_) {
    resolution.set_keeps_to_one_host("listen/endpoints with only loopback");
  }
  if (mode == v1::DISCOVERY_SERVER || mode == v1::DISCOVERY_ROUTER_PER_HOST) {
    in_force.set_servers(wanted.has_servers()                 ? wanted.servers()
                         : shape.is_routers() || mode != said ? 1
                                                              : std::max(1U, shape.hosts_listed()));
    in_force.set_client(v1::CLIENT_SUPER);
    resolution.set_server_on_each_host(mode == v1::DISCOVERY_ROUTER_PER_HOST);
  }
  for (const char* path : {"listen/endpoints", "connect/endpoints"}) {
    replace(path, "[]", "are replaced by the lab's, over TCP");
  }
  // What is stored stands for the same layout.
  std::vector<std::string> routers;
  if (mode == v1::DISCOVERY_ROUTER_PER_HOST && !shape.is_routers()) {
    routers.push_back(tcp(loopback, 7447));
  }
  while (routers.size() < (shape.is_routers() ? shape.hosts_listed() : in_force.servers())) {
    routers.push_back(tcp(stand_in(routers.size() + 1, false), 7447));
  }
  use(shape.is_routers() ? "router"
      : is_client_       ? "client"
                         : "peer",
      listens_on_loopback_ && !is_client_ && !shape.is_routers() ? std::vector{tcp(loopback, 0)}
                                                                 : std::vector<std::string>(),
      routers, mode == v1::DISCOVERY_MULTICAST);
}

void Config::set_timers(const v1::Tuning& wanted) {
  const auto set_by_key = [&](const char* path, double value, const std::string& key) {
    replace(path, std::to_string(std::max(1LL, std::llround(value))), "is replaced by the key `" + key + "`");
  };
  v1::Tuning& in_force = *resolution.mutable_in_force();
  if (wanted.has_lease()) {
    set_by_key(lease_path, 1000 * wanted.lease(), "lease");
  }
  in_force.set_lease(parse_number(get(lease_path)) / 1000);
  // Zenoh counts the keep-alives in a lease.
  if (wanted.has_announcement_period()) {
    set_by_key(keep_alive_path, in_force.lease() / wanted.announcement_period(), "announcement_period");
  }
  in_force.set_announcement_period(in_force.lease() / std::max(1.0, parse_number(get(keep_alive_path))));
  if (wanted.has_receive_buffer()) {
    set_by_key("transport/link/tcp/so_rcvbuf", wanted.receive_buffer(), "receive_buffer");
  }
  if (const std::string buffer = get("transport/link/tcp/so_rcvbuf"); buffer != "null") {
    in_force.set_receive_buffer(static_cast<std::uint32_t>(parse_number(buffer)));
  }
}

void Config::refuse_security() const {
  const auto refuse = [](const std::string& what) {
    throw bad_input({"qos"}, "the file has " + what + ", whose cost discobench cannot measure",
                    "to measure the same system without that, leave it out of a copy of the file");
  };
  for (const char* credential : {"usrpwd/user", "usrpwd/dictionary_file", "pubkey/public_key_pem",
                                 "pubkey/public_key_file", "pubkey/known_keys_file"}) {
    if (get((std::string("transport/auth/") + credential).c_str()) != "null") {
      refuse("authentication under transport/auth");
    }
  }
  const std::string endpoints = get("listen/endpoints") + get("connect/endpoints");
  for (const char* protocol : {"tls", "quic"}) {
    if (endpoints.find(fmt::format("\"{}/", protocol)) != std::string::npos) {
      refuse(fmt::format("an endpoint over {}", protocol));
    }
  }
}

void Config::confine() {
  replace("id", "null", "is left out: each session needs its own");
  replace("transport/shared_memory/enabled", "false", "is turned off");
  for (const char* path : {"transport/auth", "transport/link/tls"}) {
    replace(path, "{}", "is left out: nothing uses it");
  }
  replace("plugins_loading/enabled", "false", "is turned off");
  replace("transport/link/protocols", R"(["tcp"])", "becomes TCP alone");
  replace("scouting/multicast/address", R"("224.0.0.224:7446")", "is replaced by the lab's");
  replace("scouting/multicast/interface", R"("auto")", "is replaced by the lab's");
  replace("timestamping/enabled", "true", "is turned on, as ROS 2 needs it");
  // Otherwise a client gives up at once if its router is away.
  replace("connect/timeout_ms", "-1", "is lifted, so that a session waits for its router");
  replace("connect/exit_on_failure", "false", "is turned off, so that a session waits for its router");
}

void Config::use(const std::string& mode, const std::vector<std::string>& listen,
                 const std::vector<std::string>& connect, bool scouts) {
  const auto list = [](const std::vector<std::string>& all) {
    return all.empty() ? "[]" : fmt::format(R"(["{}"])", fmt::join(all, R"(", ")"));
  };
  set("mode", '"' + mode + '"');
  set("listen/endpoints", list(listen));
  set("connect/endpoints", list(connect));
  set("scouting/multicast/enabled", scouts ? "true" : "false");
}

void Config::try_out() {
  use("peer", {}, {}, false);
  z_owned_session_t session;
  if (open(session) != Z_OK) {
    throw rejection(last_error());
  }
}

void Config::place(const v1::Assignment& assignment, const std::string& id) {
  set("id", '"' + id + '"');
  place_endpoints(assignment);
}

void Config::place_endpoints(const v1::Assignment& assignment) {
  const v1::Domain& domain = assignment.domain();
  const v1::Participant& participant = assignment.participant();
  const std::string own = assignment.configuration().any_interface() ? "0.0.0.0" : assignment.address();
  const std::vector any_port{tcp(listens_on_loopback_ ? loopback : own, 0)};
  const v1::Discovery mode = resolution.in_force().discovery();
  std::vector<std::string> routers;
  for (const std::uint32_t place : routers_of(participant, domain)) {
    const v1::Domain::Server& server = domain.servers(static_cast<int>(place));
    const bool by_loopback = mode == v1::DISCOVERY_ROUTER_PER_HOST && !participant.server();
    // Routers start together, so a first call may be refused.
    routers.push_back(tcp(by_loopback ? loopback : server.address(), server.port()) +
                      (participant.server() ? "#retry_period_init_ms=20" : ""));
  }
  if (participant.server()) {
    const std::uint32_t number = domain.servers(static_cast<int>(participant.server_place())).port();
    std::vector listened{tcp(own, number)};
    if (participant.has_servers() && own == assignment.address() && own != loopback) {
      listened.push_back(tcp(loopback, number));
    }
    use("router", listened, routers, false);
  } else if (mode == v1::DISCOVERY_ROUTER_PER_HOST || mode == v1::DISCOVERY_SERVER) {
    use(is_client_ ? "client" : "peer", is_client_ ? std::vector<std::string>() : any_port, routers, false);
  } else if (mode == v1::DISCOVERY_UNICAST) {  // Of a latency or throughput test, whose receiver listens
    const std::vector receiver{
        tcp(domain.peers().rbegin()->address(), middleware::first_port(domain) + port::server_offset)};
    participant.index() == 1 ? use("peer", receiver, {}, false) : use("peer", {}, receiver, false);
  } else {
    use("peer", any_port, {}, true);
    set("scouting/multicast/address", fmt::format(R"("224.0.0.224:{}")", middleware::first_port(domain)));
    if (!assignment.configuration().any_interface()) {
      set("scouting/multicast/interface", '"' + assignment.address() + '"');
    }
  }
}

z_result_t Config::open(z_owned_session_t& session) {
  return z_open(&session, z_move(config_), nullptr);
}

}  // namespace discobench::zenoh
