#include "manager/lab/model/server.hpp"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include "manager/lab/network/local_names.hpp"

namespace discobench {

void LabServer::serve() {
  google::protobuf::io::FileInputStream input(STDIN_FILENO);
  for (v1::LabRequest request;
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &input, nullptr); request.Clear()) {
    v1::LabAnswer said;
    try {
      answer(request, said);
    } catch (const std::exception& error) {
      said.set_failure(error.what());
    }
    google::protobuf::util::SerializeDelimitedToFileDescriptor(said, lab_answers_fd);
  }
  if (cpus_) {
    cpus_->free();  // A process that is held back takes that much longer to end
  }
}

void LabServer::answer(const v1::LabRequest& request, v1::LabAnswer& answer) {
  if (request.has_apply()) {
    apply(request.apply());
  } else if (request.has_lift()) {
    *answer.mutable_model() = lift();
  } else if (request.has_lay()) {
    if (network_) {
      network_->clear();
    }
    network_.emplace(fabric_, request.lay());
  } else if (!network_) {
    throw failure("the lab has no network yet");
  } else if (request.has_start_loss()) {
    network_->start_loss();
  } else if (request.has_schedule()) {
    network_->schedule({request.schedule().faults().begin(), request.schedule().faults().end()},
                       from_ns(request.schedule().at_ns()));
  } else {
    *answer.mutable_network() = network_->read();
  }
}

void LabServer::apply(const v1::LabModel& model) {
  if (cpus_) {
    cpus_->free();
    cpus_.reset();
  }
  if (groups_) {
    groups_->prune();
  } else if (model.has_cpus()) {
    groups_.emplace();
  }
  if (model.has_cpus()) {
    cpus_.emplace(*groups_, "run" + std::to_string(++runs_), model,
                  std::vector(agents_.begin(), agents_.begin() + model.hosts()));
  }
}

v1::ModelReport LabServer::lift() {
  if (!cpus_) {
    return {};
  }
  cpus_->free();
  v1::ModelReport report = cpus_->report();
  cpus_.reset();
  return report;
}

}  // namespace discobench
