// What discobench advises: its words, its values, and that the real libraries accept it for many points.
#include "manager/plan/cures.hpp"

#include "agent/host/apps.hpp"
#include "agent/host/testapps.hpp"
#include "common/file.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Remedy, IsWordedAsAlternativesWithoutThoseThatDoNotApply) {
  const Cure keys{.keys = {{"a", "1"}, {"b", "2s"}}};
  const Cure more{.keys = {{"b", "3s"}, {"c", "x"}}};
  EXPECT_EQ(in_words({keys.with(more), Cure().with(more), Cure{"mend it"}.with(keys), {"stop it"}}),
            "set `a: 1`, `b: 2s` and `c: x`; or mend it, and set `a: 1` and `b: 2s`; or stop it");
  EXPECT_EQ(with_remedy("it broke", {Cure()}), "it broke");
}

/// A lab with the test applications of this build, and `ddsperf` as an app.
class Cures : public testing::Test {
 protected:
  Cures() {
    std::filesystem::create_directories(folder_);
    replace_file(
        folder_ / "robot.json",
        R"({"nodes": [{"node_name": "a", "process": "p", "publishers": [{"topic_name": "/t", "msg_type": "T"}]},
                 {"node_name": "b", "process": "q", "subscribers": [{"topic_name": "/t", "msg_type": "T"}]}]})");
    const auto bin = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "bin";
    v1::Host host;
    for (const std::string name : {"fastdds", "cyclonedds", "zenoh"}) {
      if (const Testapp testapp{bin / ("discobench-testapp-" + name)};
          std::filesystem::exists(testapp.program)) {
        (*host.mutable_testapps())[name] = (testapps_[name] = testapp).describe(folder_);
      }
    }
    (*host.mutable_testapps())["own"] = describe_app(app);
    host.set_cores(2);
    host.set_rmem_max_bytes(212992);
    host.set_first_ephemeral_port(32768);
    for (const std::string number : {"1", "2", "3", "4"}) {
      host.set_name("host" + number);
      host.set_address4("198.18.0." + number);
      host.set_address6("2001:2::" + number);
      hosts_.push_back(host);
    }
  }
  ~Cures() override { std::filesystem::remove_all(folder_); }

  v1::Point point_of(const std::string& keys, const Cure& cure = {}) {
    std::vector<std::string> sets;
    for (const auto& [key, value] : cure.keys) {
      sets.push_back(key + "=" + value);
    }
    const Resolver resolver = [&](const std::string& name, const v1::Configuration& configuration) {
      const auto [entry, added] = resolutions_.try_emplace(name + configuration.SerializeAsString());
      if (added) {
        entry->second = name == "own" ? resolve_app(app, configuration)
                                      : testapps_.at(name).resolve(configuration, folder_);
      }
      return entry->second;
    };
    return resolve_campaign(expand_campaign("{" + keys + "}", folder_ / "c.yaml", sets), hosts_, resolver)
        .point(1);
  }

  v1::Settings settings_of(const std::string& keys) { return point_of(keys).settings(); }

  Remedy all_cures(const v1::Settings& settings) {
    const v1::Host& host = hosts_.front();
    v1::HostResult overflowed;
    overflowed.set_receive_buffer_granted_bytes(host.rmem_max_bytes());
    std::vector<v1::Step> steps(settings.steps().begin(), settings.steps().end());
    std::ranges::for_each(steps, [](v1::Step& step) { step.has_for_s() ? step.set_for_s(26) : void(); });
    const bool discovery = !is_exchange(settings.test());
    Remedy all = cures::without_multicast(settings, host);
    all.insert(all.end(),
               {cures::longer_timeout(settings, 1e9), cures::slower_clock(settings),
                cures::real_clock(settings), cures::lease_of(settings, 0.5), cures::lease_of(settings, 2000),
                cures::frequent_announcements(settings),
                discovery ? cures::longer_idle(settings) : cures::longer_exchange(settings),
                is_by_wire(settings) ? cures::longer_quiet_time(settings) : Cure(),
                settings.transport() == v1::TRANSPORT_UDP6 ? cures::over_udp4(settings) : Cure(),
                cures::assigned_ids(settings), cures::on_one_host(settings), cures::no_loss(settings),
                cures::no_multicast_loss(settings), cures::faster_links(settings),
                settings.transport() == v1::TRANSPORT_TCP
                    ? Cure()
                    : cures::larger_receive_buffer(settings, overflowed, host.rmem_max_bytes()),

                cures::one_middleware(settings), cures::one_qos(settings), cures::one_more_server(settings),
                cures::other_steps(settings, steps)});
    std::erase_if(all, [](const Cure& cure) { return cure.keys.empty(); });
    return all;
  }

  static constexpr const char* app = "ddsperf sub";
  std::filesystem::path folder_ =
      std::filesystem::path(testing::TempDir()) / ("cures" + std::to_string(getpid()));
  Testapps testapps_;
  std::vector<v1::Host> hosts_;
  std::map<std::string, v1::Resolution> resolutions_;
};

TEST_F(Cures, EachIsAcceptedByThePointThatItIsFor) {
  const std::string fleet = "topology: robot.json, robots: 2, placement: robot-per-host, ";
  const std::string served = "participants: 4, discovery: server, servers: 2, ";
  const std::string grouped = "participants: 4, groups: {g: {participants: 1, ";
  const std::vector<std::string> shapes{
      "participants: 4",
      "participants: 24, qos: default, participant_ids: auto, discovery: multicast",
      "participants: 4, transport: udp6, loss: 5%",
      served + "scenarios: {a b: [{crash: server, for: 1s}, {join: 1}]}",
      "participants: 4, discovery: static",
      "participants: 4, transport: tcp, discovery: unicast",
      "participants: 4, security: secure-discovery",
      "participants: 4, completion: wire",
      "participants: 4, slowdown: 3, link_rate: 1Mbit, multicast_rate: 100kbit, multicast_loss: 5%",
      "participants: 4, host_cores: 0.05, slowdown: 40",
      "participants: 4, scenarios: {s: [{outage: 25%, for: 1s, times: 2}, {wait: 1s}]}",
      grouped + "middleware: cyclonedds, qos: default}}, discovery: multicast",
      grouped + "hosts: 1, link_rate: 2Gbit, lease: 1s, announcement_period: 0.2s}}",
      grouped + "app: own}}",
      fleet + "discovery: multicast, link_rate: 50Mbit, medium: shared, host_cores: 2",
      fleet + "scenarios: {s: [{crash: robot2, for: 1s}]}",
      "test: latency, loss: 5%, link_rate: 1Mbit",
      "test: throughput, sample_count: 10, timeout: 1.5s"};
  std::size_t tried = 0;
  for (const auto& middleware : testapps_) {
    for (const std::string& shape : shapes) {
      const std::string keys = "middleware: " + middleware.first + ", " + shape;
      const v1::Point point = point_of(keys);
      for (const Cure& cure : point.skipped().empty() ? all_cures(point.settings()) : Remedy()) {
        SCOPED_TRACE(keys + ": " + in_words({cure}));
        v1::Point cured;
        EXPECT_EQ(refusal_of([&] { cured = point_of(keys, cure); }), "(accepted)");
        EXPECT_EQ(cured.skipped(), "");
        EXPECT_LE(cured.obstacles_size(), point.obstacles_size());
        EXPECT_NE(to_json(cured.settings()), to_json(point.settings()));
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 200U);
}

TEST_F(Cures, LeaveOutWhatThePointCannotTake) {
  const auto ways = [&](const std::string& keys) {
    return in_words(cures::without_multicast(settings_of("participants: 2, " + keys), hosts_.front()));
  };
  EXPECT_EQ(ways("middleware: fastdds"), "set `discovery: unicast`; or set `discovery: server`");
  EXPECT_EQ(ways("middleware: cyclonedds, participant_ids: auto"),
            "set `discovery: unicast` and `participant_ids: assigned`");
  EXPECT_EQ(ways("app: own"), "");
  EXPECT_TRUE(cures::lease_of(settings_of("test: latency"), 10).empty());

  const v1::Settings mixed =
      settings_of("participants: 2, groups: {g: {participants: 1, middleware: cyclonedds}}");
  v1::Host host = hosts_.front();
  auto& agreements = *host.mutable_testapps()->at("fastdds").mutable_key_agreements();
  agreements.Clear();
  agreements.Add(v1::KEY_AGREEMENT_DH);
  EXPECT_TRUE(cures::common_key_agreement(mixed, host).empty());
  agreements.Add(v1::KEY_AGREEMENT_ECDH);
  EXPECT_EQ(in_words({cures::common_key_agreement(mixed, host)}), "set `key_agreement: ecdh`");
}

TEST_F(Cures, HaveValuesThatFitThePoint) {
  const auto words = [](const Cure& cure) { return in_words({cure}); };
  EXPECT_EQ(words(cures::longer_timeout(settings_of("participants: 2, timeout: 2s"))), "set `timeout: 60s`");
  EXPECT_EQ(words(cures::longer_timeout(settings_of("participants: 2, timeout: 100s"), 30)),
            "set `timeout: 600s`");
  EXPECT_EQ(words(cures::longer_timeout(settings_of("participants: 2, timeout: 2s, slowdown: 10"))),
            "set `timeout: 600s`");
  EXPECT_EQ(
      words(cures::lease_of(settings_of("participants: 2, groups: {g: {participants: 1, lease: 9s}}"), 2)),
      "set `lease: 2s`, `groups.g.lease: 2s` and `announcement_period: 0.5s`");
  v1::HostResult host;
  host.set_receive_buffer_granted_bytes(4096);
  const v1::Settings plain = settings_of("participants: 2");
  EXPECT_EQ(words(cures::larger_receive_buffer(plain, host, 212992)), "set `receive_buffer: 212992`");
  host.set_receive_buffer_granted_bytes(212992);
  EXPECT_EQ(words(cures::larger_receive_buffer(plain, host, 212992)),
            "raise net.core.rmem_max to 4194304, and set `receive_buffer: 4MiB`");
}

}  // namespace
}  // namespace discobench
