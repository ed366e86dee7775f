#include "manager/lab/remote/pods.hpp"

#include <nlohmann/json.hpp>

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

nlohmann::json pod_for(const PodRequest& request) {
  return nlohmann::json::parse(job_manifest(request))["spec"]["template"]["spec"];
}

PodState state_with(const std::string& status) {
  return state_of_pod(R"({"items": [{"metadata": {"name": "p"}, "spec": {"nodeName": "n"}, "status": )" +
                      status + "}]}");
}

TEST(Pods, NamesStayTextInTheManifest) {
  const std::string odd = "a\", \"privileged\": true, \"b\": \"\n$(x)";
  const nlohmann::json pod = pod_for({.image = odd, .node = odd});
  EXPECT_EQ(pod["containers"][0]["image"], odd);
  EXPECT_FALSE(pod["containers"][0].contains("privileged"));
  EXPECT_EQ(pod["affinity"]["nodeAffinity"].flatten().back(), odd);
}

TEST(Pods, OnlyACaptureAsksForARight) {
  const auto rights = [](bool captures) {
    return pod_for({.captures = captures})["containers"][0]["securityContext"];
  };
  EXPECT_EQ(rights(false)["capabilities"].dump(), R"({"drop":["ALL"]})");
  EXPECT_EQ(rights(false)["runAsNonRoot"], true);
  EXPECT_EQ(rights(true)["capabilities"].dump(), R"({"add":["NET_RAW"],"drop":["ALL"]})");
}

TEST(Pods, OneLabsAreSpreadAndAReplacementIsNot) {
  EXPECT_EQ(pod_for({.lab = "x"})["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"][lab_label],
            "x");
  EXPECT_FALSE(pod_for({.node = "n"}).contains("topologySpreadConstraints"));
}

TEST(Pods, OneRunsOnceItHasAnAddress) {
  const std::string running = R"("containerStatuses": [{"state": {"running": {}}}])";
  EXPECT_EQ(state_of_pod(R"({"items": []})").phase, PodState::Phase::waiting);
  EXPECT_EQ(state_with("{" + running + "}").phase, PodState::Phase::waiting);
  const PodState state = state_with(R"({"podIP": "192.0.2.1", )" + running + "}");
  EXPECT_EQ(state.phase, PodState::Phase::running);
  EXPECT_EQ(state.name + state.node + state.address, "pn192.0.2.1");
}

TEST(Pods, TheClustersReasonIsPassedOn) {
  const auto outcome = [](const std::string& status) {
    const PodState state = state_with(status);
    return (state.phase == PodState::Phase::failed ? "failed " : "waits ") + state.reason;
  };
  const auto of_container = [&](const std::string& state) {
    return outcome(R"({"containerStatuses": [{"state": )" + state + "}]}");
  };
  EXPECT_EQ(of_container(R"({"waiting": {"reason": "ContainerCreating"}})"), "waits ");
  EXPECT_EQ(of_container(R"({"waiting": {"reason": "ErrImagePull", "message": "denied"}})"),
            "failed ErrImagePull: denied");
  EXPECT_EQ(of_container(R"({"terminated": {"reason": "Error", "message": "exec format error"}})"),
            "failed Error: exec format error");
  EXPECT_EQ(outcome(R"({"phase": "Failed", "reason": "OutOfcpu"})"), "failed OutOfcpu");
  EXPECT_EQ(
      outcome(
          R"({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes"}]})"),
      "waits Unschedulable: 0/3 nodes");
}

TEST(Pods, AWarningOutranksALaterEvent) {
  EXPECT_EQ(last_event(R"({"items": [{"metadata": {"name": "p.2"}, "type": "Warning", "reason": "B"},
                                     {"metadata": {"name": "p.3"}, "type": "Normal", "reason": "C"},
                                     {"metadata": {"name": "p.1"}, "type": "Warning", "reason": "A"}]})"),
            "B");
  EXPECT_EQ(last_event(R"({"items": []})"), "");
}

}  // namespace
}  // namespace discobench
