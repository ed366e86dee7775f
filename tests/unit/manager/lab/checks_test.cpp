#include "manager/lab/checks.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

std::vector<v1::Host> lab_of(unsigned count) {
  std::vector<v1::Host> hosts(count);
  for (unsigned index = 0; index < count; ++index) {
    hosts[index].set_name("n" + std::to_string(index));
    hosts[index].set_interface("eth0");
    hosts[index].set_address4("192.0.2." + std::to_string(index));
    hosts[index].set_agent_version("1.0");
    (*hosts[index].mutable_testapps())["dds"].mutable_library()->set_version("2.9");
  }
  return hosts;
}

ProbeAnswers answers_of(unsigned count, const std::function<bool(unsigned from, unsigned to)>& passes) {
  ProbeAnswers probes(count);
  for (unsigned to = 0; to < count; ++to) {
    for (unsigned from = 0; from < count; ++from) {
      if (passes(from, to)) {
        probes[to].add_heard_by_unicast(from);
      }
    }
  }
  return probes;
}

std::vector<std::string> findings_of(const Problems& problems) {
  std::vector<std::string> texts;
  for (const Problem& problem : problems) {
    EXPECT_NE(problem.fix, "");
    texts.push_back(problem.text);
  }
  return texts;
}

TEST(Checks, ClonedMachineIdsMatterOnlyToALibraryThatGoesByThem) {
  std::vector<v1::Host> hosts = lab_of(5);
  for (std::size_t index = 0; const std::uint64_t hash : {7, 8, 7, 0, 0}) {
    hosts[index++].set_machine_id_hash(hash);
  }
  EXPECT_TRUE(check_machines(hosts).empty());
  for (v1::Host& host : hosts) {
    (*host.mutable_testapps())["new"].set_goes_by_machine_id(true);
  }
  EXPECT_EQ(
      findings_of(check_machines(hosts)),
      std::vector<std::string>{"n0, n2: these hosts have the same /etc/machine-id, so new takes them for "
                               "one host, and can stall between them"});
}

TEST(Checks, BlameTheHostThatTheBrokenPathsShare) {
  const auto found = [](const std::function<bool(unsigned, unsigned)>& passes) {
    return findings_of(check_unicast(lab_of(12), answers_of(12, passes)));
  };
  EXPECT_THAT(found([](unsigned from, unsigned to) { return from != to; }), IsEmpty());
  EXPECT_THAT(found([](unsigned from, unsigned to) { return from != 7 && to != 7; }),
              ElementsAre("unicast does not pass between n7 (eth0) and n0, n1, n2, n3, n4, n5 and 5 more"));
  EXPECT_THAT(found([](unsigned from, unsigned to) { return from != 3 || to > 1; }),
              ElementsAre("unicast does not pass from n3 (eth0) to n0, n1"));
  EXPECT_THAT(found([](unsigned from, unsigned to) { return from == to; }),
              ElementsAre("unicast does not pass between any two hosts"));
}

TEST(Checks, AnotherArchitectureMayHaveAnotherBuildButNotAnotherRelease) {
  std::vector<v1::Host> hosts = lab_of(2);
  v1::Library& library = *(*hosts[1].mutable_testapps())["dds"].mutable_library();
  library.set_build_id("other");
  EXPECT_THAT(findings_of(check_libraries(hosts)), ElementsAre(HasSubstr("n1: dds is 2.9 (build other)")));
  hosts[1].set_kernel("Linux 6.1 aarch64");
  EXPECT_THAT(findings_of(check_libraries(hosts)), IsEmpty());
  library.set_version("3.1");
  EXPECT_THAT(findings_of(check_libraries(hosts)), ElementsAre(HasSubstr("n1: dds is 3.1")));
}

TEST(Checks, NameTheHostsThatDiffer) {
  std::vector<v1::Host> hosts = lab_of(4);
  EXPECT_THAT(findings_of(check_libraries(hosts)), IsEmpty());
  (*hosts[1].mutable_testapps())["dds"].mutable_library()->set_version("3.1");
  hosts[2].clear_testapps();
  hosts[3].set_agent_version("0.9");
  hosts[3].set_address4(hosts[0].address4());
  EXPECT_THAT(findings_of(check_libraries(hosts)),
              ElementsAre("n2: no test application works", HasSubstr("n1: dds is 3.1")));
  EXPECT_THAT(findings_of(check_versions(hosts, "1.0")),
              ElementsAre("n3: its agent is version 0.9, and the manager is version 1.0"));
  EXPECT_THAT(findings_of(check_addresses(hosts)),
              ElementsAre("n0, n3: these hosts have one address, 192.0.2.0"));
  EXPECT_THAT(findings_of(check_clocks(hosts, {0.0001, 0.015, 0.002, 0})),
              ElementsAre(HasSubstr("n1: its start may be off by 15")));
}

}  // namespace
}  // namespace discobench
