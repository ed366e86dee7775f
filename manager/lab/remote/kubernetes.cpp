#include "manager/lab/remote/kubernetes.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/lab/remote/pods.hpp"
#include "manager/lab/remote/started.hpp"

namespace discobench {
namespace {

constexpr auto between_polls = std::chrono::milliseconds(400);

/// The user's cluster. Destroying this deletes all that was made in it.
class Cluster {
 public:
  explicit Cluster(const LabOptions& options) : patience(options.host_timeout * 3 / 4) {
    // The user may choose another context while the campaign runs. Inside a pod there is none.
    const std::string context(
        trim(output_of({"kubectl", "config", "view", "--output=jsonpath={.current-context}"})));
    if (!context.empty()) {
      flags_.push_back("--context=" + context);
      timeout_.push_back(fmt::format("--request-timeout={}ms",
                                     std::chrono::ceil<std::chrono::milliseconds>(patience).count()));
    }
    if (!options.cluster_namespace.empty()) {
      flags_.push_back("--namespace=" + options.cluster_namespace);
    }
    try {
      std::ignore = ask({"get", "--raw=/version"});
    } catch (const Error& error) {
      check_interrupt();
      throw failure(fmt::format("cannot reach the cluster{}: {}",
                                context.empty() ? "" : " of the context " + quote(context), error.what()),
                    "check that `kubectl get pods` works");
    }
  }
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  ~Cluster() {
    try {
      if (has_jobs_) {
        std::ignore = ask(
            {"delete", "jobs,pods", "--ignore-not-found", fmt::format("--selector={}={}", lab_label, lab)},
            "", false);
      }
    } catch (const std::exception& error) {
      spdlog::warn("the pods with the label {}={} are left for the cluster to remove: {}", lab_label, lab,
                   error.what());
    }
  }

  [[nodiscard]] CommandLine command(const CommandLine& words) const {
    CommandLine all{"kubectl"};
    all.insert(all.end(), flags_.begin(), flags_.end());
    all.insert(all.end(), words.begin(), words.end());
    return all;
  }

  [[nodiscard]] std::string ask(CommandLine words, const std::string& input = {},
                                bool interruptible = true) const {
    words.insert(words.end(), timeout_.begin(), timeout_.end());
    return output_of(command(words), {input, patience * 4 / 3, interruptible});
  }

  void create(const PodRequest& request) {
    try {
      std::ignore = ask({"create", "--validate=false", "--filename=-"}, job_manifest(request), false);
      has_jobs_ = true;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("Error from server") == std::string_view::npos) {
        has_jobs_ = true;  // The cluster may have made it even so
        throw;
      }
      throw failure(error.what(),
                    "check --namespace, and that you have the role of deploy/kubernetes-role.yaml in it");
    }
  }

  /// Waits for a Job's pod to run. Throws the cluster's reason if it does not.
  [[nodiscard]] PodState await_pod(const std::string& job, Clock::time_point deadline) const {
    PodState pod;
    for (;; std::this_thread::sleep_for(between_polls)) {
      pod = state_of_pod(ask({"get", "pods", "--selector=job-name=" + job, "--output=json"}));
      if (pod.phase == PodState::Phase::running) {
        return pod;
      }
      if (pod.phase == PodState::Phase::failed || Clock::now() + between_polls > deadline) {
        break;
      }
    }
    if (pod.reason.empty()) {
      pod.reason = last_event(
          ask({"get", "events", "--field-selector=involvedObject.name=" + (pod.name.empty() ? job : pod.name),
               "--output=json"}));
    }
    if (pod.phase == PodState::Phase::failed) {
      throw failure(
          "its pod cannot start: " + pod.reason,
          "name an image of scripts/bundle with --image, in a registry that the nodes can pull from");
    }
    throw failure(fmt::format("its pod has not started in {}: {}", format_seconds(Seconds(patience).count()),
                              pod.reason.empty() ? "the cluster gives no reason" : pod.reason),
                  "if the cluster lacks room, ask for fewer hosts; if it needs longer to pull the image or "
                  "to add a node, raise --host-timeout, of which a pod gets three quarters");
  }

  /// What remains of the host timeout is for learning the reason, and for clearing up.
  const Clock::duration patience;
  const std::string lab = fmt::format("{:08x}", std::random_device()());

 private:
  CommandLine flags_;
  CommandLine timeout_;  // Not for streams
  std::atomic<bool> has_jobs_ = false;
};

class PodAgent final : public StartedAgent {
 public:
  PodAgent(const std::string& name, std::shared_ptr<Cluster> cluster, std::shared_ptr<Supplies> supplies)
      : StartedAgent(name, "", std::move(supplies)), cluster_(std::move(cluster)) {}

  void dismiss() override {
    StartedAgent::dismiss();
    if (forwarder_) {
      forwarder_->close();
    }
  }

  [[nodiscard]] bool keeps_its_address() const override { return false; }

 private:
  /// A pod that replaces a lost one goes to the same node, so that the runs stay alike.
  [[nodiscard]] std::unique_ptr<Shell> open_shell() override {
    const Clock::time_point deadline = Clock::now() + cluster_->patience;
    if (!job_.empty()) {
      std::ignore = cluster_->ask({"delete", "job", job_, "--ignore-not-found", "--wait=false"});
    }
    job_ = fmt::format("discobench-{}-{}-{}", cluster_->lab, name(), ++starts_);
    cluster_->create(
        {job_, cluster_->lab, options().image, pod_.node, options().captures,
         std::chrono::ceil<std::chrono::seconds>(options().host_timeout + step_patience()).count()});
    pod_ = cluster_->await_pod(job_, deadline);
    spdlog::info("{} is the pod {} on the node {}", name(), pod_.name, pod_.node);
    return std::make_unique<Shell>(
        cluster_->command({"attach", pod_.name, "--container=agent", "--stdin", "--quiet"}),
        own_environment(), step_patience());
  }

  [[nodiscard]] std::string listen_address(const std::string& /*login_address*/) const override {
    return "127.0.0.1";
  }
  [[nodiscard]] std::string usual_interface() const override { return pod_.address; }

  AgentClient connect(const std::string& listen_address, unsigned port) override {
    std::ignore = cluster_->ask({"patch", "job", job_, "--type=merge", std::string("--patch=") + job_in_use});
    CommandLine forward = cluster_->command(
        {"port-forward", pod_.name, "--address=" + listen_address, fmt::format(":{}", port)});
    forward.insert(forward.begin(), "forward");
    forwarder_ = std::make_unique<Shell>(CommandLine{"sh"}, own_environment(), step_patience());
    return client_for("ipv4:" + first_of(forwarder_->call(forward, "from"), "from"));
  }

  [[nodiscard]] std::string hint_for(const std::string& /*cause*/) const override {
    return "check that `kubectl attach` and `kubectl port-forward` are allowed in this namespace, and that "
           "the image is one of scripts/bundle";
  }

  std::shared_ptr<Cluster> cluster_;
  unsigned starts_ = 0;
  std::string job_;
  PodState pod_;
  std::unique_ptr<Shell> forwarder_;
};

}  // namespace

std::unique_ptr<Lab> open_kubernetes_lab(unsigned pods, const LabOptions& options) {
  if (trim(options.image).empty()) {
    throw bad_input({"--image"}, "a Kubernetes lab needs an image",
                    "name the one of scripts/bundle, in a registry that the nodes can pull from; --resume "
                    "needs it again too");
  }
  const auto supplies = std::make_shared<Supplies>(options);
  std::vector<RemoteHost> hosts;
  {
    const auto cluster = std::make_shared<Cluster>(options);
    for (unsigned number = 1; number <= pods; ++number) {
      const std::string name = local_host_name(number);
      hosts.push_back({name, "", std::make_unique<PodAgent>(name, cluster, supplies)});
    }
  }
  return open_remote_lab("kubernetes", std::move(hosts), options);
}

}  // namespace discobench
