// The table of refusals, and that nothing else keeps keys from being used together.
#include "manager/points/refusal_table.hpp"

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "manager/points/refusals.hpp"
#include "tests/unit/manager/resolving.hpp"

namespace discobench {
namespace {

/// With both families of addresses, an app, and libraries that have the usual defaults.
struct FullLab : Resolving {
  explicit FullLab(bool is_local = true) : Resolving(6) {
    carries_frames = is_local;
    for (std::size_t number = 1; v1::Host & host : hosts) {
      host.set_name(fmt::format("host{}", number++));
      host.set_address6("2001:2::1");
      (*host.mutable_testapps())["fastdds"].set_by_wire(true);
      (*host.mutable_testapps())["own"].set_app(true);
      (*host.mutable_testapps())["own"].set_by_wire(true);
    }
    v1::Tuning& usual = *answer.mutable_in_force();
    usual.set_transport(v1::TRANSPORT_UDP4);
    usual.set_discovery(v1::DISCOVERY_MULTICAST);
    usual.set_announcement_period(3);
    usual.set_lease(20);
    write("computers.json", R"({"nodes": [
        {"node_name": "a", "computer": "pc",
         "publishers": [{"topic_name": "/scan", "msg_type": "T", "freq_hz": 5, "msg_size": 100}]},
        {"node_name": "b", "computer": "mcu", "subscribers": [{"topic_name": "/scan", "msg_type": "T"}]}]})");
  }
};

/// The code of the entry that refuses or skips the campaign's first point, or else "planned".
std::string outcome_of(const Resolving& lab, const std::string& yaml) {
  try {
    const ResolvedCampaign campaign = lab.resolve(yaml);
    const v1::Point& point = campaign.point(1);
    const auto reason = std::ranges::find(point.notices(), v1::Notice::SEVERITY_SKIP, &v1::Notice::severity);
    if (reason != point.notices().end()) {
      return reason->code();
    }
    const Plan plan = campaign.setup(1).plan(point.settings(), lab.hosts);
    return plan.matches + plan.matches_unreachable() > 0 || has_any_app(point.settings())
               ? "planned"
               : "planned without a match";
  } catch (const Refused& refused) {
    return refused.code;
  } catch (const std::exception& error) {
    return std::string("an error outside the table: ") + error.what();
  }
}

/// A key with one of its values.
struct Setting {
  std::string key;
  std::string value;
};

std::string with_unit(const Field* key, double number) {
  const std::map<v1::Key::Unit, std::string> units{
      {v1::Key::SECONDS, "s"}, {v1::Key::PERCENT, "%"}, {v1::Key::MEGABITS, "Mbit"}};
  const auto unit = units.find(rules_of(key).unit());
  return format_number(number) + (unit == units.end() ? "" : unit->second);
}

/// Each word that it takes, and one number that is small enough to plan quickly.
std::vector<std::string> values_to_try(const Field* key, std::mt19937& random) {
  const std::map<std::string, std::vector<std::string>> of_texts{
      {"name", {"a name"}},
      {"case", {"a case"}},
      {"middleware", {"zenoh"}},
      {"topology", {"robot.json", "computers.json"}},
      {"servers_on", {"main", "g"}},
      {"qos", {"default", "own.xml"}},
      {"router_qos", {"default", "own.xml"}},
      {"uplink", {"pc"}},
      {"security", {"secure-discovery", "psk-aes128"}},
      {"scenario", {"restart", "outage", "join", "roam"}},
      {"app", {"own"}}};
  const v1::Key& rules = rules_of(key);
  std::vector<std::string> values;
  if (key->cpp_type() == Field::CPPTYPE_STRING) {
    const auto found = of_texts.find(key->declared()->name());
    EXPECT_NE(found, of_texts.end()) << "this test needs values for the key " << key->name();
    values = found == of_texts.end() ? values : found->second;
  } else if (key->cpp_type() == Field::CPPTYPE_BOOL) {
    values = {"true", "false"};
  } else if (key->cpp_type() == Field::CPPTYPE_ENUM) {
    for (int place = 1; place < key->declared()->enum_type()->value_count(); ++place) {
      values.push_back(spelling(key->declared()->enum_type()->value(place)));
    }
  } else {
    values = {with_unit(key, std::clamp(static_cast<double>(2 + (random() % 3)), rules.min(), rules.max()))};
    values.push_back(rules.zero_word());
  }
  std::erase_if(values, [&](const std::string& value) { return value.empty() || value == rules.preset(); });
  return values;
}

/// For each of the test's keys, and each that a group may have.
std::vector<Setting> settings_to_try(v1::Test test, std::mt19937& random) {
  std::vector<Setting> all;
  for (const Field* key : keys_of(test)) {
    for (const std::string& value :
         key->name() == "test" ? std::vector<std::string>() : values_to_try(key, random)) {
      all.push_back({key->name(), value});
      if (rules_of(key).in_groups() && !is_exchange(test)) {
        all.push_back({in_group("g", key->name()), value});
      }
    }
  }
  all.push_back({"search", "{budget: 3s}"});
  return all;
}

/// The two, with what else a campaign needs to be read.
std::string campaign_with(v1::Test test, const Setting& one, const Setting& other) {
  std::map<std::string, std::string> keys{
      {one.key, one.value}, {other.key, other.value}, {"test", spelling(test)}};
  const std::map<std::string, std::string> steps{{"restart", "{crash: 1, for: 1s}"},
                                                 {"outage", "{outage: 1, for: 1s}"},
                                                 {"join", "{join: 1}"},
                                                 {"roam", "{readdress: 1}"}};
  if (keys.contains("scenario")) {
    keys["scenarios." + keys["scenario"]] = steps.at(keys["scenario"]);
  }
  const auto needs_group = [](const Setting& it) { return it.key.starts_with("groups.") || it.value == "g"; };
  if ((needs_group(one) || needs_group(other)) && !keys.contains("groups.g.topology")) {
    keys.emplace("groups.g.participants", "2");
  }
  if (!is_exchange(test)) {
    keys.contains("topology") ? keys.emplace("robots", "2") : keys.emplace("participants", "8");
  }
  std::string yaml;
  for (const auto& [key, value] : keys) {
    yaml += key + ": " + value + "\n";
  }
  return yaml;
}

/// Whether the entry is about its key, its group, or its scenario.
bool is_about(const Refusal& entry, const Setting& setting) {
  const std::vector<std::string> parts = split(setting.key == "scenario" ? "scenarios" : setting.key, '.');
  return std::ranges::any_of(split(entry.keys, ' '), [&](const std::string& key) {
    return key == parts.front() || key == parts.back();
  });
}

class Pairs : public testing::TestWithParam<v1::Test> {};

TEST_P(Pairs, OfValuesArePlannedOrRefusedByAnEntryThatNamesOneOfThem) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const std::vector<Setting> all = settings_to_try(GetParam(), random);
  const FullLab local;
  const FullLab real(false);
  std::size_t pairs = 0;
  std::size_t planned = 0;
  for (auto one = all.begin(); one != all.end(); ++one) {
    for (auto other = std::next(one); other != all.end(); ++other) {
      if (one->key == other->key) {
        continue;
      }
      const bool on_real_hosts = random() % 8 == 0;
      const std::string yaml = campaign_with(GetParam(), *one, *other);
      const std::string outcome = outcome_of(on_real_hosts ? real : local, yaml);
      ++pairs;
      planned += outcome == "planned" ? 1 : 0;
      const auto entry = std::ranges::find(refusal_table(), outcome, &Refusal::code);
      const bool stated =
          entry != refusal_table().end() && (is_about(*entry, *one) || is_about(*entry, *other));
      EXPECT_TRUE(outcome == "planned" || stated) << replace_all(yaml, "\n", "; ") << outcome;
    }
  }
  EXPECT_GT(planned, pairs / 3);
}

INSTANTIATE_TEST_SUITE_P(Keys, Pairs,
                         testing::Values(v1::TEST_DISCOVERY, v1::TEST_LATENCY, v1::TEST_THROUGHPUT),
                         [](const auto& test) { return spelling(test.param); });

TEST(Refusals, OnlyTheLocalLabDropsAndCutsAStreamsFrames) {
  for (const auto& [yaml, on_real_hosts] : std::map<std::string, std::string>{
           {"participants: 4\ntransport: tcp\nloss: 5%", "loss-in-stream"},
           {"test: latency\ntransport: tls\nloss: 5%", "loss-in-stream"},
           {"participants: 4\ntransport: tcp\nslowdown: 2\nscenarios: {s: {outage: 1, for: 1s}}",
            "slowed-tcp-outage"},
           {"participants: 4\napp: own\nloss: 5%\nscenarios: {s: {outage: 1, for: 1s}}", "planned"}}) {
    EXPECT_EQ(outcome_of(FullLab(), yaml), "planned") << yaml;
    EXPECT_EQ(outcome_of(FullLab(false), yaml), on_real_hosts) << yaml;
  }
  EXPECT_EQ(outcome_of(FullLab(), "test: latency\ntransport: shm\nloss: 5%"), "loss-without-network");
}

TEST(Refusals, GroupsScenariosAndTheProbeGoWithSeveralDomains) {
  for (const std::string keys :
       {"groups: {g: {participants: 2}}", "scenarios: {s: [{crash: 1, for: 1s}, {join: 2}]}",
        "probe_interval: 10ms", "idle: 1s\nlate_joiners: 2\nscenarios: {s: {wait: 1s}}"}) {
    EXPECT_EQ(outcome_of(FullLab(), "participants: 8\ndomains: 2\n" + keys), "planned") << keys;
  }
}

TEST(Refusals, ASizeIsRefusedJustPastWhatCanBePlanned) {
  const FullLab lab;
  for (const auto& [keys, fits, fails, code] : std::vector<std::array<std::string, 4>>{
           {"participants: 9\ndomains: ", "4", "5", "too-many-domains"},
           {"participants: 9\ndomains: 2\ntopics: ", "2", "3", "too-many-topics"},
           {"participants: 9\ntopics_per_participant: ", "0.5", "0.6", "too-many-topics"},
           {"participants: 9\ndomains: 2\nreaders_per_topic: ", "3", "4", "no-rest"},
           {"participants: 4\nwriters_per_topic: rest\nreaders_per_topic: ", "1", "rest", "rest-twice"},
           {"participants: 4\nhosts: ", "6", "7", "too-few-hosts"},
           {"participants: 4\nhosts: 1\ndiscovery: server\nservers: ", "4", "5", "too-many-servers"},
           {"participants: 4\nidle: 24h\nslowdown: ", "365", "366", "over-a-year"}}) {
    EXPECT_EQ(outcome_of(lab, keys + fits), "planned") << keys;
    EXPECT_EQ(outcome_of(lab, keys + fails), code) << keys;
  }
}

TEST(Refusals, AGroupsOwnKeyIsBlamedAtItsLineAndItsSkipNamesIt) {
  const FullLab lab;
  const std::string grouped =
      "participants: 4\nlink_delay: 2ms\ngroups:\n  g:\n    participants: 1\n    hosts: 1\n    ";
  EXPECT_THAT(lab.refusal(grouped + "link_jitter: 3ms"),
              testing::StartsWith("c.yaml:7: groups.g.link_jitter: it is more"));
  const v1::Point point = lab.resolve(grouped + "transport: udp6").point(1);
  EXPECT_EQ(point.skipped(), "the group g: it uses udp6, and the others udp4");
  EXPECT_EQ(point.notices().rbegin()->group(), "g");
}

TEST(Refusals, EachEntryNamesRealKeys) {
  const std::set<std::string> sections{"groups", "scenarios", "search"};
  for (const Refusal& entry : refusal_table()) {
    for (const std::string& key : split(entry.keys, ' ')) {
      EXPECT_TRUE(find_key(key) != nullptr || sections.contains(key)) << entry.code << ": " << key;
    }
    // Before a lab is opened there is no point to skip yet.
    EXPECT_FALSE(std::holds_alternative<Condition<Asked>>(entry.condition) &&
                 entry.outcome == Refusal::Outcome::skipped)
        << entry.code;
  }
}

}  // namespace
}  // namespace discobench
