#include "manager/lab/remote/pods.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Json = nlohmann::json;

/// Long enough for the manager to read why a pod ended at once.
constexpr int kept_after_failing_s = 10;

Json items_of(const std::string& list) {
  const Json parsed = Json::parse(list, nullptr, false);
  if (!parsed.is_object() || !parsed.contains("items")) {
    throw failure("`kubectl` did not print a list: " + quote(list));
  }
  return parsed["items"];
}

std::string text_at(const Json& object, const char* path) {
  const Json::json_pointer pointer(path);
  return object.contains(pointer) && object[pointer].is_string()
             ? printable(object[pointer].get<std::string>())
             : "";
}

std::string reason_in(const Json& object) {
  const std::string reason = text_at(object, "/reason");
  const std::string message = text_at(object, "/message");
  return reason + (reason.empty() || message.empty() ? "" : ": ") + message;
}

Json container_for(const PodRequest& request) {
  // What the `restricted` standard of Pod Security asks for. A capability reaches only root.
  Json rights{{"allowPrivilegeEscalation", false},
              {"runAsNonRoot", !request.captures},
              {"capabilities", {{"drop", Json::array({"ALL"})}}},
              {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  if (request.captures) {
    rights["runAsUser"] = 0;
    rights["capabilities"]["add"] = Json::array({"NET_RAW"});
  }
  return {{"name", "agent"},
          {"image", request.image},
          {"command", Json::array({"sh"})},
          {"stdin", true},
          {"stdinOnce", true},
          {"terminationMessagePolicy", "FallbackToLogsOnError"},
          {"securityContext", rights},
          {"volumeMounts", Json::array({{{"name", "scratch"}, {"mountPath", "/tmp"}},
                                        {{"name", "memory"}, {"mountPath", "/dev/shm"}}})}};
}

}  // namespace

std::string job_manifest(const PodRequest& request) {
  // A mesh's sidecar would carry the traffic, and keep the pod from ending.
  const Json labels{{"app.kubernetes.io/name", "discobench"},
                    {lab_label, request.lab},
                    {"sidecar.istio.io/inject", "false"}};
  const Json apart{{"topologyKey", "kubernetes.io/hostname"},
                   {"labelSelector", {{"matchLabels", {{lab_label, request.lab}}}}}};
  Json pod{{"restartPolicy", "Never"},
           {"terminationGracePeriodSeconds", 2},
           {"automountServiceAccountToken", false},
           {"enableServiceLinks", false},
           {"nodeSelector", {{"kubernetes.io/os", "linux"}}},
           {"containers", Json::array({container_for(request)})},
           // The usual 64 MB of shared memory hold few participants.
           {"volumes", Json::array({{{"name", "scratch"}, {"emptyDir", Json::object()}},
                                    {{"name", "memory"}, {"emptyDir", {{"medium", "Memory"}}}}})}};
  if (request.node.empty()) {
    Json spread = apart;
    spread.update({{"maxSkew", 1}, {"whenUnsatisfiable", "ScheduleAnyway"}});
    pod["topologySpreadConstraints"] = Json::array({spread});
    pod["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
        Json::array({{{"weight", 100}, {"podAffinityTerm", apart}}});
  } else {
    const Json named{{"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({request.node})}};
    pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] =
        Json::array({{{"matchFields", Json::array({named})}}});
  }
  const Json job{{"apiVersion", "batch/v1"},
                 {"kind", "Job"},
                 {"metadata", {{"name", request.name}, {"labels", labels}}},
                 {"spec",
                  {{"backoffLimit", 0},
                   {"activeDeadlineSeconds", request.deadline_s},
                   {"ttlSecondsAfterFinished", kept_after_failing_s},
                   {"template", {{"metadata", {{"labels", labels}}}, {"spec", pod}}}}}};
  return job.dump(-1, ' ', false, Json::error_handler_t::replace);
}

PodState state_of_pod(const std::string& list) {
  const Json items = items_of(list);
  if (items.empty()) {
    return {};
  }
  const Json& pod = items.front();
  PodState state{.name = text_at(pod, "/metadata/name"),
                 .node = text_at(pod, "/spec/nodeName"),
                 .address = text_at(pod, "/status/podIP")};
  const Json status = pod.value("status", Json::object());
  const Json container = status.value(Json::json_pointer("/containerStatuses/0/state"), Json::object());
  if (container.contains("running") && !state.address.empty()) {
    state.phase = PodState::Phase::running;
  } else if (container.contains("terminated") || text_at(status, "/phase") == "Failed") {
    state.phase = PodState::Phase::failed;
    state.reason = reason_in(container.value("terminated", status));
  } else if (const std::string waits = text_at(container, "/waiting/reason");
             !waits.empty() && waits != "ContainerCreating" && waits != "PodInitializing") {
    state.phase =
        PodState::Phase::failed;  // The kubelet would go on trying, with the same image and settings
    state.reason = reason_in(container["waiting"]);
  }
  for (const Json& condition : status.value("conditions", Json::array())) {
    if (text_at(condition, "/type") == "PodScheduled" && text_at(condition, "/status") == "False") {
      state.reason = reason_in(condition);
    }
  }
  return state;
}

std::string last_event(const std::string& list) {
  const Json events = items_of(list);
  const auto rank = [](const Json& event) {
    return std::pair(text_at(event, "/type") == "Warning",
                     text_at(event, "/metadata/name"));  // A name ends in its time
  };
  const auto last = std::max_element(events.begin(), events.end(), [&](const Json& one, const Json& other) {
    return rank(one) < rank(other);
  });
  return last == events.end() ? "" : reason_in(*last);
}

}  // namespace discobench
