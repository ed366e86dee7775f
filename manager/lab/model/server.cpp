#include "manager/lab/model/server.hpp"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

namespace discobench {

ModelServer::ModelServer(std::vector<pid_t> agents, std::vector<int> ports,
                         std::function<void(bool)> use_bridge)
    : agents_(std::move(agents)), ports_(std::move(ports)), use_bridge_(std::move(use_bridge)) {}

void ModelServer::serve() {
  google::protobuf::io::FileInputStream input(STDIN_FILENO);
  for (v1::ModelRequest request;
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &input, nullptr); request.Clear()) {
    v1::ModelReport report;
    try {
      if (request.has_apply()) {
        apply(request.apply());
      } else {
        report = lift();
      }
    } catch (const std::exception& error) {
      report.set_failure(error.what());
    }
    google::protobuf::util::SerializeDelimitedToFileDescriptor(report, model_answers_fd);
  }
  lift();  // A process that is held back takes that much longer to end
}

void ModelServer::apply(const v1::LabModel& model) {
  lift();
  switch_.reset();
  hosts_ = model.hosts();
  if (bridged_ == model.has_links()) {
    use_bridge_(!bridged_);
    bridged_ = !bridged_;
  }
  if (groups_) {
    groups_->prune();
  } else if (model.has_cpus()) {
    groups_.emplace();
  }
  if (model.has_links()) {
    switch_.emplace(model, std::vector(ports_.begin(), ports_.begin() + hosts_));
  }
  if (model.has_cpus()) {
    cpus_.emplace(*groups_, "run" + std::to_string(++runs_), model,
                  std::vector(agents_.begin(), agents_.begin() + hosts_));
  }
  applied_ = Clock::now();
}

v1::ModelReport ModelServer::lift() {
  v1::ModelReport report;
  report.set_span_s(Seconds(Clock::now() - applied_).count());
  for (std::uint32_t host = 0; host < hosts_; ++host) {
    report.add_hosts();
  }
  if (switch_) {
    switch_->report(report);
  }
  if (cpus_) {
    cpus_->lift(report);
    cpus_.reset();
  }
  return report;
}

}  // namespace discobench
