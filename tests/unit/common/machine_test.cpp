#include "common/program/machine.hpp"

#include <map>

#include "common/file.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

class Machine : public testing::Test {
 protected:
  const std::filesystem::path& with(const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((root_.path() / name).parent_path());
      replace_file(root_.path() / name, text);
    }
    return root_.path();
  }

 private:
  TemporaryFolder root_;
};

TEST_F(Machine, TheTightestMemoryLimitCountsWhateverItsGroupIsCalled) {
  EXPECT_EQ(memory_available(with({{"proc/meminfo", "MemTotal: 99 kB\nMemAvailable:    8 kB\n"},
                                   {"proc/self/cgroup", "0::/pod:1/job\n"},
                                   {"sys/fs/cgroup/pod:1/job/memory.max", "max\n"}})),
            8192);
  EXPECT_EQ(memory_available(with({{"sys/fs/cgroup/pod:1/memory.max", "5000\n"},
                                   {"sys/fs/cgroup/pod:1/memory.stat", "file 3000\nanon 1000\n"}})),
            4000);
  EXPECT_EQ(memory_available(with({{"sys/fs/cgroup/pod:1/job/memory.high", "3500\n"}})), 3500);
}

TEST_F(Machine, TheTightestQuotaCountsAndAllThrottlingAddsUp) {
  EXPECT_FALSE(
      cpu_quota(with({{"proc/self/cgroup", "0::/a/b\n"}, {"sys/fs/cgroup/a/cpu.max", "max 100000\n"}})));
  const auto quota = cpu_quota(with({{"sys/fs/cgroup/a/cpu.max", "50000 100000\n"},
                                     {"sys/fs/cgroup/a/cpu.stat", "nr_throttled 3\nthrottled_usec 250000\n"},
                                     {"sys/fs/cgroup/a/b/cpu.max", "200000 100000\n"},
                                     {"sys/fs/cgroup/a/b/cpu.stat", "throttled_usec 500000\n"}}));
  ASSERT_TRUE(quota);
  EXPECT_EQ(std::pair(quota->cores, quota->throttled_s), std::pair(0.5, 0.75));
}

TEST(CpuModel, TellsArmCoresApartThoughTheyHaveNoName) {
  const auto core = [](const std::string& part) {
    return "processor\t: 0\nmodel name\t: ARMv8 Processor rev 1 (v8l)\nCPU implementer\t: 0x41\n"
           "CPU variant\t: 0x0\nCPU part\t: " +
           part + "\nCPU revision\t: 1\n\n";
  };
  EXPECT_EQ(cpu_model(core("0xd08") + core("0xd08")),
            "Arm implementer 0x41 part 0xd08 variant 0x0 revision 1");
  EXPECT_NE(cpu_model(core("0xd08")), cpu_model(core("0xd0b")));
  EXPECT_THAT(cpu_model(core("0xd05") + core("0xd0b")), AllOf(HasSubstr("0xd05"), HasSubstr("0xd0b")));
  EXPECT_EQ(cpu_model("cpu family\t: 6\nmodel name\t: Some CPU: 3 GHz\n\nmodel name\t: Some CPU: 3 GHz\n"),
            "Some CPU: 3 GHz");
}

TEST_F(Machine, TheRemedyForNamespacesFitsWhatForbidsThem) {
  const std::string apparmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  EXPECT_THAT(how_to_allow_namespaces("/opt/lab", with({{apparmor, "0\n"}})),
              HasSubstr("max_user_namespaces"));
  EXPECT_THAT(
      how_to_allow_namespaces("/opt/lab", with({{"proc/sys/kernel/unprivileged_userns_clone", "0\n"}})),
      HasSubstr("unprivileged_userns_clone=1"));
  EXPECT_THAT(how_to_allow_namespaces("/opt/lab", with({{apparmor, "1\n"}})),
              AllOf(HasSubstr(R"("/opt/lab" flags=(unconfined) { userns, })"),
                    HasSubstr("kernel.apparmor_restrict_unprivileged_userns=0")));
}

TEST_F(Machine, ReadsAQuotaOfTheFirstVersion) {
  const auto quota =
      cpu_quota(with({{"proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/job\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "150000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/job/cpu.stat", "throttled_time 2000000000\n"}}));
  ASSERT_TRUE(quota);
  EXPECT_EQ(std::pair(quota->cores, quota->throttled_s), std::pair(1.5, 2.0));
}

}  // namespace
}  // namespace discobench
