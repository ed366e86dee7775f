// A lab that is only values, to resolve campaigns on.
#pragma once

#include <fmt/format.h>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "common/text.hpp"
#include "manager/points/domains.hpp"
#include "manager/points/fit.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {

/// Campaigns on a lab of one machine, whose libraries take any QoS as it is.
struct Resolving {
  explicit Resolving(unsigned size = 4) : hosts(size) {
    for (v1::Host& host : hosts) {
      host.set_name("node");
      host.set_cores(2);
      host.set_address4("198.18.0.1");
      host.set_first_ephemeral_port(32768);
      host.set_memory_available_bytes(1ULL << 33U);
      host.set_threads_available(100'000);
      host.set_descriptor_limit(100'000);
      for (const char* name : {"fastdds", "zenoh"}) {
        (*host.mutable_testapps())[name].set_exchange(true);
      }
      (*host.mutable_testapps())["zenoh"].set_protocol("zenoh");
    }
    write_robot("");
    write("own.xml", "<profiles/>");
  }

  void write(const std::string& name, const std::string& text) const {
    replace_file(folder.path() / name, text);
  }

  /// Three nodes in two processes.
  void write_robot(const std::string& top, const std::string& topic = R"("topic_name": "scan")") const {
    write("robot.json", fmt::format(R"({{{0} "nodes": [
        {{"node_name": "a", "process": "p", "publishers": [{{{1}, "msg_type": "T"}}]}},
        {{"node_name": "b", "process": "p"}},
        {{"node_name": "c", "subscribers": [{{{1}, "msg_type": "T"}}]}}]}})",
                                    top, topic));
  }

  [[nodiscard]] ResolvedCampaign resolve(const std::string& yaml,
                                         const std::vector<std::string>& sets = {}) const {
    const Resolver as_it_is = [&](const std::string& /*testapp*/, const v1::Configuration& configuration) {
      v1::Resolution resolution = answer;
      resolution.mutable_in_force()->MergeFrom(configuration.tuning());
      return resolution;
    };
    ResolvedCampaign campaign =
        resolve_campaign(expand_campaign(yaml, folder.path() / "c.yaml", sets, carries_frames), hosts,
                         as_it_is, carries_frames);
    choose_domains(campaign, domains);
    check_fit(campaign);
    return campaign;
  }

  /// The values of these keys in each point.
  [[nodiscard]] std::vector<std::string> values(const std::string& yaml,
                                                const std::vector<std::string>& keys) const {
    std::vector<std::string> points;
    const ResolvedCampaign campaign = resolve(yaml);
    for (const v1::Point& point : campaign.record.points()) {
      std::vector<std::string> texts;
      for (const std::string& key : keys) {
        texts.push_back(to_text(value_of(point.settings(), find_key(key))));
      }
      points.push_back(join(texts, " "));
    }
    return points;
  }

  [[nodiscard]] std::string refusal(const std::string& yaml) const {
    return replace_all(refusal_of([&] { std::ignore = resolve(yaml); }), folder.path().string() + "/", "");
  }

  TemporaryFolder folder;
  std::vector<v1::Host> hosts;
  v1::Resolution answer;
  DomainChoice domains;
  bool carries_frames = true;
};

}  // namespace discobench
